package ledger

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// A fault makes the ledger at path unwritable, and returns the cure.
type fault func(t *testing.T, path string) (cure func())

// endure checks that appends are refused during a fault, and that nothing is lost or added by it.
func endure(t *testing.T, l *Ledger, words string, f fault) {
	check(t, l.Append(t.Context(), entry(1)))
	cure := f(t, l.store.path)
	l.Note(entry(2))
	for range 2 {
		if err := l.Append(t.Context(), entry(3)); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want an error with %q", err, words)
		}
	}
	cure()
	check(t, l.Append(t.Context(), entry(4)))
	expectChain(t, l, "c1 c2 c4")
	check(t, l.Close())
	expectChain(t, openAt(t, l.store.path), "c1 c2 c4")
}

func lock(t *testing.T, path string) func() {
	db := outsider(t, path)
	must(db.Exec("BEGIN EXCLUSIVE"))
	return func() { must(db.Exec("ROLLBACK")) }
}

func readOnly(suffix string) fault {
	return func(t *testing.T, path string) func() {
		check(t, os.Chmod(path+suffix, 0o400))
		return func() { check(t, os.Chmod(path+suffix, 0o600)) }
	}
}

// shell runs a fault and its cure in another process, where closing a file drops none of our locks.
func shell(script, cure string) fault {
	return func(t *testing.T, path string) func() {
		other := filled(t, 5)
		check(t, other.Close())
		run := func(script string) {
			if out, err := exec.Command("sh", "-ec", script, "sh", path, other.store.path).CombinedOutput(); err != nil {
				t.Fatalf("%s: %v: %s", script, err, out)
			}
		}
		run(script)
		return func() { run(cure) }
	}
}

func immutable(t *testing.T, path string) func() {
	const flag = 0x10 // FS_IMMUTABLE_FL
	f := must(os.Open(path))
	flags := must(unix.IoctlGetUint32(int(f.Fd()), unix.FS_IOC_GETFLAGS))
	check(t, unix.IoctlSetPointerInt(int(f.Fd()), unix.FS_IOC_SETFLAGS, int(flags|flag)))
	cure := func() { check(t, unix.IoctlSetPointerInt(int(f.Fd()), unix.FS_IOC_SETFLAGS, int(flags))) }
	t.Cleanup(func() { cure(); _ = f.Close() })
	return cure
}

func TestAnUnwritableLedgerRefusesAndThenRecovers(t *testing.T) {
	type trial struct {
		words string
		fault fault
	}
	const eachFile = `for x in "" -wal -shm; do `
	trials := map[string]trial{
		"locked":        {"locked", lock},
		"read-only":     {"read-only", readOnly("")},
		"read-only WAL": {"read-only", readOnly("-wal")},
		"moved away":    {"gone", shell(`mv "$1" "$1.x"`, `mv "$1.x" "$1"`)},
		"copied back":   {"gone", shell(`mv "$1" "$1.x"`, `cp "$1.x" "$1"`)},
		"folder moved":  {"gone", shell(`mv "${1%/*}" "${1%/*}.x"`, `mv "${1%/*}.x" "${1%/*}"`)},
		"deleted":       {"gone", shell(eachFile+`cp "$1$x" "$1.x$x"; rm "$1$x"; done`, eachFile+`cp "$1.x$x" "$1$x"; done`)},
		"replaced":      {"replaced", shell(`mv "$1" "$1.x"; cp "$2" "$1"`, `cmp "$1" "$2"; mv "$1.x" "$1"`)},
		"made anew":     {"replaced", shell(`mv "$1" "$1.x"; touch "$1"`, `mv "$1.x" "$1"`)},
		"emptied":       {"replaced", shell(`cp "$1" "$1.x"; : >"$1"`, `cat "$1.x" >"$1"`)},
	}
	if os.Geteuid() == 0 { // nobody else can set the flag
		trials["immutable"] = trial{"immutable", immutable}
	}
	for name, tr := range trials {
		t.Run(name, func(t *testing.T) { endure(t, filled(t, 0), tr.words, tr.fault) })
	}
}

func TestAFullDiskRefusesAndThenRecovers(t *testing.T) {
	disk := os.Getenv("LEDGER_TEST_DISK")
	if disk == "" { // come again in namespaces where a small disk can be mounted
		cmd := exec.Command("/proc/self/exe", "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), "LEDGER_TEST_DISK="+t.TempDir())
		cmd.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWNS,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
		}
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		return
	}
	check(t, unix.Mount("tmpfs", disk, "tmpfs", 0, "size=1m"))
	endure(t, openAt(t, filepath.Join(disk, "ledger.db")), "full", func(t *testing.T, path string) func() {
		if os.WriteFile(path+".x", make([]byte, 2<<20), 0o600) == nil {
			t.Fatal("the disk is not full")
		}
		return func() { check(t, os.Remove(path+".x")) }
	})
}

func TestARemovedWALLosesNothing(t *testing.T) {
	l := filled(t, 2)
	shell(`rm "$1-wal" "$1-shm"`, "")(t, l.store.path)
	check(t, l.Append(t.Context(), entry(3)))
	shell(`cp "$1" "$1.x"; cp "$1-wal" "$1.x-wal"`, "")(t, l.store.path) // what a crash would leave
	expectChain(t, openAt(t, l.store.path+".x"), "c1 c2 c3")
}

func TestALedgerOpenedReadOnlyIsWrittenOnceItMayBe(t *testing.T) {
	l := filled(t, 1)
	check(t, l.Close())
	cure := readOnly("")(t, l.store.path)
	l = openAt(t, l.store.path)
	expectChain(t, l, "c1")
	cure()
	check(t, l.Append(t.Context(), entry(2)))
	expectChain(t, l, "c1 c2")
}

func TestNotesPastTheBoundAreCounted(t *testing.T) {
	l := filled(t, 0)
	cure := readOnly("")(t, l.store.path)
	for i := range maxNotes + 10 {
		l.Note(entry(i))
	}
	if got := must(l.Call(t.Context(), "s1", "c7")); len(got) != 1 {
		t.Errorf("a waiting note is not found: %v", got)
	}
	cure()
	check(t, l.Close())
	last := must(openAt(t, l.store.path).Tail(t.Context(), Filter{Last: 1}))[0]
	if last.Seq != maxNotes+1 || last.Kind != KindLost || string(last.Body) != `{"entries":10}` {
		t.Errorf("%+v", last)
	}
}

func TestCloseSaysThatNotesWereLost(t *testing.T) {
	l := filled(t, 0)
	readOnly("")(t, l.store.path)
	l.Note(entry(1))
	if l.Close() == nil {
		t.Error("no error")
	}
}
