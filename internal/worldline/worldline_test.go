package worldline

import (
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"usher/protocols"
)

func TestAWorkspaceThatNeverChangesGetsNoFile(t *testing.T) {
	f := newFixture(t)
	same(t, f.call("touch x; rm x").ID, 0)
	_, err := f.Undo(noLedger)
	refused(t, err, protocols.NotFound)
	log, err := f.Log(5)
	check(t, err)
	same(t, len(log), 0)
	f.restart()
	if _, err := os.Stat(f.File); !errors.Is(err, os.ErrNotExist) {
		t.Fatal(err)
	}
}

func TestCallsPayForNoWalkUntilTheWatchOverflows(t *testing.T) {
	f := newFixture(t)
	f.call("mkdir -p a/b c; echo 1 > a/b/f")
	same(t, f.call("cat a/b/f; touch a/b/f").ID, 0)
	f.call("mv a c/d")
	same(t, f.call("echo 2 > c/d/b/f").Paths, []string{"c/d/b/f"})
	same(t, f.walks, 1)

	limit, err := strconv.Atoi(strings.TrimSpace(f.sh("cat /proc/sys/fs/inotify/max_queued_events; touch x y")))
	check(t, err)
	for i := range limit { // by turns, or they would merge
		check(t, os.Chmod(f.Dir+[]string{"/x", "/y"}[i%2], 0o600))
	}
	f.sh("rm x y; echo 3 > c/d/b/f")
	same(t, f.record(protocols.CommitCall).Paths, []string{"c/d/b/f"})
	same(t, f.walks, 2)
}

func TestWithoutWatchesEachCallWalks(t *testing.T) {
	f := newFixture(t)
	f.watcher.refused = true
	f.call("mkdir d; echo 1 > d/f")
	same(t, f.call("echo 2 > d/f").Changed, 1)
	f.undo()
	same(t, f.sh("cat d/f"), "1\n")
}

func TestAWriteThatNoWatchSeesIsCommittedBeforeARollback(t *testing.T) {
	f := newFixture(t)
	f.call("echo old > f")
	file, err := os.OpenFile(f.Dir+"/f", os.O_RDWR, 0)
	check(t, err)
	defer file.Close()
	mapped, err := unix.Mmap(int(file.Fd()), 0, 3, unix.PROT_WRITE, unix.MAP_SHARED)
	check(t, err)
	defer func() { check(t, unix.Munmap(mapped)) }()
	copy(mapped, "new")
	f.rollback(f.rollback(0).From)
	same(t, f.sh("cat f"), "new\n")
}

func TestAWriteThroughOneNameChangesAllOfAFile(t *testing.T) {
	f := newFixture(t)
	f.call("mkdir d e; echo 1 > d/f; ln d/f e/g")
	same(t, f.call("echo 2 >> e/g; rm -r e").Paths, []string{"d/f", "e", "e/g"})
	f.undo()
	same(t, f.sh("test d/f -ef e/g; cat d/f"), "1\n")
}

func TestAHardLinkIntoALockedFolderIsRestored(t *testing.T) {
	f := newFixture(t)
	f.call("mkdir -p d/e; echo 1 > d/e/f; ln d/e/f g; chmod 0 d/e/f d/e d")
	want := f.picture()
	f.rollback(0)
	f.rollback(1)
	same(t, f.picture(), want)
}

func TestTheStatCacheOutlivesARestart(t *testing.T) {
	f := newFixture(t)
	f.call("echo 1 > f")
	var st unix.Stat_t
	check(t, unix.Stat(f.Dir+"/f", &st))
	for trusted := false; !trusted; _, trusted = f.cache.lookup(&st) { // once the file is a clock's tick old
		f.restart()
		f.record(protocols.CommitBetween)
	}
	f.restart()
	check(t, f.Recover())
	_, trusted := f.cache.lookup(&st)
	same(t, trusted, true)
	f.sh("cp -p f ../times; echo 2 > f; touch -r ../times f")
	same(t, f.record(protocols.CommitBetween).Changed, 1)
}

