package compositor

import (
	"slices"

	"usher/compositor/internal/pixels"
	"usher/internal/geom"
	"usher/protocols/wayland"
)

// largest is the bounds of the largest surface.
var largest = geom.XYWH(0, 0, maxSide, maxSide)

// state is what a commit applies. A surface has three: requests change the
// pending one, a commit merges that into the cached one, and that is merged into
// the current one at once, or for a synchronized subsurface with its parent's.
type state struct {
	// These are used up by a merge.
	attached      bool
	buffer        *buffer
	surfaceDamage pixels.Damage
	bufferDamage  pixels.Damage
	frames        []*wayland.Callback
	offset        geom.Point

	// These last.
	view  pixels.View
	input geom.Region
	stack []placement // the surface and its subsurfaces, bottom first
}

type placement struct {
	surface *surface
	at      geom.Point
}

// merge moves a later state into st.
func (st *state) merge(later *state) {
	if later.attached {
		st.buffer.drop(st.buffer != later.buffer)
		st.attached, st.buffer = true, later.buffer
	}
	for _, r := range later.surfaceDamage {
		st.surfaceDamage.Add(r)
	}
	for _, r := range later.bufferDamage {
		st.bufferDamage.Add(r)
	}
	st.frames = append(st.frames, later.frames...)
	st.offset = st.offset.Add(later.offset)
	st.view, st.input, st.stack = later.view, later.input, append(st.stack[:0], later.stack...)
	later.clear()
}

// clear forgets what a merge uses up.
func (st *state) clear() {
	*st = state{
		surfaceDamage: st.surfaceDamage[:0], bufferDamage: st.bufferDamage[:0], frames: st.frames[:0],
		view: st.view, input: st.input, stack: st.stack,
	}
}

type surface struct {
	client *client
	res    *wayland.Surface

	pending, cached, current state
	committed                bool // cached is yet to be applied

	role     string // once set, for good
	xdg      *xdgSurface
	sub      *subsurface
	viewport *viewport

	raw     *pixels.Image // the copy of the last buffer
	image   *pixels.Image // what shows: raw itself, unless the view changes it
	changed pixels.Damage // in image, since the scene was last worked out
	shift   geom.Point    // the sum of its offsets, which is where a drag's icon lies from the pointer
	id      ID            // 0 unless it is in the scene
}

func newSurface(c *client, res *wayland.Surface) {
	s := &surface{client: c, res: res}
	for _, st := range s.states() {
		*st = state{view: pixels.View{Scale: 1}, input: geom.Region{largest}, stack: []placement{{surface: s}}}
	}
	res.Handler, res.OnDestroy = s, s.destroy
}

func surfaceOf(res *wayland.Surface) *surface { return res.Handler.(*surface) }

func (s *surface) states() [3]*state { return [...]*state{&s.pending, &s.cached, &s.current} }

func (s *surface) destroy() {
	if s.xdg != nil {
		s.xdg.unmap()
	}
	if s.sub != nil {
		s.sub.detach()
	}
	for _, child := range slices.Clone(s.pending.stack) {
		if child.surface != s {
			child.surface.sub.detach()
		}
	}
	if seat := s.client.seat; seat.cursor.surface == s {
		seat.setCursor(cursor{})
	}
	if s.viewport != nil {
		s.viewport.surface = nil
	}
	for _, st := range s.states() {
		st.buffer.drop(st != &s.pending)
		for _, callback := range st.frames {
			callback.Destroy()
		}
		st.clear()
	}
	s.setImages(geom.Point{}, geom.Point{})
	s.client.take(&s.client.surfaces, -1)
	s.client.seat.dirty = true
}

// takeRole reports whether the surface has the role now.
func (s *surface) takeRole(role string) bool {
	if s.role == "" {
		s.role = role
	}
	return s.role == role
}

func (s *surface) Attach(res *wayland.Buffer, x, y int32) {
	if (x != 0 || y != 0) && s.res.Version() >= 5 {
		s.res.Fail(wayland.SurfaceErrorInvalidOffset, "attach at %d,%d; use offset", x, y)
		return
	}
	if s.res.Version() < 5 {
		s.Offset(x, y)
	}
	if s.xdg != nil && res != nil {
		s.xdg.attach()
	}
	s.pending.buffer.drop(false)
	s.pending.attached, s.pending.buffer = true, s.client.buffers[res].hold()
}

func (s *surface) Damage(x, y, w, h int32) {
	s.pending.surfaceDamage.Add(rect(x, y, w, h).Intersect(largest))
}

func (s *surface) DamageBuffer(x, y, w, h int32) {
	s.pending.bufferDamage.Add(rect(x, y, w, h).Intersect(largest))
}

func (s *surface) Frame(callback *wayland.Callback) {
	s.pending.frames = append(s.pending.frames, callback)
}

// SetOpaqueRegion is a hint that the pixels themselves make needless.
func (*surface) SetOpaqueRegion(*wayland.Region) {}

// Offset moves only a cursor or the icon of a drag. Any other surface's role says where it lies.
func (s *surface) Offset(x, y int32) { s.pending.offset = point(x, y) }

func (s *surface) SetInputRegion(res *wayland.Region) {
	s.pending.input = geom.Region{largest}
	if res != nil {
		s.pending.input = res.Handler.(*region).area
	}
}

func (s *surface) SetBufferTransform(transform int32) {
	if transform < wayland.OutputTransformNormal || transform > wayland.OutputTransformFlipped270 {
		s.res.Fail(wayland.SurfaceErrorInvalidTransform, "there is no transform %d", transform)
		return
	}
	s.pending.view.Transform = int(transform)
}

func (s *surface) SetBufferScale(scale int32) {
	if scale < 1 {
		s.res.Fail(wayland.SurfaceErrorInvalidScale, "a scale of %d", scale)
		return
	}
	s.pending.view.Scale = int(scale)
}

func (s *surface) Commit() {
	s.cached.merge(&s.pending)
	s.committed = true
	if !s.synchronized() {
		s.apply()
	}
}

// apply makes the cached state current, and those of the subsurfaces with it.
func (s *surface) apply() {
	was := s.current.view
	s.current.merge(&s.cached)
	s.committed = false
	s.client.frames = append(s.client.frames, s.current.frames...)
	s.client.seat.dirty = true
	if s.current.attached || s.current.view != was {
		s.redraw()
	}
	if seat := s.client.seat; seat.cursor.surface == s {
		seat.cursor.hotspot = seat.cursor.hotspot.Sub(s.current.offset)
		seat.news |= NewCursor
	}
	s.shift = s.shift.Add(s.current.offset)
	s.current.buffer.drop(true)
	s.current.clear()
	for _, child := range s.current.stack {
		if child.surface != s && child.surface.committed {
			child.surface.apply()
		}
	}
	if s.xdg != nil && s.client.conn.Err() == nil {
		s.xdg.commit()
	}
}

// walk visits the surface and its subsurfaces that have contents, bottom first.
func (s *surface) walk(at geom.Point, visit func(*surface, geom.Rect)) {
	if s.image == nil {
		return
	}
	for _, p := range s.current.stack {
		if p.surface == s {
			visit(s, s.image.Bounds().Add(at))
		} else {
			p.surface.walk(at.Add(p.at), visit)
		}
	}
}
