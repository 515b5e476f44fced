//go:build slow

package tests_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"usher/protocols"
)

// onOwnDisk runs the test again under a command that mounts a file system of that type at TMPDIR, for it
// alone. Only there does it run the body.
func onOwnDisk(t *testing.T, kind uint32, mounter func() []string, body func(t *testing.T)) {
	if os.Getenv(builtVariable) != "" {
		var disk unix.Statfs_t
		check(t, unix.Statfs(os.TempDir(), &disk))
		equal(t, uint32(disk.Type), kind)
		equal(t, disk.Blocks*uint64(disk.Bsize) <= 1<<30, true)
		body(t)
		return
	}
	argv := append(mounter(), must(os.Executable()), "-test.v", "-test.timeout=10m", "-test.run=^"+t.Name()+"$")
	command := exec.Command(argv[0], argv[1:]...)
	command.Env = []string{"PATH=" + os.Getenv("PATH"), builtVariable + "=" + must(binary())}
	check(t, os.Chmod(binDir, 0o755)) // for another user
	output, err := command.CombinedOutput()
	if t.Logf("%s", output); err != nil {
		t.Fatal(err)
	}
	contains(t, string(output), "--- PASS: "+t.Name())
}

func onBtrfs(t *testing.T, body func(t *testing.T)) {
	onOwnDisk(t, unix.BTRFS_SUPER_MAGIC, func() []string { return []string{"../scripts/with-btrfs"} }, body)
}

func onSmallDisk(t *testing.T, body func(t *testing.T)) {
	onOwnDisk(t, unix.TMPFS_MAGIC, func() []string {
		dir := t.TempDir()
		return []string{"bwrap", "--dev-bind", "/", "/", "--size", "33554432", "--tmpfs", dir, "--setenv", "TMPDIR", dir}
	}, body)
}

// fillUp takes all of the small disk.
const fillUp = "head -c 64M /dev/zero >> ~/large"

// fill has a seat fill the disk, and returns the words of the first call that is refused.
func (s seat) fill() string {
	s.t.Helper()
	for range 1000 { // the ledger's own files have some room left
		_, err := s.Sh(s.t.Context(), protocols.ShRequest{Command: fillUp})
		if err != nil {
			if words := hasCode(s.t, err, protocols.LedgerUnavailable); strings.Contains(words, "nothing was done") {
				return words
			}
		}
	}
	s.t.Fatal("the ledger still has room")
	return ""
}

func TestAFullDiskLosesNoCallAndHasAWayOut(t *testing.T) {
	onSmallDisk(t, func(t *testing.T) {
		adoptOrphans(t)
		d := newDaemon(t)
		witnesses := []*witness{newWitness(d, "a"), newWitness(d, "b")}
		whole := func() {
			t.Helper()
			for _, w := range witnesses {
				w.intact()
				check(t, w.next())
				w.endings()
			}
			d.usher("ledger", "verify")
		}
		reserve := filepath.Join(d.Home, "ledger.db.reserve")

		t.Log("the reserve makes room to delete a file")
		hog := d.seat("hog")
		contains(t, hog.fill(), "the disk is full", "usher seat rm --purge SEAT", "delete "+reserve)
		for _, w := range witnesses {
			hasCode(t, w.next(), protocols.LedgerUnavailable)
			contains(t, d.usher("history", "log", w.name), "echo "+w.name+"1")
			copied := filepath.Join(filepath.Dir(must(binary())), "copied") // on another disk
			d.usher("cp", w.name+":log", copied)
			log, err := os.ReadFile(copied)
			check(t, errors.Join(err, os.Remove(copied)))
			equal(t, string(log), w.name+"1\n")
		}
		d.usher("ledger", "verify")
		doctor, _, _ := d.try("doctor")
		contains(t, doctor, "the disk is full", reserve)
		check(t, os.Remove(reserve))
		hog.sh("rm ~/large")
		whole()

		t.Log("a purge needs no room, and is recorded")
		hog.fill()
		check(t, os.Remove(reserve)) // which has come back
		lacks(t, hog.fill(), reserve)
		contains(t, d.failsWith(1, "seat", "rm", "hog"), "--purge")
		d.usher("seat", "rm", "--purge", "hog")
		contains(t, d.usher("ledger", "tail", "-n", "1"), `"purge":true`)
		whole()

		t.Log("a daemon starts again, after a kill and after a stop")
		for _, end := range []func(){d.crash, func() { d.usher("stop") }} {
			hog := d.seat("hog")
			id := must(hog.Info(t.Context())).ID
			hog.fill()
			end()
			noProcessIsLeft(t)
			d.Close()
			if err := os.WriteFile(filepath.Join(d.dir, "rest"), make([]byte, 64<<20), 0o600); !errors.Is(err, unix.ENOSPC) {
				t.Fatal(err)
			}
			if _, words, err := d.try("status"); err != nil {
				contains(t, words, "the disk is full", "delete "+reserve)
				check(t, os.Remove(reserve))
			}
			d.start()
			d.usher("seat", "rm", "--purge", "hog")
			(&witness{t: t, daemon: d, name: id}).endings()
			check(t, os.Remove(filepath.Join(d.dir, "rest")))
			whole()
		}
		for _, w := range witnesses {
			equal(t, w.replay(), len(w.acknowledged))
		}
		d.usher("stop")
		noProcessIsLeft(t)
	})
}

