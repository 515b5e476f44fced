package tests_test

import (
	"bytes"
	"image"
	"image/draw"
	_ "image/jpeg"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"usher/protocols"
)

func decoded(t *testing.T, data []byte, format string) *image.RGBA {
	t.Helper()
	m, is, err := image.Decode(bytes.NewReader(data))
	check(t, err)
	equal(t, is, format)
	pixels := image.NewRGBA(m.Bounds())
	draw.Draw(pixels, pixels.Rect, m, image.Point{}, draw.Src)
	return pixels
}

func TestAScreenshotFromKeptStripsIsTheOneMadeAnew(t *testing.T) {
	t.Parallel()
	s := newSeat(t)
	// A region is composed and encoded from nothing.
	region := protocols.Box{0, 0, 1279, 800}
	for _, step := range []protocols.Step{
		open("mousepad"), typeText("textbox", "one\n\n\ntwo"), click("menuitem:Edit"), key("Escape"),
		{Do: "window", On: "window", Box: &protocols.Box{200, 150, 600, 400}}, key("ctrl+o"), key("Escape"),
	} {
		s.act(step)
		kept := decoded(t, must(s.Screenshot(t.Context())), "png")
		fresh := decoded(t, s.see(protocols.SeeRequest{Image: true, Region: &region}).Image.Data, "png")
		after := decoded(t, must(s.Screenshot(t.Context())), "png")
		for y := range fresh.Rect.Dy() {
			row := func(m *image.RGBA) []byte { return m.Pix[y*m.Stride:][:fresh.Stride] }
			// What moves by itself, as a fading scroll bar does, cannot be compared.
			if bytes.Equal(row(kept), row(after)) && !bytes.Equal(row(kept), row(fresh)) {
				t.Fatalf("after %+v, row %d is stale", step, y)
			}
		}
	}
}

func TestAnImageComesAsJPEGScaledOrBare(t *testing.T) {
	t.Parallel()
	s := newSeat(t)
	d := s.daemon
	reply := s.see(protocols.SeeRequest{Image: true, Format: "jpeg", Scale: 0.5, Region: &protocols.Box{10, 20, 400, 200}})
	contains(t, reply.Text, "400x200 pixels from 10,20 of the screen, shrunk to 200x100; divide a point in it by 0.5")
	equal(t, reply.Image.MIME, "image/jpeg")
	equal(t, decoded(t, reply.Image.Data, "jpeg").Rect.Size(), image.Pt(200, 100))
	acted := must(s.Act(t.Context(), protocols.ActRequest{Steps: []protocols.Step{{Do: "move", On: "5,5"}}, Image: true, Scale: 0.25}))
	equal(t, decoded(t, acted.Image.Data, "png").Rect.Size(), image.Pt(320, 200))

	d.usher("see", "a", "--image", "small.JPG", "--scale", "0.1")
	equal(t, decoded(t, must(os.ReadFile(filepath.Join(d.dir, "small.JPG"))), "jpeg").Rect.Size(), image.Pt(128, 80))

	get := func(query string) []byte {
		return must(exec.Command("curl", "-s", "--noproxy", "*", "--unix-socket", d.Socket, "http://usher/v1/seats/a/image?"+query).Output())
	}
	d.usher("say", "a", "Use the blue one")
	equal(t, decoded(t, get("format=jpeg&region=0,0,64,32&scale=0.5"), "jpeg").Rect.Size(), image.Pt(32, 16))
	contains(t, s.see(protocols.SeeRequest{}).Text, "Use the blue one")
	for query, words := range map[string]string{
		"format=jpg": "jpeg", "scale=2": "up to 1", "scale=half": "such as 0.5", "region=1,2,3": "X,Y,W,H", "region=5000,0,1,1": "no pixel",
	} {
		contains(t, string(get(query)), "bad_request", words)
	}
	d.usher("take", "a")
	contains(t, string(get("")), "seat_held")
}
