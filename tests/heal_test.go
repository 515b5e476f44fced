package tests_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"usher/client"
	"usher/protocols"
)

// end sends a signal to the seat's process whose command starts so, and returns what the
// replies say of it, which is never said twice.
func (s seat) end(signal, command string) (news string) {
	s.t.Helper()
	line := fmt.Sprintf(`until pid=$(pgrep -of '^%s'); do sleep 0.02; done; kill -%s $pid; while [ -e /proc/$pid ]; do sleep 0.02; done`, command, signal)
	for range 500 {
		reply := must(s.Sh(s.t.Context(), protocols.ShRequest{Command: line}))
		if line = "sleep 0.02"; reply.Repaired != "" {
			contains(s.t, reply.Text, reply.Repaired)
			lacks(s.t, s.see(protocols.SeeRequest{}).Text, reply.Repaired)
			return reply.Repaired
		}
	}
	s.t.Fatalf("no reply tells of the end of %s", command)
	return ""
}

func TestABusThatDiesIsRestartedAndTheReplySaysWhatWasLost(t *testing.T) {
	t.Parallel()
	s := newSeat(t)
	s.act(open("mousepad"), open("featherpad"), waitFor("menuitem:Options"))
	contains(t, s.end("KILL", "dbus-daemon"), "bus died, and was restarted", "do not reconnect")
	s.x11Gone("window:Mousepad") // GLib quits with the bus
	outline := s.see(protocols.SeeRequest{})
	equal(t, len(outline.Windows), 1) // and Qt stays
	contains(t, outline.Text, "no accessibility tree")
	lacks(t, outline.Text, "menuitem")

	s.act(x11Window("", "close"), open("featherpad"), waitFor("menuitem:Options"))
	s.act(open("mousepad"), waitFor("menuitem:Document"))
	run := must(s.daemon.StartRun(t.Context(), protocols.RunRequest{Seat: "a"}))
	told := must(s.Call(t.Context(), client.Call{Tool: "see", Args: []byte("{}"), Run: run.ID}))
	contains(t, string(told.JSON), "bus died") // though calls outside the run were told first
}

func TestABridgeThatDiesIsRestartedWithNothingLost(t *testing.T) {
	t.Parallel()
	s := newSeat(t)
	s.act(open("mousepad"), typeText("textbox", "kept"))
	text := s.node("textbox").Ref
	contains(t, s.end("KILL", "usher-bridge"), "bridge died or hung, and was restarted")
	equal(t, s.node("textbox:kept").Ref, text)

	// With no window, nothing reads a tree, and the next program must still find the bridge.
	s.sh("kill -KILL $(pgrep -x mousepad)")
	s.x11Gone("window")
	s.end("KILL", "usher-bridge")
	s.sh("until pgrep -f '^usher-bridge'; do sleep 0.02; done")
	contains(t, s.act(open("featherpad")).Text, `menuitem "File"`)
}

func TestAnXServerThatDiesIsRestartedAndTheReplySaysItsWindowsAreLost(t *testing.T) {
	t.Parallel()
	s := newSeat(t)
	for _, death := range [][2]string{{"KILL", "Xwayland"}, {"TERM", "Xwayland"}, {"KILL", "usher-xwm"}} {
		equal(t, len(s.act(xterm("lost")).Windows), 1)
		contains(t, s.end(death[0], death[1]), "Xwayland died", "X11 windows are lost")
		s.x11Gone("window")
	}
	s.act(xterm("new"), typeText("", "typed\n"))
	equal(t, s.x11File("new"), "typed\n")
}

func TestWhatKeepsDyingIsLeftDeadUntilAReset(t *testing.T) {
	t.Parallel()
	s := newSeat(t)
	for _, part := range []struct{ command, starter string }{{"usher-bridge", "mousepad"}, {"dbus-daemon", "true"}, {"usher-xwm", "xterm"}} {
		restarts := 0
		for ; ; restarts++ {
			if restarts == 0 || part.starter == "xterm" {
				s.sh(part.starter + " >/dev/null 2>&1 &")
			}
			if strings.Contains(s.end("KILL", part.command), "keeps dying") {
				break
			}
		}
		if restarts < 5 || restarts > 7 { // a slow machine earns another
			t.Errorf("%s was restarted %d times", part.command, restarts)
		}
	}
	equal(t, s.sh("xterm 2>/dev/null; pgrep -cf '^(usher-bridge|dbus-daemon|usher-xwm)' || true"), "0\n")

	s.daemon.usher("seat", "reset", "a")
	reply := s.act(xterm("x"), open("mousepad"), waitFor("menuitem:File"))
	equal(t, len(reply.Windows), 2)
	equal(t, reply.Repaired, "")
}

func TestAResetGivesANewHomeAndProcessesAndKeepsTheWorkspace(t *testing.T) {
	t.Parallel()
	s := newSeat(t)
	outside := filepath.Join(s.daemon.dir, "outside")
	check(t, os.WriteFile(outside, []byte("stays"), 0o400))
	s.sh(`echo kept > note; touch /tmp/gone; mkdir -p ~/.cache/locked/in; chmod 0 ~/.cache/locked; ln -s /workspace ~/work
		ln -s ` + s.daemon.dir + ` ~/out; ln -s ../workspace ~/beside; setsid sleep 1000 >/dev/null 2>&1 &`)
	s.act(open("mousepad"), protocols.Step{Do: "clipboard", Text: new("copied")})
	interrupted := make(chan error)
	go func() {
		_, err := s.Sh(t.Context(), protocols.ShRequest{Command: "chmod 500 ~; touch started; sleep 1000", TimeoutS: 1000})
		interrupted <- err
	}()
	for !strings.Contains(s.daemon.usher("ledger", "tail", "--json"), "touch started") {
		s.see(protocols.SeeRequest{})
	}

	contains(t, s.daemon.usher("seat", "reset", "a", "--json"), `"running":false,"windows":0`)
	contains(t, hasCode(t, <-interrupted, protocols.Interrupted), "reset the seat")
	reply := must(s.Sh(t.Context(), protocols.ShRequest{Command: "ls -A ~ | cat; ls /tmp; pgrep 'sleep|mousepad'; cat note; touch ~/new"}))
	equal(t, reply.Stdout+reply.Stderr, "kept\n")
	contains(t, reply.Text, protocols.PersonMark+" reset the seat")
	equal(t, string(must(os.ReadFile(outside))), "stays")
	equal(t, *s.act(protocols.Step{Do: "clipboard"}).Clipboard, "")
	contains(t, s.daemon.usher("ledger", "tail", "--json"), `"event":"reset"`)
	contains(t, s.daemon.usher("history", "log", "a"), "note")

	s.daemon.usher("seat", "pause", "a")
	contains(t, s.daemon.usher("seat", "reset", "a", "--json"), `"paused":true`)
	s.daemon.usher("seat", "resume", "a")
	contains(t, s.act(open("mousepad")).Text, `menuitem "File"`)
}