func TestACallThatFillsTheDiskStillHasItsFiles(t *testing.T) {
	onSmallDisk(t, func(t *testing.T) {
		s := newSeat(t)
		s.sh("echo kept > f")
		reply := must(s.Sh(t.Context(), protocols.ShRequest{Command: "echo new > g; head -c 16M /dev/urandom > large"}))
		contains(t, reply.Text, "exit 0", "cannot be undone")
		contains(t, s.daemon.failsWith(1, "history", "undo", "a"), "too full", "delete files")
		s.sh("rm large")
		s.daemon.usher("history", "rollback", "a", "1")
		equal(t, s.sh("ls"), "f\n")
		s.daemon.usher("history", "rollback", "a", "2")
		equal(t, s.sh("cat f g"), "kept\nnew\n")
	})
}

func TestOnBtrfsASeatsHistoryIsKeptInSnapshots(t *testing.T) {
	onBtrfs(t, func(t *testing.T) {
		const look = `find . -printf '%p %m %y %n %l\n' | sort; cat src/* | sha256sum`
		d := newDaemon(t)
		d.usher("seat", "new", "a", "--disk", "64M")
		s := d.existing("a")
		dir := filepath.Join(d.Home, "seats", must(s.Info(t.Context())).ID)
		s.sh("mkdir -m 750 src empty; head -c 8M /dev/urandom > src/large; echo one > src/note; ln src/note again; ln -s /etc link")
		want := s.sh(look)
		equal(t, string(must(os.ReadFile(dir+"/snapshots/1/src/note"))), "one\n")
		equal(t, must(os.Stat(dir+"/history.db")).Size()+must(os.Stat(dir+"/history.db-wal")).Size() < 1<<20, true)
		contains(t, d.usher("history", "status", "a"), "Btrfs snapshots")

		s.sh("echo two > src/note; rm -r src/large empty; chmod 0 src")
		contains(t, d.usher("history", "diff", "a"), "-one", "+two")
		d.usher("history", "undo", "a")
		equal(t, s.sh(look), want) // in the sandbox that was running
		contains(t, s.sh("btrfs subvolume create own 2>&1; btrfs subvolume snapshot . copy 2>&1; btrfs property set . ro true 2>&1; ls"), "not permitted")
		equal(t, s.sh(look), want)

		d.usher("seat", "fork", "a", "b", "--at", "1")
		d.usher("seat", "rm", "a")
		d.usher("stop")
		d.start()
		d.usher("seat", "new", "a", "--disk", "64M")
		d.usher("history", "rollback", "a", "0")
		d.usher("history", "rollback", "a", "1")
		s = d.existing("a")
		equal(t, s.sh(look), want)

		// The first measure comes before the file, and the writeback after the command.
		reply := must(s.Sh(t.Context(), protocols.ShRequest{Command: "sleep 1; head -c 100M /dev/zero > ~/large; sleep 20"}))
		contains(t, reply.Text, "past its cap")

		d.usher("seat", "rm", "--purge", "a")
		gone(t, []string{dir, dir + ".purge"})
		d.existing("b").sh("rm -r *")
		d.usher("history", "undo", "b")
		equal(t, d.existing("b").sh(look), want)
	})
}

func TestOnBtrfsAWorkspaceThatIsNoSubvolumeKeepsItsHistory(t *testing.T) {
	onBtrfs(t, func(t *testing.T) {
		d := newDaemon(t)
		dir := filepath.Join(d.Home, "seats", must(d.seat("a").Info(t.Context())).ID)
		d.usher("stop")
		check(t, exec.Command("sh", "-c", `cd "$0" && cp -a workspace plain && rmdir workspace && mv plain workspace`, dir).Run())
		d.start()
		s := d.existing("a")
		s.sh("echo one > f")
		s.sh("echo two > f")
		d.usher("history", "undo", "a")
		equal(t, s.sh("cat f"), "one\n")
		lacks(t, d.usher("history", "status", "a"), "Btrfs")
		gone(t, []string{dir + "/snapshots"})
	})
}

func TestOnBtrfsKillsLoseNoCall(t *testing.T) {
	onBtrfs(t, func(t *testing.T) { killAtRandom(t, 20) })
}
