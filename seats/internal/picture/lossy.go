package picture

import (
	"bytes"
	"image"
	"image/jpeg"
	"math"

	"golang.org/x/image/draw"
)

// jpegQuality keeps small text legible.
const jpegQuality = 80

// JPEG encodes an opaque image.
func JPEG(m *image.RGBA) []byte {
	var file bytes.Buffer
	_ = jpeg.Encode(&file, m, &jpeg.Options{Quality: jpegQuality}) // a buffer takes everything, and no screen is too large
	return file.Bytes()
}

// Scale returns m at a fraction of its size, and at least a pixel of it.
func Scale(m *image.RGBA, by float64) *image.RGBA {
	side := func(n int) int { return max(int(math.Round(float64(n)*by)), 1) }
	small := image.NewRGBA(image.Rect(0, 0, side(m.Rect.Dx()), side(m.Rect.Dy())))
	draw.CatmullRom.Scale(small, small.Rect, m, m.Rect, draw.Src, nil)
	return small
}
