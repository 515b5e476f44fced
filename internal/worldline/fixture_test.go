package worldline

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/google/go-cmp/cmp"

	"usher/internal/btrfs"
	"usher/protocols"
)

// tester is a *testing.T or a *rapid.T.
type tester interface {
	Helper()
	Cleanup(func())
	Fatal(...any)
	Fatalf(string, ...any)
}

// fixture is a workspace with a history, and a folder beside it that nothing may read or change.
type fixture struct {
	*Worldline
	t       tester
	outside string
}

const secret = "what lies outside"

func newFixture(t tester) *fixture {
	top, err := os.MkdirTemp("", "worldline-")
	check(t, err)
	f := &fixture{t: t, outside: filepath.Join(top, "outside")}
	o := Options{Dir: filepath.Join(top, "workspace"), File: filepath.Join(top, "history.db")}
	check(t, errors.Join(btrfs.Mkdir(o.Dir), os.Mkdir(f.outside, 0o755), os.WriteFile(f.outside+"/a", []byte(secret), 0o644)))
	f.Worldline = New(o)
	before := picture(t, f.outside)
	t.Cleanup(func() {
		same(t, picture(t, f.outside), before)
		check(t, f.Close())
		check(t, btrfs.RemoveAll(top))
	})
	return f
}

// newCopyingFixture has a plain folder for a workspace, so that its content is copied on Btrfs too.
func newCopyingFixture(t tester) *fixture {
	f := newFixture(t)
	check(t, errors.Join(os.Remove(f.Dir), os.Mkdir(f.Dir, 0o700)))
	return f
}

func (f *fixture) restart() {
	check(f.t, f.Close())
	old := f.Worldline
	f.Worldline = New(old.Options)
	f.limits = old.limits
}

// sh runs a script in the workspace.
func (f *fixture) sh(script string) string {
	f.t.Helper()
	command := exec.Command("bash", "-ec", "umask 022; "+script)
	command.Dir = f.Dir
	output, err := command.CombinedOutput()
	if err != nil {
		f.t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

func (f *fixture) record(kind string) protocols.Commit {
	f.t.Helper()
	c, err := f.Record(protocols.Commit{Kind: kind})
	check(f.t, err)
	return c
}

// call runs a script as the gate runs a call.
func (f *fixture) call(script string) protocols.Commit {
	f.t.Helper()
	f.record(protocols.CommitBetween)
	f.sh(script)
	return f.record(protocols.CommitCall)
}

func noLedger() (int64, error) { return 0, nil }

// exact takes the result of a checkout that must have left nothing.
func (f *fixture) exact(done protocols.Checkout, err error) protocols.Checkout {
	f.t.Helper()
	check(f.t, err)
	same(f.t, done.Left, nil)
	return done
}

func (f *fixture) rollback(id int64) protocols.Checkout {
	f.t.Helper()
	return f.exact(f.Rollback(fmt.Sprint(id), noLedger))
}

func (f *fixture) undo() protocols.Checkout {
	f.t.Helper()
	return f.exact(f.Undo(noLedger))
}

func (f *fixture) picture() map[string]string { return picture(f.t, f.Dir) }

// picture describes a tree the slow and obvious way.
func picture(t tester, top string) map[string]string {
	all, firstNames := map[string]string{}, map[[2]uint64]string{}
	var visit func(name string)
	visit = func(name string) {
		path := filepath.Join(top, name)
		info, err := os.Lstat(path)
		check(t, err)
		all[name] = info.Mode().String()
		if info.Mode().Type() == fs.ModeSymlink {
			target, err := os.Readlink(path)
			check(t, err)
			all[name] += " " + target
			return
		}
		if os.Geteuid() != 0 && info.Mode()&0o500 != 0o500 && (info.IsDir() || info.Mode()&0o400 == 0) {
			check(t, os.Chmod(path, info.Mode()|0o500))
			defer func() { check(t, os.Chmod(path, info.Mode())) }()
		}
		if info.Mode().IsRegular() {
			data, err := os.ReadFile(path)
			check(t, err)
			st := info.Sys().(*syscall.Stat_t)
			inode := [2]uint64{st.Dev, st.Ino}
			if firstNames[inode] == "" {
				firstNames[inode] = name
			}
			all[name] += fmt.Sprintf(" %d %.8x %q", len(data), sha256.Sum256(data), firstNames[inode])
		} else if info.IsDir() {
			entries, err := os.ReadDir(path)
			check(t, err)
			for _, e := range entries {
				visit(filepath.Join(name, e.Name()))
			}
		}
	}
	visit(".")
	return all
}

func check(t tester, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t tester, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("-want +got:\n%s", diff)
	}
}

func refused(t tester, err error, code protocols.Code) {
	t.Helper()
	if refusal, ok := errors.AsType[*protocols.Error](err); !ok || refusal.Code != code {
		t.Fatalf("got %v, want %s", err, code)
	}
}
