package pixels

import (
	"image"
	"image/color"
	"math/bits"

	"usher/internal/geom"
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
		dst := out.Pix[out.PixOffset(r.Min.X, y):]
		for src := m.row(y, r.Min.X, r.Max.X); len(src) > 0; dst, src = dst[BytesPerPixel:], src[BytesPerPixel:] {
			dst[0], dst[1], dst[2], dst[3] = src[2], src[1], src[0], src[3]
		}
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
	blend(at(left), l.Image.row(y, left, from))
	convert(at(from), l.Image.row(y, from, to))
	blend(at(to), l.Image.row(y, to, right))
}

func fill(row []byte) {
	n := copy(row, []byte{Background.R, Background.G, Background.B, Background.A})
	for n < len(row) {
		n += copy(row[n:], row[:n])
	}
}

// convert copies opaque pixels, swapping red and blue, eight at a time.
func convert(dst, src []byte) {
	for len(src) >= 32 && len(dst) >= 32 {
		le.PutUint64(dst, swap(le.Uint64(src)))
		le.PutUint64(dst[8:], swap(le.Uint64(src[8:])))
		le.PutUint64(dst[16:], swap(le.Uint64(src[16:])))
		le.PutUint64(dst[24:], swap(le.Uint64(src[24:])))
		dst, src = dst[32:], src[32:]
	}
	blend(dst, src)
}

// swap exchanges red and blue in two opaque pixels.
func swap(two uint64) uint64 {
	return bits.RotateLeft64(bits.ReverseBytes64(two), 24) | twoAlpha
}

// blend puts pixels over opaque ones, swapping red and blue.
func blend(dst, src []byte) {
	for ; len(src) >= 4 && len(dst) >= 4; dst, src = dst[4:], src[4:] {
		if le.Uint32(src) == 0 {
			continue
		}
		rest := 0xff - uint32(src[3])
		over := func(top, below byte) byte { return byte(min(uint32(top)+(uint32(below)*rest+127)/0xff, 0xff)) }
		dst[0], dst[1], dst[2], dst[3] = over(src[2], dst[0]), over(src[1], dst[1]), over(src[0], dst[2]), 0xff
	}
}
