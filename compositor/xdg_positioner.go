package compositor

import (
	"usher/compositor/internal/layout"
	"usher/internal/geom"
	"usher/protocols/wayland"
)

// directions are the anchors, and the gravities, which have the same numbers.
var directions = [...]geom.Point{
	wayland.PositionerAnchorNone:        {},
	wayland.PositionerAnchorTop:         {Y: -1},
	wayland.PositionerAnchorBottom:      {Y: 1},
	wayland.PositionerAnchorLeft:        {X: -1},
	wayland.PositionerAnchorRight:       {X: 1},
	wayland.PositionerAnchorTopLeft:     {X: -1, Y: -1},
	wayland.PositionerAnchorBottomLeft:  {X: -1, Y: 1},
	wayland.PositionerAnchorTopRight:    {X: 1, Y: -1},
	wayland.PositionerAnchorBottomRight: {X: 1, Y: 1},
}

type positioner struct {
	res      *wayland.Positioner
	rules    layout.Positioner
	anchored bool
	reactive bool
}

func (p *positioner) complete() bool { return p.anchored && p.rules.Size != geom.Point{} }

func (p *positioner) SetSize(w, h int32) {
	if w <= 0 || h <= 0 {
		p.res.Fail(wayland.PositionerErrorInvalidInput, "a size of %dx%d", w, h)
	}
	p.rules.Size = point(w, h)
}

func (p *positioner) SetAnchorRect(x, y, w, h int32) {
	if w < 0 || h < 0 {
		p.res.Fail(wayland.PositionerErrorInvalidInput, "an anchor rectangle of %dx%d", w, h)
	}
	p.rules.AnchorRect, p.anchored = rect(x, y, w, h), true
}

func (p *positioner) SetAnchor(anchor uint32) { p.rules.Anchor = p.direction(anchor) }

func (p *positioner) SetGravity(gravity uint32) { p.rules.Gravity = p.direction(gravity) }

func (p *positioner) direction(n uint32) geom.Point {
	if int(n) >= len(directions) {
		p.res.Fail(wayland.PositionerErrorInvalidInput, "there is no direction %d", n)
		return geom.Point{}
	}
	return directions[n]
}

func (p *positioner) SetConstraintAdjustment(bits uint32) {
	p.rules.AdjustX = layout.Adjust{
		Flip:   bits&wayland.PositionerConstraintAdjustmentFlipX != 0,
		Slide:  bits&wayland.PositionerConstraintAdjustmentSlideX != 0,
		Resize: bits&wayland.PositionerConstraintAdjustmentResizeX != 0,
	}
	p.rules.AdjustY = layout.Adjust{
		Flip:   bits&wayland.PositionerConstraintAdjustmentFlipY != 0,
		Slide:  bits&wayland.PositionerConstraintAdjustmentSlideY != 0,
		Resize: bits&wayland.PositionerConstraintAdjustmentResizeY != 0,
	}
}

func (p *positioner) SetOffset(x, y int32) { p.rules.Offset = point(x, y) }

func (p *positioner) SetReactive() { p.reactive = true }

// A popup is placed against where its parent is, and a reactive one again when
// that moves, so word of the parent's future is of no use.

func (*positioner) SetParentSize(_, _ int32) {}

func (*positioner) SetParentConfigure(uint32) {}