func TestUndoGoesBackCallByCallAndSparesOtherChanges(t *testing.T) {
	f := newFixture(t)
	f.call("echo 1 > f")
	f.call("echo 2 > f; mkdir d; touch d/made; chmod 750 .")
	f.sh("echo 3 > f; echo mine > d/later")
	done := f.undo()
	same(t, f.sh("stat -c %a .; ls d; cat f"), "700\nlater\n1\n")
	f.undo()
	same(t, f.sh("ls"), "d\n")
	_, err := f.Undo(noLedger)
	refused(t, err, protocols.NotFound)
	f.rollback(done.From)
	same(t, f.sh("cat f"), "3\n")
	same(t, f.undo().Commit.Of, 2)
}

func TestUndoSparesWhatHappenedSinceToTheCallsFolders(t *testing.T) {
	for _, c := range []struct{ call, since, want string }{
		{"rm -r d", "mkdir d; touch d/mine", "d d/a d/b d/mine"},
		{"rm -r d; touch d", "rm d; mkdir d; touch d/mine", "d d/a d/b d/mine"},
		{"echo 2 > d/a", "mv d e", "d d/a e e/a e/b"},
		{"touch d/c", "mv d e", "e e/a e/b e/c"},
	} {
		f := newFixture(t)
		f.call("mkdir d; touch d/a d/b")
		f.call(c.call)
		f.sh(c.since)
		f.undo()
		same(t, f.sh("echo -n $(find * | LC_ALL=C sort)"), c.want)
	}
}

func TestWhatIsPastALimitIsNamedAndNeverTouched(t *testing.T) {
	for script, path := range map[string]string{
		"truncate -s 1T d/big":                          "d/big",
		"for f in 1 2 3; do truncate -s 100 d/$f; done": "d/3",
		"mkdir d/many; touch d/many/{1..20}":            "d/many",
		"mkdir -p d/1/2/3/4":                            "d/1/2/3",
		"ln -s 12345678 d/1; ln -s 12345678 d/2":        "d/2",
		"touch d/1; ln d/1 d/2; ln d/1 d/3":             "d/3",
	} {
		f := newFixture(t)
		f.limits.fileBytes, f.limits.treeBytes, f.limits.treeCount, f.limits.depth, f.limits.linkBytes = 100, 250, 10, 3, 10
		c := f.call("mkdir d; touch small; " + script)
		same(t, len(c.LeftOut), 1)
		same(t, c.LeftOut[0].Path, path)
		status, err := f.Status()
		check(t, err)
		same(t, status.LeftOut, c.LeftOut)
		done, err := f.Undo(noLedger)
		check(t, err)
		same(t, done.Left[0], c.LeftOut[0])
		f.sh("test ! -e small; stat " + path)
	}
}

func TestAFolderWithAnOverlongPathIsLeftOut(t *testing.T) {
	f := newFixture(t)
	c := f.call("mkdir -p " + strings.Repeat(strings.Repeat("x", 255)+"/", 20))
	same(t, c.Added, 17)
	same(t, len(c.LeftOut), 1)
}

func TestAGrowingFileStoresOnlyItsEnd(t *testing.T) {
	f := newCopyingFixture(t)
	f.call(fmt.Sprintf("head -c %d /dev/urandom > log", 3*chunkSize))
	before := f.state.Bytes
	f.call("echo more >> log")
	same(t, f.state.Bytes-before < 1000, true)
	f.call("truncate -s 1T log")
	same(t, f.call("echo more >> log").ID, 0)
}

func TestOldCommitsGoAndTheRestStayWhole(t *testing.T) {
	for name, set := range map[string]func(*limits){
		"count": func(l *limits) { l.keepCommits = 3 },
		"bytes": func(l *limits) { l.keepBytes = 6000 },
	} {
		t.Run(name, func(t *testing.T) {
			f := newCopyingFixture(t)
			set(&f.limits)
			trees := map[int64]map[string]string{}
			for range 12 {
				id := f.call("mkdir -p d; echo same > d/same; head -c 1000 /dev/urandom > f").ID
				trees[id] = f.picture()
			}
			log, err := f.Log(100)
			check(t, err)
			same(t, len(log) >= 4 && len(log) <= 6, true)
			same(t, log[len(log)-1].ID, 1)
			stored, err := use(f.Worldline, func() ([]byte, error) { return f.store.value("SELECT sum(length(data)) FROM objects") })
			check(t, err)
			same(t, string(stored), fmt.Sprint(f.state.Bytes))
			same(t, f.state.Bytes < 9000, true)
			_, err = f.Rollback("2", noLedger)
			refused(t, err, protocols.NotFound)
			f.limits = usualLimits
			for _, c := range log {
				f.rollback(c.ID)
				same(t, f.picture(), trees[c.ID])
			}
		})
	}
}

