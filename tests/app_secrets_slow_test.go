//go:build slow

package tests_test

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"os"
	"testing"

	"usher/client"
	"usher/protocols"
)

// isBlack checks that a picture, whose corner is at origin, shows nothing of a box.
func isBlack(t *testing.T, data []byte, origin image.Point, box protocols.Box) {
	t.Helper()
	picture := must(png.Decode(bytes.NewReader(data)))
	for i := range box[2] * box[3] {
		at := image.Pt(box[0]+i%box[2], box[1]+i/box[2]).Sub(origin)
		if color.GrayModel.Convert(picture.At(at.X, at.Y)) != (color.Gray{}) {
			t.Fatalf("the pixel %v of %v shows", at, box)
		}
	}
}

func TestASecretGoesOnlyIntoAPasswordFieldOfAToolkit(t *testing.T) {
	test := func(t *testing.T, s seat) {
		s.addSecret("bank", bankPassword)
		s.addSecret("pin", "kw97vj")
		fields := s.see(protocols.SeeRequest{Find: "textbox"}).Nodes
		user, password, pin := fields[0].Ref, fields[1].Ref, fields[2].Ref
		_, message := s.refused(protocols.Denied, typeSecret(user, "bank"))
		contains(t, message, "only into a password field", user)
		s.act(typeText(user, "ana"))
		s.refused(protocols.Denied, typeSecret("", "bank"))
		s.act(typeText(password, "wrong"), typeSecret(pin, "pin"))
		s.daemon.usher("act", "a", "type", "--secret", "bank", "--on", password, "--replace")
		s.act(click("button:Reveal"), click("button:Log in"))
		s.refused(protocols.Denied, typeSecret("", "bank"))
		shot := s.see(protocols.SeeRequest{Image: true}).Image.Data
		isBlack(t, shot, image.Point{}, s.node(password).Box)
		isBlack(t, shot, image.Point{}, s.node(pin).Box)
		isBlack(t, must(s.Screenshot(t.Context())), image.Point{}, s.node(password).Box)
		contains(t, string(must(os.ReadFile(s.stored("workspace/events")))), "login ana "+bankPassword+" kw97vj\n")
		s.happened("clicked Reveal", "clicked Log in", "login ana [secret:bank] [secret:pin]")
		lacks(t, s.replies.String()+s.records(), "Tr0ub4d", "marmalade", "kw97vj")
	}
	withPanel(t, test)
	withQtPanel(t, test)
}

func TestARevealedPasswordAndACodeInBoxesAreInNoOutlineOrPicture(t *testing.T) {
	for _, browser := range []string{"chromium", "firefox-esr"} {
		t.Run(browser, func(t *testing.T) {
			s := bankSeat(t)
			s.act(open(browser, siteURL), waitFor("textbox:User"), click("textbox:Password"))
			s.refused(protocols.Denied, key("ctrl+l"), typeSecret("", "bank"))
			s.act(key("Escape"), typeSecret("textbox:Password", "bank"))
			field := s.node("textbox:Password").Box

			run := must(s.daemon.StartRun(t.Context(), protocols.RunRequest{Seat: "a", Task: "Show it", Model: "none"}))
			shown := must(s.Call(t.Context(), client.Call{Tool: "act", Run: run.ID, ID: "show", Args: []byte(`{"steps": [{"do": "click", "on": "button:Show"}], "image": true}`)}))
			isBlack(t, shown.Image.Data, image.Point{}, field)
			frames := 0
			for frame, err := range s.daemon.Frames(t.Context(), run.ID) {
				check(t, err)
				isBlack(t, frame.Patches[0].PNG, image.Pt(frame.Patches[0].Box[0], frame.Patches[0].Box[1]), field)
				frames++
			}
			equal(t, frames, 1)

			s.act(click("button:Next"), waitFor("textbox:Digit 1"), typeSecret("textbox:Digit 1", "bank-code"))
			boxes := s.see(protocols.SeeRequest{Find: "textbox:Digit", Image: true})
			equal(t, len(boxes.Nodes), 8)
			for _, box := range boxes.Nodes {
				equal(t, box.Value, "[secret:bank-code]")
				isBlack(t, boxes.Image.Data, image.Point{}, box.Box)
			}
			s.act(click("button:Verify"), waitFor("heading:Welcome"))
			last := s.see(protocols.SeeRequest{Find: "text:You gave", Image: true})
			isBlack(t, last.Image.Data, image.Point{}, last.Nodes[0].Box)
			lacks(t, s.replies.String()+s.records(), "Tr0ub4d", "marmalade", string(must(os.ReadFile(s.stored("home/accepted")))))
		})
	}
}

func TestATerminalTakesNoSecretAndOCRReadsNone(t *testing.T) {
	s := newSeat(t)
	s.addSecret("bank", "marmalade sandwich")
	s.act(open("foot", "-f", "monospace:size=20", "sh", "-c", "echo Lunch is marmalade sandwich today; echo or marmalade; echo sandwich again; read -r line"), waitFor(":Lunch"))
	s.refused(protocols.Denied, typeSecret("", "bank"))
	read := s.see(protocols.SeeRequest{Find: "text"}).Text
	contains(t, read, "[secret:bank] today", "[secret:bank] again")
	lacks(t, read, "marmalade", "sandwich")
	_, err := s.See(t.Context(), protocols.SeeRequest{Find: ":marmal"})
	hasCode(t, err, protocols.NotFound)
}

func TestASecretIsNotTypedOnceAPageHasMovedTheFocus(t *testing.T) {
	s := bankSeat(t)
	s.sh(`echo '<input aria-label=Note id=note><input aria-label=Shy type=password onfocus="note.focus()">
		<input aria-label=Late type=password onkeyup="note.focus()">' > shy.html`)
	s.act(open("chromium", "file:///workspace/shy.html"), waitFor("textbox:Shy"))
	s.refused(protocols.Denied, typeSecret("textbox:Shy", "bank"))
	s.refused(protocols.Denied, typeSecret("textbox:Late", "bank")) // at the keys that go to the field's end
	equal(t, s.node("textbox:Note").Value, "")
}
