package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestACopyOutOfASeatSaysWhatItLacks(t *testing.T) {
	u := newUser(t, "state")
	u.run(t, "seat", "new", "a")
	// Root reads any file, but no user can pack a path past the longest.
	u.run(t, "sh", "a", `mkdir fine lossy; echo x > fine/file; (cd fine; mkfifo $'a\x7f' pipe-{1..200})
		cd lossy; echo x > file; mkfifo pipe; for i in {1..17}; do d=deep$(printf %0250d 0); mkdir $d; cd $d; done`)
	for _, test := range []struct {
		source, dest string
		status       int
		words        []string
	}{
		{"a:fine", "out", 0, []string{"Left out pipe-1: it is a pipe", `a\x7f`, "more."}},
		{"a:lossy", "-", 1, []string{"Left out deep000", "too long", "Left out pipe", "lacks 1 file"}},
		{"a:lossy", "part", 1, []string{"Left out deep000", "copied 1 file"}},
	} {
		var stderr bytes.Buffer
		command := u.command("cp", test.source, test.dest)
		command.Stderr = &stderr
		_ = command.Run()
		for _, words := range test.words {
			if status := command.ProcessState.ExitCode(); status != test.status || !strings.Contains(stderr.String(), words) {
				t.Fatalf("%s: status %d, want %d and %q in:\n%s", test.source, status, test.status, words, &stderr)
			}
		}
	}
	for _, path := range []string{"out/file", "part/file"} {
		if _, err := os.Stat(filepath.Join(u.dir, path)); err != nil {
			t.Error(err)
		}
	}
}
