package geom

import "slices"

// Region is a set of pixels, held as rectangles that are not empty and do not
// overlap. Nil is the empty region. Methods leave their receiver unchanged, but for
// Cover and Cut. Those work in its memory, so nothing else may share that.
type Region []Rect

// RegionOf returns the union of the rectangles.
func RegionOf(rects ...Rect) Region {
	var g Region
	for _, r := range rects {
		g = g.Add(r)
	}
	return g
}

// Add returns g with the pixels of r.
func (g Region) Add(r Rect) Region {
	if r.Empty() || slices.ContainsFunc(g, r.In) {
		return g
	}
	return append(g.Subtract(r), r)
}

// Subtract returns g without the pixels of r.
func (g Region) Subtract(r Rect) Region { return g.appendOutside(nil, r) }

// Cut is Subtract in place.
func (g *Region) Cut(r Rect) {
	both := g.appendOutside(*g, r)
	*g = slices.Delete(both, 0, len(*g))
}

// Cover is Add and then Coarsen, in place.
func (g *Region) Cover(r Rect, limit int) {
	if !r.Empty() && !slices.ContainsFunc(*g, r.In) {
		g.Cut(r)
		*g = append(*g, r)
	}
	if len(*g) > limit {
		*g = append((*g)[:0], g.Bounds())
	}
}

func (g Region) appendOutside(out Region, r Rect) Region {
	for _, a := range g {
		hole := a.Intersect(r)
		if hole.Empty() {
			out = append(out, a)
			continue
		}
		for _, rest := range [...]Rect{
			XYWH(a.Min.X, a.Min.Y, a.Dx(), hole.Min.Y-a.Min.Y),
			XYWH(a.Min.X, hole.Min.Y, hole.Min.X-a.Min.X, hole.Dy()),
			XYWH(hole.Max.X, hole.Min.Y, a.Max.X-hole.Max.X, hole.Dy()),
			XYWH(a.Min.X, hole.Max.Y, a.Dx(), a.Max.Y-hole.Max.Y),
		} {
			if !rest.Empty() {
				out = append(out, rest)
			}
		}
	}
	return out
}

// Clip returns the part of g that lies in r.
func (g Region) Clip(r Rect) Region { return g.AppendClip(nil, r) }

// AppendClip appends the rectangles of Clip to out, which may be g[:0].
func (g Region) AppendClip(out Region, r Rect) Region {
	for _, a := range g {
		if part := a.Intersect(r); !part.Empty() {
			out = append(out, part)
		}
	}
	return out
}

// Contains reports whether p is in g.
func (g Region) Contains(p Point) bool {
	return slices.ContainsFunc(g, p.In)
}

// Overlaps reports whether g and r share a pixel.
func (g Region) Overlaps(r Rect) bool {
	return slices.ContainsFunc(g, r.Overlaps)
}

// Bounds returns the smallest rectangle that holds g.
func (g Region) Bounds() Rect {
	var bounds Rect
	for _, r := range g {
		bounds = bounds.Union(r)
	}
	return bounds
}

// Coarsen returns g if it has at most limit rectangles, and else its bounds. It
// keeps a region that only has to cover something, such as damage, cheap.
func (g Region) Coarsen(limit int) Region {
	if len(g) <= limit {
		return g
	}
	return Region{g.Bounds()}
}
