package picture

import (
	"bytes"
	"image"
	"image/color"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"

	"usher/internal/geom"
)

// plainMean enlarges m until the pixels of a smaller size fall on whole ones, and averages those of one.
func plainMean(m *image.RGBA, size, at image.Point) color.RGBA {
	var r, g, b int
	width, height := m.Rect.Dx(), m.Rect.Dy()
	for y := at.Y * height; y < (at.Y+1)*height; y++ {
		for x := at.X * width; x < (at.X+1)*width; x++ {
			c := m.RGBAAt(m.Rect.Min.X+x/size.X, m.Rect.Min.Y+y/size.Y)
			r, g, b = r+int(c.R), g+int(c.G), b+int(c.B)
		}
	}
	mean := func(sum int) uint8 { return uint8(float64(sum)/float64(width*height) + 0.5) }
	return color.RGBA{mean(r), mean(g), mean(b), 0xff}
}

func TestAScaledPixelIsTheMeanOfItsArea(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := image.NewRGBA(geom.XYWH(3, 5, rapid.IntRange(1, 20).Draw(t, "width"), rapid.IntRange(1, 20).Draw(t, "height")))
		_, _ = rand.NewChaCha8([32]byte{rapid.Byte().Draw(t, "seed")}).Read(m.Pix)
		small := Scale(m, float64(rapid.IntRange(1, 100).Draw(t, "percent"))/100)
		for y := range small.Rect.Dy() {
			for x := range small.Rect.Dx() {
				if got, want := small.RGBAAt(x, y), plainMean(m, small.Rect.Size(), image.Pt(x, y)); got != want {
					t.Fatalf("%d,%d of %v is %v, not %v", x, y, small.Rect, got, want)
				}
			}
		}
	})
}

func TestTheLargestWhiteScreenStaysWhite(t *testing.T) {
	const side = 4096
	white := bytes.Repeat([]byte{0xff}, 4*side)
	m := &image.RGBA{Pix: white, Rect: image.Rect(0, 0, side, side)} // with no stride, all rows are this one
	if small := Scale(m, 0.0001); !bytes.Equal(small.Pix, white[:4]) {
		t.Error(small.Pix)
	}
}