// hooked is a source that calls a function before it reads a file.
type hooked struct {
	source
	before func(name string) error
}

func (h hooked) read(file entry, w io.Writer) error {
	if err := h.before(file.Name); err != nil {
		return err
	}
	return h.source.read(file, w)
}

// restoreWith restores the tree before the last commit, and lets a test step in.
func (f *fixture) restoreWith(before func(name string) error) (left []protocols.SkippedFile, err error) {
	return use(f.Worldline, func() ([]protocols.SkippedFile, error) {
		return f.restore(hooked{&f.store, before}, f.tree, f.head().Before)
	})
}

func TestACheckoutThatWasCutShortIsFinished(t *testing.T) {
	f := newFixture(t)
	f.call("mkdir d; echo 1 | tee a d/b z")
	want := f.picture()
	f.call("echo 2 | tee a d/b z")
	f.state.Checkout = &checkout{Tree: f.head().Before, Commit: protocols.Commit{Kind: protocols.CommitUndo}, Branch: mainBranch}
	check(t, f.flush(nil))
	_, err := f.restoreWith(func(name string) error { return map[string]error{"b": io.ErrClosedPipe}[name] })
	same(t, errors.Is(err, io.ErrClosedPipe), true)
	same(t, f.sh("touch d/.usher-half; cat a d/b z"), "1\n2\n2\n")
	f.restart()
	log, err := f.Log(2)
	check(t, err)
	same(t, f.picture(), want)
	same(t, []string{log[0].Kind, log[1].Kind}, []string{protocols.CommitUndo, protocols.CommitInterrupted})
}

func TestABranchThatWasLeftInACrashKeepsItsFiles(t *testing.T) {
	f := newFixture(t)
	f.call("echo main | tee a b")
	f.exact(f.Branch("try", noLedger))
	f.call("echo try | tee a b")
	f.state.Checkout = &checkout{Tree: f.head().Before, Branch: mainBranch}
	check(t, f.flush(nil))
	f.sh("echo main > a")
	f.restart()
	check(t, f.Recover())
	same(t, f.sh("cat a b"), "main\nmain\n")
	f.exact(f.Merge("try", noLedger))
	same(t, f.sh("cat a b"), "try\ntry\n")
}

func TestWhatChangesDuringACheckoutIsNeitherLostNorFollowed(t *testing.T) {
	f := newFixture(t)
	f.call("mkdir d; echo 1 | tee a d/a e z")
	f.call("echo 2 | tee a d/a e; rm z")
	left, err := f.restoreWith(func(string) error {
		f.sh("mv d moved; ln -s ../outside d; echo mine | tee e z")
		return nil
	})
	check(t, err)
	why := errMoved.Error()
	same(t, left, []protocols.SkippedFile{{Path: "d", Why: why}, {Path: "e", Why: why}, {Path: "z", Why: why}})
	same(t, f.sh("cat a e z"), "1\nmine\nmine\n")
}

func TestAFileThatIsSavedWhileItsOldSelfIsMadeStays(t *testing.T) {
	f := newFixture(t)
	f.call("echo 1 > f")
	f.call("echo 2 > f")
	left, err := f.restoreWith(func(string) error { f.sh("echo mine > f"); return nil })
	check(t, err)
	same(t, left, []protocols.SkippedFile{{Path: "f", Why: errMoved.Error()}})
	same(t, f.sh("ls -A; cat f"), "f\nmine\n")
}

func TestADamagedObjectIsNeverRestored(t *testing.T) {
	f := newCopyingFixture(t)
	f.call("printf good > f")
	f.call("printf last > f")
	_, err := use(f.Worldline, func() (int64, error) {
		return f.store.exec("UPDATE objects SET data = 'evil' WHERE data = ?", []byte("good"))
	})
	check(t, err)
	_, err = f.Undo(noLedger)
	same(t, errors.Is(err, errDamaged), true)
	same(t, f.call("echo more > g").Added, 1)
	f.restart()
	check(t, f.Recover())
	same(t, f.sh("ls -A; cat f"), "f\ng\nlast")
}

