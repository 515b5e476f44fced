//go:build slow

package tests_test

import (
	"regexp"
	"strings"
	"testing"

	"usher/protocols"
)

// besideUnruly opens the panel, and over an empty corner of it an application
// that then starts to misbehave.
func besideUnruly(t *testing.T, kind string) seat {
	t.Helper()
	s := openPanel(t)
	s.provide("unruly.py")
	s.act(open("env", "NO_AT_BRIDGE=1", "/usr/bin/python3", "unruly.py", kind), place("window:Unruly", protocols.Box{1050, 550, 200, 200}))
	lacks(t, s.see(protocols.SeeRequest{}).Text, "no accessibility tree", "does not answer", "cut short")
	s.sh("touch go; while test -e go; do sleep 0.02; done; pgrep -fx usher-bridge > helper")
	return s
}

// unharmed checks that the panel works and reads as ever, through the same helper.
func unharmed(s seat) {
	s.t.Helper()
	s.gives(protocols.Changed, click("button:Rename"), `button "Beta"`)
	s.gives(protocols.Changed, typeText("textbox:User", "ana"), ": ana")
	s.happened("clicked Rename")
	lacks(s.t, s.see(protocols.SeeRequest{Find: "window:Panel"}).Text, "does not answer", "cut short")
	s.sh("pgrep -fx usher-bridge | cmp - helper")
}

func TestAnUnrulyTreeCostsOnlyItsOwnWindowANote(t *testing.T) {
	// Which limit an endless tree meets first depends on the machine's speed.
	const cut, late = `its tree is cyclic or too large, and was cut short`, `does not answer; this may be out of date`
	for kind, note := range map[string]string{
		"cyclic": cut, "deep": cut + "|" + late, "wide": cut + "|" + late, "boundless": late + `|\n.*of 2147483647`,
		"slow": late, "mute": late,
	} {
		t.Run(kind, func(t *testing.T) {
			s := besideUnruly(t, kind)
			outline := s.see(protocols.SeeRequest{}).Text
			if !regexp.MustCompile(`(?m)^- window "Unruly".*(` + note + `)`).MatchString(outline) {
				t.Fatalf("the window does not say %q:\n%s", note, outline)
			}
			unharmed(s)
			s.refused(protocols.NotFound, click("button:Nowhere")) // a search ends too
			s.act(protocols.Step{Do: "window", On: "window:Unruly", State: "close"})
		})
	}
}

func TestAStepWaitsForATreeThatIsBehindItsWindow(t *testing.T) {
	s := besideUnruly(t, "late")
	reply := s.act(click("button:Part 1"))
	equal(t, reply.Done, 1)
	lacks(t, reply.Text, "does not answer")
}

func TestAFloodOfEventsHoldsUpNoOtherWindow(t *testing.T) {
	s := besideUnruly(t, "flooding")
	s.until("test -e flooded")
	unharmed(s)
	s.sh("test $(ps -o rss= -C dbus-daemon) -lt 100000") // kB
}

func TestACrashIsToldOfOnce(t *testing.T) {
	s := besideUnruly(t, "crashing")
	reply := s.act(protocols.Step{Do: "wait", On: "window:Unruly", Gone: true, TimeoutS: 30})
	contains(t, reply.Text, "has crashed (SIGSEGV)")
	unharmed(s)
	equal(t, strings.Count(s.replies.String(), "has crashed"), 1)
}

func TestAStoppedApplicationCostsOnlyItsOwnWindowANote(t *testing.T) {
	s := besideUnruly(t, "cyclic")
	s.sh("kill -STOP $(pgrep -f '^/usr/bin/python3 unruly.py')")
	s.gives(protocols.Hung, click("1150,700"), "does not answer")
	unharmed(s)
}
