package tests_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
)

// Every seat's init holds on to all that the packages before its own have allocated.
func TestLittleIsSetUpBeforeASeatsHelpersTakeOver(t *testing.T) {
	t.Parallel()
	const limit = 1_000_000
	path, err := binary()
	if err != nil {
		t.Fatal(err)
	}
	usher := exec.Command(path, "--version")
	usher.Env = []string{"GODEBUG=inittrace=1"}
	trace, err := usher.CombinedOutput()
	before, _, found := strings.Cut(string(trace), "init usher/sandbox @")
	if err != nil || !found {
		t.Fatalf("%v: %s", err, trace)
	}
	total := 0
	for line := range strings.Lines(before) {
		var bytes int
		_, cost, _ := strings.Cut(line, "clock, ")
		if _, err := fmt.Sscan(cost, &bytes); err != nil {
			t.Fatalf("%q: %v", line, err)
		}
		total += bytes
	}
	if total > limit {
		t.Errorf("packages allocate %d bytes as they start, over the limit of %d; put the most off, as with lazy.Regexp:\n%s", total, limit, before)
	}
}
