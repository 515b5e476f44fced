package encode

import (
	"image"
	"image/color"
)

// The pseudo-encodings of a cursor's shape.
const (
	Cursor          Encoding = -239
	CursorWithAlpha Encoding = -314
)

// AppendCursor appends a shape in one of the two encodings, with its header.
func (e *Encoder) AppendCursor(out []byte, as Encoding, shape *image.RGBA, hotspot image.Point) []byte {
	size := shape.Rect.Size()
	out = Header(out, hotspot, size, as)
	if as == CursorWithAlpha {
		out = be.AppendUint32(out, uint32(Raw))
		for y := range size.Y {
			out = append(out, shape.Pix[y*shape.Stride:][:4*size.X]...)
		}
		return out
	}
	stride := (size.X + 7) / 8
	mask := make([]byte, stride*size.Y)
	for y := range size.Y {
		for x := range size.X {
			c := color.NRGBAModel.Convert(shape.At(shape.Rect.Min.X+x, shape.Rect.Min.Y+y)).(color.NRGBA)
			out = e.pixels.colours(out, le.Uint32([]byte{c.R, c.G, c.B, c.A}))
			if c.A >= 0x80 {
				mask[y*stride+x/8] |= 0x80 >> (x % 8)
			}
		}
	}
	return append(out, mask...)
}
