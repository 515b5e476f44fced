package pixels

import (
	"errors"

	"usher/internal/geom"
)

// Unit is one pixel in the fixed-point numbers of a crop.
const Unit = 256

// The ways in which a view can disagree with its buffer.
var (
	ErrScale    = errors.New("the buffer's size is not a multiple of its scale")
	ErrCropSize = errors.New("the source's size is not whole, and there is no destination")
	ErrCropArea = errors.New("the source reaches outside the buffer")
)

// View says how a buffer becomes a surface: it is turned, scaled down, cropped
// and stretched, in that order.
type View struct {
	Transform int        // as in wl_output.transform
	Scale     int        // at least 1
	Crop      geom.Rect  // in Units; empty for none
	Stretch   geom.Point // the final size; zero for none
}

// turned returns the size of a buffer after the transform.
func (v View) turned(buffer geom.Point) geom.Point {
	if v.Transform%2 == 1 {
		return geom.Point{X: buffer.Y, Y: buffer.X}
	}
	return buffer
}

// source returns the part of the turned buffer that shows, in Units.
func (v View) source(buffer geom.Point) geom.Rect {
	if v.Crop.Empty() {
		return geom.Rect{Max: v.turned(buffer).Mul(Unit)}
	}
	return geom.Rect{Min: v.Crop.Min.Mul(v.Scale), Max: v.Crop.Max.Mul(v.Scale)}
}

// Size returns the size of the surface that shows a buffer.
func (v View) Size(buffer geom.Point) (geom.Point, error) {
	whole, crop := v.turned(buffer), v.Crop.Size()
	switch {
	case v.Crop.Empty() && (whole.X%v.Scale != 0 || whole.Y%v.Scale != 0):
		return geom.Point{}, ErrScale
	case v.Crop.Max.X > whole.X*Unit/v.Scale || v.Crop.Max.Y > whole.Y*Unit/v.Scale:
		return geom.Point{}, ErrCropArea
	case v.Stretch != geom.Point{}:
		return v.Stretch, nil
	case v.Crop.Empty():
		return whole.Div(v.Scale), nil
	case crop.X%Unit != 0 || crop.Y%Unit != 0:
		return geom.Point{}, ErrCropSize
	}
	return crop.Div(Unit), nil
}

// Plain reports whether v shows a buffer just as it is.
func (v View) Plain(buffer geom.Point) bool {
	size, _ := v.Size(buffer)
	return v.Transform == 0 && size == buffer && v.source(buffer) == geom.Rect{Max: buffer.Mul(Unit)}
}

// walk returns where the turned buffer's first pixel lies in the buffer, and the
// steps to its right and lower neighbours, all in pixels.
func (v View) walk(buffer geom.Point) (first, right, down int) {
	w, h := buffer.X, buffer.Y
	switch v.Transform % 4 {
	case 0:
		first, right, down = 0, 1, w
	case 1:
		first, right, down = (h-1)*w, -w, 1
	case 2:
		first, right, down = h*w-1, -1, -w
	case 3:
		first, right, down = w-1, w, -1
	}
	if v.Transform >= 4 {
		first, right = first+(v.turned(buffer).X-1)*right, -right
	}
	return first, right, down
}

// Resample draws src into m through a view that gives m's size, and adds what
// differed to changed. Each pixel is the mean of those that it stands for.
func (m *Image) Resample(src *Image, v View, changed *Damage) {
	first, right, down := v.walk(src.size)
	source := v.source(src.size)
	columns := divide(source.Min.X, source.Max.X, m.size.X)
	row := make([]byte, m.size.X*BytesPerPixel)
	for y, rows := range divide(source.Min.Y, source.Max.Y, m.size.Y) {
		for x, cols := range columns {
			var sum [BytesPerPixel]int
			for sy := rows.from; sy < rows.to; sy++ {
				for sx := cols.from; sx < cols.to; sx++ {
					p := src.pix[(first+sx*right+sy*down)*BytesPerPixel:][:BytesPerPixel]
					for i := range sum {
						sum[i] += int(p[i])
					}
				}
			}
			n := (rows.to - rows.from) * (cols.to - cols.from)
			for i := range sum {
				row[x*BytesPerPixel+i] = byte((sum[i] + n/2) / n)
			}
		}
		m.updateRow(0, y, row, changed, false)
	}
}

type span struct{ from, to int }

// divide cuts a range of Units into n spans of at least one whole pixel.
func divide(from, to, n int) []span {
	edge := func(i int) int { return (from + (to-from)*i/n) / Unit }
	spans := make([]span, n)
	for i := range spans {
		spans[i] = span{edge(i), max(edge(i+1), edge(i)+1)}
	}
	return spans
}
