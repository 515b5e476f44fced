//go:build slow

package tests_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"usher/protocols"
)

// calm waits out the work that a browser does for a while after it has started.
func (s seat) calm() {
	s.t.Helper()
	for range 30 {
		if s.act(click("text:Dead text")).Outcome == protocols.NoEffect {
			return
		}
	}
	s.t.Fatal("a click on plain text never gives no_effect")
}

// truly does a step whose reply must have the words, or else say busy: on a busy
// machine, a browser's own chores can outlast the time that a step waits.
func (s seat) truly(step protocols.Step, words ...string) protocols.ActReply {
	s.t.Helper()
	reply := s.act(step)
	if reply.Outcome == protocols.Busy {
		s.t.Logf("%s %s was busy", step.Do, step.On)
		s.eventually(reply.Text, words)
		return reply
	}
	equal(s.t, reply.Outcome, protocols.Changed)
	contains(s.t, reply.Text, words...)
	return reply
}

// eventually looks until the words have been in what was seen.
func (s seat) eventually(seen string, words []string) {
	s.t.Helper()
	for range 100 {
		if !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(seen, word) }) {
			return
		}
		seen += s.act(protocols.Step{Do: "wait", MS: 200}).Text
	}
	contains(s.t, seen, words...)
}

func TestAReplyWaitsForAScriptThatBlocks(t *testing.T) {
	withBrowsers(t, "wait.html", func(_ *testing.T, s seat) {
		s.calm()
		for i := range 50 {
			button := []string{"button:Work", "button:Work unseen"}[i/25] // the second does not change when pressed
			s.gives(protocols.Changed, click(button), fmt.Sprintf("Count %d.", i+1))
		}
		s.gives(protocols.Busy, click("button:Slog"))
		s.act(waitFor(":Slogged"))
	})
}

func TestAReplyHasTheNextPageOrSaysThatItIsLoading(t *testing.T) {
	withBrowsers(t, "wait.html", func(t *testing.T, s seat) {
		s.calm()
		for range 3 {
			s.truly(click("link:At once"), `heading "After 0"`)
			s.truly(click("link:Return"), `button "Work"`)
			s.truly(click("link:Soon"), `heading "After 400"`)
			s.truly(key("alt+Left"), `button "Work"`)
		}
		s.gives(protocols.Busy, click("link:Held"), "is still loading")
		s.sh("touch answer")
		contains(t, s.act(waitFor("window:Held")).Text+s.see(protocols.SeeRequest{}).Text, "[busy]")
		s.sh("touch finish")
		s.act(waitFor("heading:Second half"))
	})
}

func TestABrowserOpensWithNothingToDismiss(t *testing.T) {
	for _, browser := range []string{"chromium", "firefox-esr"} {
		t.Run(browser, func(t *testing.T) {
			reply := newSeat(t).truly(open(browser), `tab "New Tab"`)
			equal(t, len(reply.Windows), 1)
			lacks(t, reply.Text, "dialog", "alert", "[busy]")
		})
	}
}

// Electron and Google Chrome start that way.
func TestChromiumWorksWithoutTheFlagsOfItsLauncher(t *testing.T) {
	s := siteSeat(t)
	lacks(t, s.act(open("/usr/lib/chromium/chromium", siteURL+"targets.html"), waitFor("button:plain 1")).Text, "alert")
	s.act(typeText("textbox:Editor", "héllo 日本語 🎂"), click("button:far 2"))
	s.posted("héllo 日本語 🎂", "far 2")
}

func TestAReplyNamesEachFinishedDownload(t *testing.T) {
	withBrowsers(t, "wait.html", func(t *testing.T, s seat) {
		s.calm()
		saved := s.truly(click("link:Report"), `Downloaded "/workspace/Downloads/report.pdf"`)
		lacks(t, saved.Text, "dialog")
		equal(t, s.sh("head -c 5 Downloads/report.pdf"), "%PDF-")

		lacks(t, s.gives(protocols.Busy, click("link:Archive"), "1 download under way").Text, "Downloaded")
		s.sh("touch finish")
		s.until(`[ "$(cat Downloads/archive.bin | wc -c)" = 200000 ] && [ $(ls Downloads | wc -l) = 2 ]`)
		contains(t, s.see(protocols.SeeRequest{}).Text, `Downloaded "/workspace/Downloads/archive.bin" (200000 bytes)`)
		lacks(t, s.see(protocols.SeeRequest{}).Text, "Downloaded")
	})
}

