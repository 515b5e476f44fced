package seats

import (
	"cmp"
	"context"
	"fmt"
	"image"

	"usher/internal/suggest"
	"usher/protocols"
	"usher/seats/internal/picture"
)

// encoding is how a screenshot is to be encoded.
type encoding struct {
	format string
	scale  float64
}

var plainPNG = encoding{"png", 1}

func checkEncoding(format string, scale float64) (encoding, error) {
	e := encoding{cmp.Or(format, "png"), cmp.Or(scale, 1)}
	if e.format != "png" && e.format != "jpeg" {
		return e, badRequest("%s", suggest.Unknown(`value of "format"`, format, []string{"png", "jpeg"}))
	}
	if !(e.scale > 0 && e.scale <= 1) {
		return e, badRequest(`"scale" is a fraction of the screen's size, over 0 and up to 1, not %g`, scale)
	}
	return e, nil
}

// Screenshot is See for an image and nothing else: it reads no tree, and takes
// none of the news that the agent's next reply is to bring.
func (s *Seat) Screenshot(ctx context.Context, c Caller, r protocols.SeeRequest) (*protocols.Image, error) {
	r.Image, r.Tree = true, new(false)
	l, err := s.checkLook(r)
	if err != nil {
		return nil, err
	}
	k := call[protocols.SeeReply]{tool: "see", access: reads, args: r, wordless: true}
	k.do = func(ctx context.Context) (protocols.SeeReply, error) {
		defer s.desktop.Wake(ctx)()
		return protocols.SeeReply{Image: s.screenshot(l.region, l.encoding, nil)}, nil
	}
	c.Call = "" // a stored reply has no image to give again
	reply, err := k.through(ctx, s, c)
	return reply.Image, err
}

func (s *Seat) screenshot(region image.Rectangle, e encoding, marks []picture.Mark) *protocols.Image {
	shot := &protocols.Image{MIME: "image/" + e.format, Origin: [2]int{region.Min.X, region.Min.Y}, Scale: e.scale}
	var size image.Point
	// The PNG that the desktop keeps has nothing blacked out.
	open := s.vault.Striker() == nil
	if open && e == plainPNG && len(marks) == 0 && region == (image.Rectangle{Max: s.desktop.Size()}) {
		shot.Data, size = s.desktop.PNG()
	} else {
		if open { // to find secrets is to wait for applications, which must keep no other seat waiting
			defer s.desktop.PictureTurn()()
		}
		pixels := s.desktop.Screenshots(region)[0]
		if picture.DrawMarks(pixels, marks); e.scale != 1 {
			pixels = picture.Scale(pixels, e.scale)
		}
		encode := picture.PNG
		if e.format == "jpeg" {
			encode = picture.JPEG
		}
		shot.Data, size = encode(pixels), pixels.Rect.Size()
	}
	shot.Width, shot.Height = size.X, size.Y
	return shot
}

// imageNote says how a point in an image of a region becomes one on the screen.
func imageNote(shot *protocols.Image, region, screen image.Rectangle) string {
	if shot == nil || (region == screen && shot.Scale == 1) {
		return ""
	}
	note := fmt.Sprintf("\nThe image is the %dx%d pixels from %d,%d of the screen", region.Dx(), region.Dy(), region.Min.X, region.Min.Y)
	if shot.Scale == 1 {
		return note + "; add that to a point in it."
	}
	return note + fmt.Sprintf(", shrunk to %dx%d; divide a point in it by %g, and add that corner.", shot.Width, shot.Height, shot.Scale)
}
