//go:build slow

package tests_test

import (
	"testing"

	"usher/protocols"
)

func TestAReadOnlyFieldOfAPageTakesAClickAndNoText(t *testing.T) {
	withBrowsers(t, "widgets.html", func(t *testing.T, s seat) {
		contains(t, s.see(protocols.SeeRequest{}).Text, `textbox "Day" [readonly]`, `textbox "Off" [disabled]`)
		s.act(click("textbox:Day"))
		s.posted("picker")
		_, why := s.refused(protocols.Disabled, typeText("textbox:Day", "1"))
		contains(t, why, "read-only")
		s.refused(protocols.Disabled, click("textbox:Off"))
	})
}

func TestAnIconWithNoNameGoesByItsIDAndClasses(t *testing.T) {
	withBrowsers(t, "widgets.html", func(t *testing.T, s seat) {
		contains(t, s.see(protocols.SeeRequest{}).Text, `".icon.trash" [clickable]`, `button "#send.icon"`, `button "Keep"`)
		for _, icon := range []string{"star", "trash", "send"} {
			s.act(click(icon))
			s.posted(icon)
		}
	})
}

func TestAnItemThatIsDraggedToAnotherTakesItsPlace(t *testing.T) {
	withBrowsers(t, "widgets.html", func(_ *testing.T, s seat) {
		s.act(protocols.Step{Do: "drag", On: "listitem:First", To: "listitem:Second"})
		s.posted("Second First Third")
		s.act(protocols.Step{Do: "drag", On: "listitem:Third", To: "listitem:Second"})
		s.posted("Third Second First")
	})
}

func TestAListThatIsPartlyInViewIsFoundWhole(t *testing.T) {
	withBrowsers(t, "widgets.html", func(t *testing.T, s seat) {
		contains(t, s.find("list"), "First", "Far one", "Far two")
	})
}

func TestTextThatAScrolledBoxCutsOffIsHitWhereItShows(t *testing.T) {
	withBrowsers(t, "edges.html", func(_ *testing.T, s seat) {
		for _, word := range []string{"Low", "High", "Wide"} {
			s.act(click("text:" + word))
			s.posted(word)
		}
		s.act(protocols.Step{Do: "scroll", On: "text:Low", DY: 1})
		s.posted("wheel low")
	})
}

func TestAnItemThatFlickersUnderThePointerTakesItsClick(t *testing.T) {
	withBrowsers(t, "edges.html", func(_ *testing.T, s seat) {
		for range 8 { // a click on its middle hits it half of the time
			s.act(protocols.Step{Do: "move", On: "5,300"}, click("listitem:Shy"))
			s.posted("Shy")
		}
	})
}

func TestAnIconThatThePointerSendsAwayForAMomentTakesItsClick(t *testing.T) {
	withBrowsers(t, "edges.html", func(_ *testing.T, s seat) {
		s.act(click("button:Swap"))
		s.posted("Swap")
	})
}

func TestTheReplyToEachTurnOfTheWheelHasWhatABoxShowsThen(t *testing.T) {
	withBrowsers(t, "edges.html", func(t *testing.T, s seat) {
		contains(t, s.act(protocols.Step{Do: "scroll", On: "text:Top", DY: 20}).Text, "End")
		for range 3 { // each scrolls the box twice: by request, and at once by the wheel
			contains(t, s.act(protocols.Step{Do: "scroll", On: "text:Top", DY: 1}).Text, "Middle")
			s.act(protocols.Step{Do: "scroll", On: "text:End"})
		}
	})
}
