package compositor

import (
	"slices"

	"usher/protocols/wayland"
)

type subcompositor struct{ res *wayland.Subcompositor }

func (*client) bindSubcompositor(res *wayland.Subcompositor) { res.Handler = subcompositor{res} }

func (m subcompositor) GetSubsurface(res *wayland.Subsurface, surfaceRes, parentRes *wayland.Surface) {
	s, parent := surfaceOf(surfaceRes), surfaceOf(parentRes)
	lineage := parent.lineage()
	switch {
	case s.sub != nil || s.xdg != nil || !s.takeRole("wl_subsurface"):
		m.res.Fail(wayland.SubcompositorErrorBadSurface, "the surface already has a role")
	case slices.Contains(lineage, s):
		m.res.Fail(wayland.SubcompositorErrorBadSurface, "the surface would be its own ancestor")
	case len(lineage)+s.height() > maxDepth:
		s.client.conn.FailLimit("levels of subsurfaces", maxDepth)
	default:
		s.sub = &subsurface{res: res, surface: s, parent: parent, sync: true}
		parent.pending.stack = append(parent.pending.stack, placement{surface: s})
		res.Handler = s.sub
		res.OnDestroy = func() {
			s.sub.detach()
			s.sub = nil
		}
	}
}

// lineage returns the surface, its parent, and so on up.
func (s *surface) lineage() []*surface {
	if s.sub == nil || s.sub.parent == nil {
		return []*surface{s}
	}
	return append([]*surface{s}, s.sub.parent.lineage()...)
}

// height returns how many levels of subsurfaces hang below the surface.
func (s *surface) height() (levels int) {
	for _, child := range s.pending.stack {
		if child.surface != s {
			levels = max(levels, 1+child.surface.height())
		}
	}
	return levels
}

// synchronized reports whether the surface's commits wait for its parent's.
func (s *surface) synchronized() bool {
	return s.sub != nil && s.sub.parent != nil && (s.sub.sync || s.sub.parent.synchronized())
}

// subsurface is a surface's tie to its parent. Its position and order are part
// of the parent's state.
type subsurface struct {
	res     *wayland.Subsurface
	surface *surface
	parent  *surface // nil once either surface is gone
	sync    bool
}

func (sub *subsurface) detach() {
	if sub.parent == nil {
		return
	}
	for _, st := range sub.parent.states() {
		st.stack = slices.DeleteFunc(st.stack, func(p placement) bool { return p.surface == sub.surface })
	}
	sub.parent, sub.res.Handler = nil, nil
	sub.surface.client.seat.dirty = true
}

// index returns where s lies in the parent's pending stack.
func (sub *subsurface) index(s *surface) int {
	return slices.IndexFunc(sub.parent.pending.stack, func(p placement) bool { return p.surface == s })
}

func (sub *subsurface) SetPosition(x, y int32) {
	sub.parent.pending.stack[sub.index(sub.surface)].at = point(x, y)
}

func (sub *subsurface) PlaceAbove(sibling *wayland.Surface) { sub.restack(surfaceOf(sibling), 1) }

func (sub *subsurface) PlaceBelow(sibling *wayland.Surface) { sub.restack(surfaceOf(sibling), 0) }

func (sub *subsurface) restack(sibling *surface, offset int) {
	if sibling == sub.surface || sub.index(sibling) < 0 {
		sub.res.Fail(wayland.SubsurfaceErrorBadSurface, "the surface is neither a sibling nor the parent")
		return
	}
	stack, from := &sub.parent.pending.stack, sub.index(sub.surface)
	moved := (*stack)[from]
	*stack = slices.Delete(*stack, from, from+1)
	*stack = slices.Insert(*stack, sub.index(sibling)+offset, moved)
}

func (sub *subsurface) SetSync() { sub.sync = true }

func (sub *subsurface) SetDesync() {
	sub.sync = false
	if s := sub.surface; s.committed && !s.synchronized() {
		s.apply()
	}
}
