// Package pixels holds the contents of surfaces, finds what changed in them and
// composes them into a picture.
//
// Pixels stay as clients write them: four bytes of blue, green, red and alpha,
// premultiplied. Commits are many and screenshots few, so a commit only compares
// and copies, and a screenshot converts. What is opaque is read from the pixels,
// never from a client's claim.
package pixels

import (
	"bytes"
	"encoding/binary"
	"slices"

	"usher/internal/geom"
	"usher/internal/vector"
)

const (
	// BytesPerPixel is the size of a pixel.
	BytesPerPixel = 4

	// chunk is how many bytes of a row are compared at a time.
	chunk = 16 * BytesPerPixel
	// maxOpaqueRects is enough for a window with round corners and an arrow.
	maxOpaqueRects = 64
)

var le = binary.LittleEndian

// Buffer is pixels in a client's memory.
type Buffer struct {
	Pix     []byte
	Stride  int
	Size    geom.Point
	NoAlpha bool // the fourth byte means nothing
}

// Image is the compositor's own copy of a buffer.
type Image struct {
	size geom.Point
	pix  []byte
	runs []run // for each row, found when first asked for
	// solid holds a row of a buffer that has no alpha, while it is compared.
	solid []byte
}

// run is the longest stretch of opaque pixels in a row.
type run struct {
	from, to int32
	known    bool
}

// NewImage returns a transparent image.
func NewImage(size geom.Point) *Image {
	return &Image{size: size, pix: make([]byte, size.X*size.Y*BytesPerPixel), runs: make([]run, size.Y)}
}

// Bounds returns the rectangle of m, which is empty if m is nil.
func (m *Image) Bounds() geom.Rect {
	if m == nil {
		return geom.Rect{}
	}
	return geom.Rect{Max: m.size}
}

func (m *Image) row(y, from, to int) []byte {
	start := y * m.size.X
	return m.pix[(start+from)*BytesPerPixel : (start+to)*BytesPerPixel]
}

// Update copies r from a buffer of m's size, and adds what differed to changed.
func (m *Image) Update(src Buffer, r geom.Rect, changed *Damage) {
	r = r.Intersect(m.Bounds())
	crowded := false
	for y := r.Min.Y; y < r.Max.Y; y++ {
		row := src.Pix[y*src.Stride+r.Min.X*BytesPerPixel:][:r.Dx()*BytesPerPixel]
		if src.NoAlpha {
			m.solid = slices.Grow(m.solid[:0], len(row))[:len(row)]
			vector.Solid(m.solid, row)
			row = m.solid
		}
		// Keeping more changes apart than there is room for would cost more than the copy.
		crowded = crowded || len(*changed) == maxDamageRects
		m.updateRow(r.Min.X, y, row, changed, crowded)
	}
}

// updateRow notes each stretch that differs, or if asOne, one that spans them all.
func (m *Image) updateRow(x, y int, src []byte, changed *Damage, asOne bool) {
	dst := m.row(y, x, x+len(src)/BytesPerPixel)
	if bytes.Equal(dst, src) {
		return
	}
	m.runs[y].known = false
	same := func(at int) bool {
		end := min(at+chunk, len(src))
		return bytes.Equal(dst[at:end], src[at:end])
	}
	last := (len(src) - 1) / chunk * chunk
	for asOne && last > 0 && same(last) {
		last -= chunk
	}
	for at := 0; at <= last; at += chunk {
		from := at
		for at <= last && (asOne && at > from || !same(at)) {
			at += chunk
		}
		to := min(at, len(src))
		for from < to && le.Uint32(dst[from:]) == le.Uint32(src[from:]) {
			from += BytesPerPixel
		}
		for from < to && le.Uint32(dst[to-BytesPerPixel:]) == le.Uint32(src[to-BytesPerPixel:]) {
			to -= BytesPerPixel
		}
		if from < to {
			copy(dst[from:to], src[from:to])
			changed.Add(geom.XYWH(x+from/BytesPerPixel, y, (to-from)/BytesPerPixel, 1))
		}
	}
}

// opaqueRun returns the longest stretch of opaque pixels in row y.
func (m *Image) opaqueRun(y int) (from, to int) {
	if !m.runs[y].known {
		m.runs[y] = longestRun(m.row(y, 0, m.size.X))
	}
	return int(m.runs[y].from), int(m.runs[y].to)
}

func longestRun(row []byte) run {
	best := run{known: true}
	for at := 0; at < len(row); at += BytesPerPixel {
		if row[at+3] != 0xff {
			continue
		}
		from := at
		at += vector.Opaque(row[at:])
		if int32((at-from)/BytesPerPixel) > best.to-best.from {
			best.from, best.to = int32(from/BytesPerPixel), int32(at/BytesPerPixel)
		}
	}
	return best
}

// Opaque returns pixels within r that hide what lies below them: all of them for
// the shapes that windows have, and the largest parts of others. It takes over the
// memory of spare.
func (m *Image) Opaque(r geom.Rect, spare geom.Region) geom.Region {
	r = r.Intersect(m.Bounds())
	rects := spare[:0]
	for y := r.Min.Y; y < r.Max.Y; y++ {
		from, to := m.opaqueRun(y)
		row := geom.XYWH(from, y, to-from, 1).Intersect(r)
		switch last := len(rects) - 1; {
		case row.Empty():
		case last >= 0 && rects[last].Max == row.Max.Sub(geom.Point{Y: 1}) && rects[last].Min.X == row.Min.X:
			rects[last].Max.Y++
		default:
			rects = append(rects, row)
		}
	}
	slices.SortFunc(rects, func(a, b geom.Rect) int { return geom.Area(b) - geom.Area(a) })
	return rects[:min(len(rects), maxOpaqueRects)]
}