func TestAFullDiskCostsNoCommitAndLeavesNoHalfOfOne(t *testing.T) {
	f := newCopyingFixture(t)
	f.call("echo 1 > f")
	allow := func(pages int) {
		_, err := f.store.db.Exec(fmt.Sprint("PRAGMA max_page_count=", pages))
		check(t, err)
	}
	allow(20)
	f.sh("echo 2 > f; head -c 200000 /dev/urandom > g")
	want := f.picture()
	_, failed := f.Record(protocols.Commit{Kind: protocols.CommitCall})
	_, notDone := f.Rollback("0", noLedger)
	same(t, failed != nil && notDone != nil, true)
	allow(1000)
	same(t, f.rollback(1).From, 2)
	f.rollback(2)
	same(t, f.picture(), want)
}

func TestALargeCommitLeavesRoomForTheLedger(t *testing.T) {
	f := newFixture(t)
	f.store.reserve = 1 << 62
	same(t, f.call("echo small > f").ID, 1)
	f.sh("head -c 2M /dev/urandom > large")
	_, err := f.Record(protocols.Commit{Kind: protocols.CommitCall})
	same(t, errors.Is(err, errNoRoom), true)
	same(t, f.sh("stat -c %s ../history.db-wal"), "0\n")
}

func TestNothingChangesIfTheLedgerRefuses(t *testing.T) {
	f := newFixture(t)
	f.call("touch f")
	_, err := f.Undo(func() (int64, error) { return 0, protocols.Errorf(protocols.LedgerUnavailable, "full") })
	refused(t, err, protocols.LedgerUnavailable)
	f.restart()
	check(t, f.Recover())
	f.sh("test -e f")
}

func TestAStaleBranchCannotBeCommitted(t *testing.T) {
	f := newFixture(t)
	f.call("echo main > f")
	for _, name := range []string{"one", "two"} {
		f.exact(f.Branch(name, noLedger))
		f.call("echo " + name + " > f")
		f.exact(f.Branch(mainBranch, noLedger))
		same(t, f.sh("cat f"), "main\n")
	}
	f.restart()
	f.exact(f.Merge("one", noLedger))
	_, err := f.Merge("two", noLedger)
	refused(t, err, protocols.BadRequest)
	same(t, f.sh("cat f"), "one\n")
	f.exact(f.Branch("two", noLedger))
	same(t, f.sh("cat f"), "two\n")
	same(t, f.exact(f.Discard("", noLedger)).Branch, mainBranch)
	same(t, f.sh("cat f"), "one\n")
	same(t, f.branchNames(), []string{mainBranch})
}

func TestWhatIsLeftOutMakesNoBranchStale(t *testing.T) {
	for _, script := range []string{"truncate -s 1T big", "mkdir -p d/e; touch d/small; truncate -s 1T d/e/big", "truncate -s 1T grows", "rm old"} {
		for _, onMain := range []string{"true", "mkdir -p d; touch d/mine"} {
			f := newFixture(t)
			f.call("echo main | tee f grows; truncate -s 1T old")
			f.exact(f.Branch("try", noLedger))
			f.call("echo try > f; " + script)
			_, err := f.Branch(mainBranch, noLedger)
			check(t, err)
			f.call(onMain)
			if _, err = f.Merge("try", noLedger); onMain != "true" {
				refused(t, err, protocols.BadRequest)
				continue
			}
			check(t, err)
			same(t, f.sh("cat f"), "try\n")
		}
	}
}

//go:embed testdata/format1.db
var format1 []byte

func TestAHistoryOfFormat1OpensWhole(t *testing.T) {
	f := newFixture(t)
	check(t, os.WriteFile(f.File, format1, 0o600))
	f.call("echo new > g")
	f.rollback(1)
	same(t, f.sh("cat f d/link; test f -ef d/again; wc -c < large"), "one\none\n1000\n")
	f.limits.keepCommits = 2
	f.rollback(2)
	same(t, f.sh("ls; cat f"), "f\nlarge\ntwo\n")
	f.rollback(1)
	same(t, f.sh("cat d/again"), "one\n")
}
