package layout

import "usher/internal/geom"

// Positioner is the rules that place a popup, relative to its parent's box.
type Positioner struct {
	Size       geom.Point
	AnchorRect geom.Rect
	Offset     geom.Point
	// Anchor is the point of AnchorRect that the popup hangs on, and Gravity the
	// way that it hangs: on each axis -1 is left or up, 0 centred, 1 right or down.
	Anchor, Gravity geom.Point
	AdjustX         Adjust
	AdjustY         Adjust
}

// Adjust is what may be done on one axis to a popup that does not fit. They are
// tried in this order.
type Adjust struct{ Flip, Slide, Resize bool }

// Place returns the popup's box, kept within bounds as far as the rules allow.
func (p Positioner) Place(bounds geom.Rect) geom.Rect {
	x := axis{p.Size.X, span{p.AnchorRect.Min.X, p.AnchorRect.Max.X}, p.Offset.X, p.Anchor.X, p.Gravity.X}.
		place(p.AdjustX, span{bounds.Min.X, bounds.Max.X})
	y := axis{p.Size.Y, span{p.AnchorRect.Min.Y, p.AnchorRect.Max.Y}, p.Offset.Y, p.Anchor.Y, p.Gravity.Y}.
		place(p.AdjustY, span{bounds.Min.Y, bounds.Max.Y})
	return geom.XYWH(x.from, y.from, x.to-x.from, y.to-y.from)
}

type span struct{ from, to int }

func (s span) in(bounds span) bool { return s.from >= bounds.from && s.to <= bounds.to }

// axis is a positioner in one dimension. The two do not affect each other.
type axis struct {
	size                    int
	rect                    span
	offset, anchor, gravity int
}

func (a axis) hang() span {
	point := a.rect.from + (a.rect.to-a.rect.from)*(1+a.anchor)/2
	from := point + a.offset - a.size*(1-a.gravity)/2
	return span{from, from + a.size}
}

func (a axis) place(adjust Adjust, bounds span) span {
	s := a.hang()
	if adjust.Flip && !s.in(bounds) {
		a.anchor, a.gravity = -a.anchor, -a.gravity
		if flipped := a.hang(); flipped.in(bounds) {
			return flipped
		}
	}
	if adjust.Slide {
		// It slides until one edge is in, or the other would go out.
		before, after := s.from-bounds.from, bounds.to-s.to
		by := max(min(-before, after), 0) - max(min(-after, before), 0)
		s = span{s.from + by, s.to + by}
	}
	if cut := (span{max(s.from, bounds.from), min(s.to, bounds.to)}); adjust.Resize && cut.from < cut.to {
		return cut
	}
	return s
}
