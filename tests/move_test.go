package tests_test

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"usher/client"
	"usher/protocols"
)

// seatFolders lists what a daemon has on disk, whether it is a seat or not.
func (d *daemon) seatFolders() []string {
	return must(filepath.Glob(filepath.Join(d.dir, "state", "seats", "*")))
}

func TestAMovedSeatProposesOnlyToAFolderThatAPersonNames(t *testing.T) {
	t.Parallel()
	d := newDaemon(t)
	d.writeTask("project/a.txt", "old\n")
	d.usher("seat", "new", "a", "--work", "project")
	d.existing("a").sh("echo new > a.txt")
	d.usher("seat", "export", "a", "-o", "a.tgz")
	contains(t, d.usher("seat", "import", "a.tgz", "b", "--json"), `"left_behind":{"work":"`+d.dir)
	contains(t, d.failsWith(1, "seat", "sync", "b"), "--work")
	d.usher("seat", "sync", "b", "--work", "project")
	d.usher("history", "apply", "b")
	equal(t, string(must(os.ReadFile(filepath.Join(d.dir, "project/a.txt")))), "new\n")
}

func TestAnImportThatFailsLeavesNothing(t *testing.T) {
	t.Parallel()
	d := newDaemon(t)
	d.usher("seat", "new", "a", "--env", "COLOUR=red", "--size", "800x600")
	d.existing("a").sh("head -c 4M /dev/urandom > noise")
	d.usher("memory", "add", "a", "a note")
	whole, before := []byte(d.usher("seat", "export", "a")), d.seatFolders()
	changed := slices.Clone(whole)
	changed[len(changed)/4] ^= 1 // in the file's bytes, where only the checksum at the end can tell
	for want, archive := range map[string][]byte{"cut short": whole[:len(whole)-1], "damaged": changed, "not a seat's archive": whole[1:]} {
		d.writeTask("bad", string(archive))
		contains(t, d.failsWith(1, "seat", "import", "bad", "b"), want)
	}
	d.writeTask("good", string(whole))
	contains(t, d.failsWith(1, "seat", "import", "good"), `there is a seat "a" already`)
	equal(t, strings.Join(d.seatFolders(), " "), strings.Join(before, " "))

	// Half way, nobody sees it, and a daemon that dies leaves it to the next to delete.
	reader, writer := io.Pipe()
	ended := make(chan error)
	go func() {
		_, err := d.Import(t.Context(), reader, client.ImportOptions{Settings: protocols.SeatRequest{Name: "b"}})
		ended <- err
	}()
	must(writer.Write(whole[:len(whole)-100])) // which is more than the socket holds
	equal(t, len(d.seatFolders()), 2)
	equal(t, len(must(d.Client.Seats(t.Context()))), 1)
	d.crash()
	check(t, writer.Close())
	if <-ended == nil {
		t.Fatal("the import succeeded")
	}
	d.writeTask(".config/usher/config.toml", "[serve]\nmax_import = '1M'\n")
	d.start()
	contains(t, d.failsWith(1, "seat", "import", "good", "b"), "unpacks to over 1.0 MiB", "max_import")
	equal(t, strings.Join(d.seatFolders(), " "), strings.Join(before, " "))

	d.usher("stop")
	d.writeTask(".config/usher/config.toml", "")
	d.start()
	var done protocols.Imported
	check(t, json.Unmarshal([]byte(d.usher("seat", "import", "good", "b", "--no-settings", "--forward", "3999", "--json")), &done))
	equal(t, done.Notes, 1)
	equal(t, done.Seat.Size, [2]int{1280, 800})
	equal(t, done.Seat.Forward[0], 3999)
	equal(t, d.existing("b").sh("echo $COLOUR; stat -c %s noise"), "\n4194304\n")

	// An export that nobody reads does not keep its seat.
	stalled := must(d.Seat("a").Export(t.Context()))
	defer stalled.Close()
	d.usher("seat", "rm", "a")
	contains(t, d.failsWith(1, "seat", "import", "good"), "an earlier seat a left its files")
}
