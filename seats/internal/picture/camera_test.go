package picture

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"testing"

	"pgregory.net/rapid"

	"usher/internal/geom"
)

// restless is a screen that may change just before and after it is painted.
type restless struct {
	*image.RGBA
	camera  Camera
	fidget  func()
	painted int
	// moments has the PNG of each state since the picture was asked for.
	moments [][]byte
}

func (s *restless) Size() image.Point { return s.Rect.Size() }

func (s *restless) Paint(picture *image.RGBA, parts []image.Rectangle) {
	s.fidget()
	for _, r := range parts {
		draw.Draw(picture, r, s.RGBA, r.Min, draw.Src)
		s.painted += geom.Area(r)
	}
	s.fidget()
}

func (s *restless) commit(shade uint8, parts ...image.Rectangle) {
	for _, r := range parts {
		draw.Draw(s.RGBA, r, image.NewUniform(color.Gray{shade}), image.Point{}, draw.Src)
	}
	s.camera.Note(parts)
	s.moments = append(s.moments, PNG(s.RGBA))
}

func (s *restless) resize(width, height int) {
	s.RGBA = image.NewRGBA(image.Rect(0, 0, width, height))
	s.commit(0, s.Rect)
}

func TestAPictureIsOfOneMomentHoweverTheScreenChanges(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := &restless{}
		spot := func() image.Rectangle {
			return geom.XYWH(0, rapid.IntRange(-5, 150).Draw(t, "y"), 3, rapid.IntRange(1, 40).Draw(t, "height"))
		}
		s.fidget = func() {
			switch rapid.IntRange(0, 9).Draw(t, "what") {
			case 1, 2, 3:
				s.commit(rapid.Uint8().Draw(t, "shade"), spot(), spot())
			case 9:
				s.resize(rapid.IntRange(4, 5).Draw(t, "width"), rapid.IntRange(127, 129).Draw(t, "rows"))
			}
		}
		s.resize(4, 128)
		for range 5 {
			s.fidget()
			s.moments = s.moments[len(s.moments)-1:]
			file, _ := s.camera.PNG(s)
			var seen bool
			for _, moment := range s.moments {
				seen = seen || bytes.Equal(moment, file)
			}
			if !seen {
				t.Fatal("the screen never looked like that")
			}
		}
	})
}

func TestOnlyTheStripsThatChangedArePaintedAgain(t *testing.T) {
	s := &restless{fidget: func() {}}
	s.resize(100, 800)
	s.camera.PNG(s)
	s.painted = 0
	s.commit(200, geom.XYWH(5, 64, 10, 32))
	s.camera.PNG(s)
	if file, _ := s.camera.PNG(s); s.painted != 100*stripRows || !bytes.Equal(file, PNG(s.RGBA)) {
		t.Errorf("%d pixels were painted, or the wrong ones", s.painted)
	}
}
