package pixels

import (
	"image"
	"image/color"

	"usher/internal/geom"
	"usher/internal/vector"
)

// Background shows where no window does.
var Background = color.RGBA{R: 0x30, G: 0x36, B: 0x40, A: 0xff}

// Placed is an image and where its corner lies.
type Placed struct {
	Image *Image
	At    geom.Point
}

// Compose returns what the layers, bottom first, show within r.
func Compose(r geom.Rect, layers []Placed) *image.RGBA {
	out := image.NewRGBA(r)
	Paint(out, r, layers)
	return out
}

// Paint is Compose into a part of out.
func Paint(out *image.RGBA, r geom.Rect, layers []Placed) {
	for y := r.Min.Y; y < r.Max.Y; y++ {
		row := out.Pix[out.PixOffset(r.Min.X, y):][:r.Dx()*BytesPerPixel]
		line := geom.XYWH(r.Min.X, y, r.Dx(), 1)
		lowest := len(layers) - 1
		for lowest >= 0 && !layers[lowest].covers(line) {
			lowest--
		}
		if lowest < 0 {
			fill(row)
		}
		for _, l := range layers[max(lowest, 0):] {
			l.draw(row, line)
		}
	}
}

// Copy returns the part of m within r, with its alpha.
func (m *Image) Copy(r geom.Rect) *image.RGBA {
	out := image.NewRGBA(r.Intersect(m.Bounds()))
	r = out.Rect
	for y := r.Min.Y; y < r.Max.Y; y++ {
		vector.Swap(out.Pix[out.PixOffset(r.Min.X, y):], m.row(y, r.Min.X, r.Max.X))
	}
	return out
}

func (l Placed) covers(line geom.Rect) bool {
	line = line.Sub(l.At)
	if !line.In(l.Image.Bounds()) {
		return false
	}
	from, to := l.Image.opaqueRun(line.Min.Y)
	return from <= line.Min.X && line.Max.X <= to
}

// draw puts l over row, which holds line of the screen.
func (l Placed) draw(row []byte, line geom.Rect) {
	line = line.Sub(l.At)
	part := line.Intersect(l.Image.Bounds())
	if part.Empty() {
		return
	}
	y, left, right := part.Min.Y, part.Min.X, part.Max.X
	from, to := l.Image.opaqueRun(y)
	from, to = min(max(from, left), right), min(max(to, left), right)
	at := func(x int) []byte { return row[(x-line.Min.X)*BytesPerPixel:] }
	vector.Blend(at(left), l.Image.row(y, left, from))
	vector.Swap(at(from), l.Image.row(y, from, to))
	vector.Blend(at(to), l.Image.row(y, to, right))
}

func fill(row []byte) {
	n := copy(row, []byte{Background.R, Background.G, Background.B, Background.A})
	for n < len(row) {
		n += copy(row[n:], row[:n])
	}
}
