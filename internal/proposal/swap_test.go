package proposal

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"usher/internal/worldline"
	"usher/protocols"
)

// fixture is a folder, and a proposal that was made in a copy of it.
type fixture struct {
	t             *testing.T
	top           string
	proposal      protocols.Proposal
	content       bytes.Buffer
	before, after string
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{t: t, top: must(filepath.EvalSymlinks(t.TempDir()))}
	f.sh(".", "mkdir dir; cd dir; mkdir -p d/e m; echo 1 | tee a b d/e/f; ln -s a l; cp -a . ../copy")
	history := worldline.New(worldline.Options{Dir: f.top + "/copy", File: f.top + "/history.db"})
	defer func() { f.check(history.Close()) }()
	f.check(history.Copied())
	f.sh("copy", "echo 2 > a; rm -r b d l; echo 2 > d; mkdir -p l/n; echo 2 > l/n/f; chmod 700 m")
	must(history.Record(protocols.Commit{Kind: protocols.CommitCall}))
	terms := worldline.Terms{Excluded: func(string, bool) bool { return false }}
	f.proposal = must(history.Proposal("", terms, false))
	f.check(history.ProposedFiles("", terms, false, &f.content))
	f.before, f.after = f.list("dir"), f.list("copy")
	return f
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (f *fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) sh(dir, script string) string {
	command := exec.Command("bash", "-ec", "umask 022; "+script)
	command.Dir = filepath.Join(f.top, dir)
	return string(must(command.Output()))
}

func (f *fixture) list(dir string) string {
	return f.sh(dir, `{ find . -mindepth 1 -printf '%y %m %p %l\n'; grep -r . .; } | sort`)
}

func (f *fixture) has(want string) {
	f.t.Helper()
	if got := f.list("dir"); got != want {
		f.t.Fatalf("the folder has:\n%swant:\n%s", got, want)
	}
}

var errCrash = errors.New("a crash")

// use opens the folder, and calls do. stop hears of each rename before it is made.
func (f *fixture) use(stop func(move int) error, do func(*Folder) error) (err error) {
	folder := &Folder{}
	defer func() {
		if folder.Close(); recover() != nil {
			err = errCrash
		}
	}()
	folder = must(Open(f.t.Context(), f.top+"/dir", f.top+"/state", func(string, ...any) {}))
	moves := 0
	folder.beforeMove = func() error { moves++; return stop(moves) }
	return do(folder)
}

func (f *fixture) apply(folder *Folder) error {
	return folder.Apply("seat", f.proposal, bytes.NewReader(f.content.Bytes()), nil)
}

func undo(folder *Folder) error {
	_, err := folder.Undo("seat", func(int64, string) error { return nil })
	return err
}

func never(int) error { return nil }

func (f *fixture) reopen() { f.check(f.use(never, func(*Folder) error { return nil })) }

func TestAChangeThatStopsAtAnyStepLeavesAllAsItWas(t *testing.T) {
	f := newFixture(t)
	for _, way := range []struct {
		do       func(*Folder) error
		from, to string
	}{{f.apply, f.before, f.after}, {undo, f.after, f.before}} {
		step := 1
		for ; ; step++ {
			// A failure, and then a crash at one of the steps back, if there are so many.
			err := f.use(func(move int) error {
				switch move {
				case step:
					return unix.EIO
				case step + 1 + step/2:
					panic(errCrash)
				}
				return nil
			}, way.do)
			if err == nil {
				break
			}
			f.reopen()
			f.has(way.from)
			if err := f.use(func(move int) error {
				if move == step {
					panic(errCrash)
				}
				return nil
			}, way.do); !errors.Is(err, errCrash) {
				t.Fatalf("step %d: %v", step, err)
			}
			f.reopen()
			f.has(way.from)
		}
		if f.has(way.to); step != 12 {
			t.Fatalf("stopped at %d steps, want 11", step-1)
		}
	}
}

func TestAnEditDuringAnApplyRefusesItAndStays(t *testing.T) {
	f := newFixture(t)
	err := f.use(func(move int) error {
		if move == 1 {
			f.sh("dir", "echo mine > a")
		}
		return nil
	}, f.apply)
	if conflicts, _ := errors.AsType[Conflicts](err); conflicts.Error() != "a" {
		t.Fatal(err)
	}
	f.has(strings.Replace(f.before, "a:1", "a:mine", 1))
}

func TestAPathOnAnotherFileSystemIsRefusedWithACure(t *testing.T) {
	f := newFixture(t)
	if err := f.use(func(int) error { return unix.EXDEV }, f.apply); err == nil || !strings.Contains(err.Error(), "use --patch") {
		t.Fatal(err)
	}
	f.has(f.before)
}

func TestAnEditAfterACrashIsSpared(t *testing.T) {
	f := newFixture(t)
	_ = f.use(func(move int) error {
		if move == 9 {
			panic(errCrash)
		}
		return nil
	}, f.apply)
	f.sh("dir", "grep 2 a; echo mine > a")
	f.reopen()
	f.sh("dir", "grep mine a; mv .usher-apply-* a")
	f.has(f.before)
}

func TestContentOrPathsThatWereNotShownAreRefused(t *testing.T) {
	f := newFixture(t)
	var forged bytes.Buffer
	stream := tar.NewWriter(&forged)
	f.check(stream.WriteHeader(&tar.Header{Name: "a", Size: 2}))
	must(io.WriteString(stream, "3\n"))
	if err := f.use(never, func(d *Folder) error { return d.Apply("seat", f.proposal, &forged, nil) }); !errors.Is(err, errOtherContent) {
		t.Fatal(err)
	}
	for _, name := range []string{"../x", f.top + "/x", "d/../../x", ".", "", "d/.Git"} {
		f.proposal.Changes = []protocols.FileChange{{Path: name, After: &protocols.FileState{Type: "link", Target: "a"}}}
		f.proposal.Hash = worldline.HashOf(f.proposal)
		if err := f.use(never, f.apply); err == nil || !strings.Contains(err.Error(), "no proposal may touch") {
			t.Errorf("%q: %v", name, err)
		}
	}
	if f.has(f.before); len(must(os.ReadDir(must(filepath.Glob(f.top + "/state/applied/*"))[0]))) != 0 {
		t.Error("a refusal has left a record")
	}
}