func TestSmallTargetsInAPageAreHitByTheirBoxes(t *testing.T) {
	withBrowsers(t, "targets.html", func(t *testing.T, s seat) {
		hit := func(name string) {
			t.Helper()
			s.act(protocols.Step{Do: "scroll", On: "button:" + name})
			box := s.node("button:" + name).Box
			if width := box[2]; width != 8 && width != 9 { // a box takes in the pixels that it half covers
				t.Fatalf("%s has the box %v", name, box)
			}
			s.act(click(centreOf(box)))
			s.posted(name)
		}
		s.act(place("", protocols.Box{90, 70, 900, 650})) // it has a shadow now
		hit("plain 2")
		s.act(click("button:Dialog"))
		hit("dialog 2")
		s.act(click("button:Done"), click("button:Popover"))
		hit("popover 2")
		s.act(key("Escape"))
		hit("inner 2")
		hit("far 2")
		hit("plain 1")
	})
}

func TestAClickInAPageReachesItsTargetOrIsRefused(t *testing.T) {
	withBrowsers(t, "targets.html", func(t *testing.T, s seat) {
		s.act(place("", protocols.Box{90, 70, 900, 650}), click("button:Veil"))
		_, message := s.refused(protocols.Covered, click("button:plain 3"))
		contains(t, message, "Please wait")
		for _, c := range [][2]string{
			{"text:Please wait", "veil"}, {"link:a link on", "wrapped"}, {"text:these", "span"},
			{"button:Framed", "framed"}, {"button:Clipped", "clipped"}, {"button:far 3", "far 3"},
		} {
			lacks(t, s.act(click(c[0])).Text, "accessibility action")
			s.posted(c[1])
		}
	})
}

func TestABrowsersDialogsMenusAndTooltipsAreRead(t *testing.T) {
	withBrowsers(t, "targets.html", func(t *testing.T, s seat) {
		s.truly(click("button:Confirm"), "Are you sure?")
		s.act(click("button:OK"))
		s.posted("sure true")
		s.act(protocols.Step{Do: "move", On: "text:Hinted"}, waitFor(":A hint for you"))
		s.truly(protocols.Step{Do: "click", On: "text:Hinted", Button: "right"}, `menuitem "Reload"`)
		s.act(click("menuitem:View page source"), waitFor(":doctype"))
		equal(t, len(s.see(protocols.SeeRequest{}).Windows), 1)
	})
}

func TestTextOfAnyScriptArrivesInAPage(t *testing.T) {
	withBrowsers(t, "order.html", func(t *testing.T, s seat) {
		text := hardText()
		s.act(typeText("textbox:Note", text))
		sameText(t, s.node("textbox:Note").Value, text)
		s.act(click("button:Send"), waitFor("heading:Thank you"))
		sameText(t, s.sh(`sed -z 's/.*\nnote=//; s/\nphoto=\n$//; s/\r//g' posted`), text)
	})
}

func TestALargePageIsReadByWhatIsInView(t *testing.T) {
	withBrowsers(t, "large", func(t *testing.T, s seat) {
		s.act(waitFor("button:Accept"))
		outline := s.see(protocols.SeeRequest{}).Text
		contains(t, outline, `button "Pick 0"`, "more out of view")
		if len(outline) >= 6000 {
			t.Fatalf("the outline has %d bytes:\n%s", len(outline), outline)
		}
		contains(t, s.see(protocols.SeeRequest{Find: "Row 3210"}).Text, `"Row 3210"`)
		s.act(click("button:Pick 4321"), click("button:Accept"), click("button:Pick 17"))
		s.posted("picked 4321", "picked cookies", "picked 17")
	})
}

func TestAPagesNotificationReachesTheSeat(t *testing.T) {
	withBrowsers(t, "notify.html", func(t *testing.T, s seat) {
		s.act(click("button:Go"), waitFor("button:Allow"), click("button:Allow"))
		var listed string
		for try := 0; try < 200 && !strings.Contains(listed, "Parcel"); try++ {
			s.sh("sleep 0.05")
			listed = s.see(protocols.SeeRequest{What: "notifications"}).Text
		}
		contains(t, listed, `"Parcel"`, "At <the> door")
	})
}
