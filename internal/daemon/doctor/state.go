package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"usher/internal/home"
	"usher/internal/ledger"
)

const otherHome = `export USHER_HOME="$(mktemp -d /var/tmp/usher.XXXXXX)"  # or any folder of your own on a local disk with room`

func (e *examination) configuration(context.Context) (string, error) {
	path := home.ConfigPath()
	config, err := home.LoadConfig()
	if err == nil {
		_, err = config.Share.Guests()
	}
	if err != nil {
		return "", curedBy(fmt.Sprintf("${EDITOR:-vi} %s  # or mend the variable", quote(path)), err)
	}
	if _, err := os.Stat(path); err != nil {
		return "none, which is fine", nil
	}
	return path, nil
}

func (e *examination) stateFolder(context.Context) (_ string, err error) {
	if e.folder, err = home.Find(); err == nil {
		e.folder, err = e.folder.Make()
	}
	if err == nil {
		e.scratch, err = os.MkdirTemp(string(e.folder), "doctor-")
	}
	if err == nil {
		err = os.WriteFile(filepath.Join(e.scratch, "file"), make([]byte, 64<<10), 0o600)
	}
	if err = ledger.IfFull(e.folder.Ledger(), err, true); errors.Is(err, ledger.ErrFull) {
		return string(e.folder), curedBy("du -sh "+quote(string(e.folder))+"/seats/*/*  # shows what the seats take", err)
	}
	return string(e.folder), curedBy(otherHome, err)
}

// ledger writes to a new ledger, since the real one takes only what happened,
// and then checks the real one.
func (e *examination) ledger(ctx context.Context) (string, error) {
	if e.scratch == "" {
		return "", notTried("the state folder")
	}
	err := withLedger(filepath.Join(e.scratch, "ledger.db"), func(l *ledger.Ledger) error {
		return l.Append(ctx, ledger.Entry{Kind: ledger.KindRun})
	})
	if err != nil {
		return "", curedBy(otherHome, err)
	}
	path := e.folder.Ledger()
	if err := unix.Access(path, unix.R_OK|unix.W_OK); errors.Is(err, fs.ErrNotExist) {
		return "none yet, and one can be written", nil
	} else if err != nil {
		return "", curedBy("chmod u+rw "+quote(path)+"*", fmt.Errorf("cannot write to %s: %w", path, err))
	}
	var report ledger.Report
	err = withLedger(path, func(l *ledger.Ledger) (err error) {
		if report, err = l.Verify(ctx); err == nil && !report.OK {
			err = errors.New(report.Problem)
		}
		return err
	})
	cure := fmt.Sprintf(`usher stop && mv %s* "$(mktemp -d %s)"  # keeps it as evidence; the next daemon starts a new one`,
		quote(path), quote(filepath.Join(string(e.folder), "old-ledger.XXXXXX")))
	return fmt.Sprintf("verifies up to entry %d", report.Entries), curedBy(cure, err)
}

func withLedger(path string, use func(*ledger.Ledger) error) error {
	l, err := ledger.Open(path)
	if err != nil {
		return err
	}
	err = use(l)
	return errors.Join(err, l.Close())
}
