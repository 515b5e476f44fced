package picture

import (
	"bytes"
	"image"
	"image/jpeg"
	"iter"
	"math"
)

// jpegQuality keeps small text legible.
const jpegQuality = 80

// JPEG encodes an opaque image.
func JPEG(m *image.RGBA) []byte {
	var file bytes.Buffer
	_ = jpeg.Encode(&file, m, &jpeg.Options{Quality: jpegQuality}) // a buffer takes everything, and no screen is too large
	return file.Bytes()
}

// Scale returns an opaque image at a fraction of its size, and at least a pixel of it.
// Each pixel is the mean of the area that it stands for. The kernels of x/image/draw
// take 32 bytes for each pixel of m, and its other scalers drop the strokes of letters.
func Scale(m *image.RGBA, by float64) *image.RGBA {
	side := func(n int) int { return max(int(math.Round(float64(n)*by)), 1) }
	from := m.Rect.Size()
	to, area := image.Pt(side(from.X), side(from.Y)), from.X*from.Y
	small := image.NewRGBA(image.Rectangle{Max: to})
	sums := make([]uint32, 4*from.X)
	for y := range to.Y {
		clear(sums)
		for row, share := range shares(y, to.Y, from.Y) {
			addRow(sums, m.Pix[row*m.Stride:], uint32(share))
		}
		for x := range to.X {
			r, g, b := area/2, area/2, area/2
			for column, share := range shares(x, to.X, from.X) {
				sum := sums[4*column:][:3]
				r, g, b = r+int(sum[0])*share, g+int(sum[1])*share, b+int(sum[2])*share
			}
			pixel := small.Pix[y*small.Stride+4*x:][:4]
			pixel[0], pixel[1], pixel[2], pixel[3] = byte(r/area), byte(g/area), byte(b/area), 0xff
		}
	}
	return small
}

func addRow(sums []uint32, row []byte, times uint32) {
	for i, value := range row[:len(sums)] {
		sums[i] += uint32(value) * times
	}
}

// shares cuts a line of pixels into equal parts. It yields the pixels in the ith part,
// each with how much of it lies there. Those shares add up to the line's length.
func shares(i, parts, length int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		start, end := i*length, (i+1)*length
		for n := start / parts; n*parts < end; n++ {
			if !yield(n, min(end, (n+1)*parts)-max(start, n*parts)) {
				return
			}
		}
	}
}
