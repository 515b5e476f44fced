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
