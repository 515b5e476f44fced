//go:build slow

// These tests need TMPDIR on Btrfs: `make test-harness` runs the package under scripts/with-btrfs.

package worldline

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"usher/internal/btrfs"
	"usher/protocols"
)

func newSnapshotFixture(t *testing.T) *fixture {
	if !btrfs.Holds(os.TempDir()) {
		t.Fatal("TMPDIR is not on Btrfs; use go test -exec scripts/with-btrfs")
	}
	return newFixture(t)
}

func (f *fixture) snapshots() string {
	return f.sh("echo -n $(ls ../snapshots 2>/dev/null | sort -n)")
}

// copied counts the bytes in the database that are more than manifests and places.
func (f *fixture) copied() (n int) {
	_, err := use(f.Worldline, func() (any, error) {
		return nil, f.store.row("SELECT ifnull(sum(length(data)), 0) FROM objects WHERE length(data) >= 10000", nil, &n)
	})
	check(f.t, err)
	return n
}

func TestNewContentTakesASnapshotAndIsNotCopied(t *testing.T) {
	f := newSnapshotFixture(t)
	f.call("head -c 3M /dev/urandom > a")
	want, top := f.picture(), f.sh("stat -c %d:%i .")
	f.call("mv a b")
	f.call("echo more >> b")
	f.undo()
	f.rollback(1)
	same(t, f.picture(), want)
	same(t, f.sh("stat -c %d:%i ."), top)
	same(t, f.snapshots(), "1 3")
	same(t, f.copied(), 0)
}

func TestASubvolumeInTheWorkspaceIsAFolderLikeAnyOther(t *testing.T) {
	f := newSnapshotFixture(t)
	f.call("btrfs subvolume create sub; head -c 10000 /dev/urandom > sub/f; echo 1 > g")
	want := f.picture()
	same(t, f.copied(), 10000)
	same(t, f.call("echo 2 > sub/f; btrfs property set sub ro true; btrfs property set . ro true").Paths, []string{"sub/f"})
	f.undo()
	same(t, f.picture(), want)
	f.sh("btrfs property set sub ro true")
	f.rollback(0)
	same(t, f.sh("ls -A"), "")
	f.rollback(1)
	same(t, f.picture(), want)
	f.sh("btrfs subvolume create left; touch left/f; chmod 500 left; btrfs property set left ro true") // for the removal
}

func TestAChangedSnapshotIsNeverRestored(t *testing.T) {
	for _, damage := range []string{"echo evil > 1/f", "ln -sf ../../outside/a 1/f", "rm 1/f; mkfifo 1/f", "rm -r 1"} {
		f := newSnapshotFixture(t)
		f.call("echo good > f")
		f.call("echo last > f")
		f.sh("cd ../snapshots; " + damage)
		_, err := f.Undo(noLedger)
		same(t, errors.Is(err, errDamaged), true)
		same(t, f.sh("ls -A; cat f"), "f\nlast\n")
	}
}

func TestSnapshotsGoWithTheirCommitsAndHandOnWhatIsNeeded(t *testing.T) {
	f := newSnapshotFixture(t)
	f.limits.keepCommits = 3
	f.call("echo first > f")
	f.call("head -c 20000 /dev/urandom > stays; head -c 10000 /dev/urandom > moves")
	f.call("mv moves moved")
	trees := map[int64]map[string]string{}
	for i := range 6 {
		id := f.call(fmt.Sprint("echo ", i, " > f")).ID
		trees[id] = f.picture()
	}
	same(t, f.snapshots(), "1 7 8 9")
	same(t, f.copied(), 10000)
	f.limits = usualLimits
	for id := int64(7); id <= 9; id++ {
		f.rollback(0)
		f.rollback(id)
		same(t, f.picture(), trees[id])
	}
}

func TestAFileThatIsWrittenAgainCountsTowardsTheRetention(t *testing.T) {
	f := newSnapshotFixture(t)
	f.limits.keepBytes = 3 << 20
	for i := range 10 {
		f.call(fmt.Sprint("head -c 1M /dev/zero > same; echo ", i, " > f"))
	}
	same(t, f.snapshots(), "1 9 10")
}

func TestNoSnapshotHoldsWhatIsLeftOutOrTheLastOfTheDisk(t *testing.T) {
	f := newSnapshotFixture(t)
	f.call("echo 1 > f; truncate -s 1G large")
	f.call("echo 2 > f")
	f.store.reserve = 1 << 62
	f.call("rm large")
	f.call("echo 3 > f")
	same(t, f.snapshots(), "")
	f.rollback(3)
	same(t, f.sh("cat f"), "2\n")
	_, err := f.Rollback("1", noLedger)
	check(t, err)
	same(t, f.sh("cat f"), "1\n")
}

func TestAnOrdinaryUserCopiesASmallChangeToManyFiles(t *testing.T) {
	f := newSnapshotFixture(t)
	f.call("touch {1..500}")
	f.call("echo small > f")
	f.call("head -c 1M /dev/urandom > f")
	same(t, f.snapshots(), map[bool]string{true: "2 3", false: "3"}[os.Geteuid() == 0])
}

func TestTheSnapshotOfACommitThatNeverCameIsDeleted(t *testing.T) {
	f := newSnapshotFixture(t)
	f.call("echo 1 > f")
	f.sh("echo 2 > f")
	_, err := use(f.Worldline, func() (any, error) {
		_, err := f.capture(between, false)
		same(t, f.snapshots(), "1 2")
		return nil, errors.Join(err, os.ErrDeadlineExceeded)
	})
	same(t, errors.Is(err, os.ErrDeadlineExceeded), true)
	same(t, f.snapshots(), "1")

	f.sh("btrfs subvolume snapshot . ../snapshots/2; echo 3 > f") // as a crash leaves it
	f.restart()
	same(t, f.record(protocols.CommitBetween).ID, 2)
	same(t, strings.Fields(f.sh("cat ../snapshots/*/f")), []string{"1", "3"})
}
