package compositor

import (
	"strings"

	"usher/compositor/internal/layout"
	"usher/internal/geom"
	"usher/protocols/wayland"
)

type toplevel struct {
	*xdgSurface
	*window
	res *wayland.Toplevel

	decorated  bool
	min, max   geom.Point // as of the next commit
	popupStack []*popup   // the mapped ones of any depth, bottom first

	told   layout.State // in the last configure
	active bool         // likewise
	sizing bool         // likewise
	owed   bool         // a configure is due even if it says the same
}

func (x *xdgSurface) GetToplevel(res *wayland.Toplevel) {
	if !x.takeRole(roleToplevel) {
		return
	}
	t := &toplevel{xdgSurface: x, res: res}
	t.window = &window{shell: t, main: &x.pane, pid: x.surface.client.pid}
	x.role = t
	x.seat.toplevels = append(x.seat.toplevels, t)
	res.Handler = t
	res.OnDestroy = func() {
		x.dropRole()
		x.seat.revoke(func(e *export) bool { return e.toplevel == t })
		x.seat.toplevels = remove(x.seat.toplevels, t)
	}
}

func toplevelOf(res *wayland.Toplevel) *toplevel { return res.Handler.(*toplevel) }

func (t *toplevel) owner() *toplevel { return t }

func (t *toplevel) drawnAs() layout.State { return t.drawn.state }

func (t *toplevel) close() { t.res.SendClose() }

func (t *toplevel) answerer() *wmBase { return t.base }

func (t *toplevel) placePopups(s *Seat) {
	for _, p := range t.popupStack {
		p.box = p.geometry.Sub(p.geometry.Min).Add(p.parent.box.Min).Add(p.position())
		s.addLayers(t.window, &p.pane, Layer{Kind: LayerPopup, Grab: p.grab})
	}
}

func (t *toplevel) start() {
	t.policy.Min, t.policy.Max = t.min, t.max
	t.res.SendWmCapabilities([]uint32{wayland.ToplevelWmCapabilitiesMaximize, wayland.ToplevelWmCapabilitiesFullscreen})
	t.res.SendConfigureBounds(int32(t.seat.screen.Dx()), int32(t.seat.screen.Dy()))
	t.owed = true
}

func (t *toplevel) show() {
	if t.max.X > 0 && t.max.X < t.min.X || t.max.Y > 0 && t.max.Y < t.min.Y {
		t.res.Fail(wayland.ToplevelErrorInvalidSize, "the least size %v is over the greatest, %v", t.min, t.max)
		return
	}
	t.policy.Min, t.policy.Max = t.min, t.max
	if size := t.geometry.Size(); size != t.box.Size() && !t.drawn.state.Fills() && !t.resizing() {
		t.chose(size)
	}
	t.seat.gripOn(t.window).redrawn()
	if !t.mapped {
		t.mapped = true
		t.owed = t.owed || t.told.Fills() && t.told.Size != t.geometry.Size() // it did not listen
		t.seat.mapWindow(t.window)
	}
}

// chose notes a size that the client took by itself, so that later configures
// keep to it, or asks for a smaller one if it does not fit the screen.
func (t *toplevel) chose(size geom.Point) {
	fits := geom.Rect{Max: size}.In(t.seat.screen)
	if !fits || t.policy.Size != (geom.Point{}) {
		t.policy.Size = size
	}
	if !fits {
		// Whatever size it answered before, it has to answer again.
		t.owed, t.acked.state.Size, t.drawn.state.Size = true, geom.Point{}, geom.Point{}
	}
}

func (t *toplevel) hide() {
	t.seat.ungrip(t.window)
	t.seat.unmapWindow(t.window)
	t.policy, t.box = layout.Window{Dialog: t.policy.Dialog, Placed: t.policy.Placed, At: t.policy.At}, geom.Rect{}
}

// answer owes the client a configure.
func (t *toplevel) answer() { t.owed, t.seat.dirty = true, true }

// configure tells the client what the window should be, if that is news. A new
// window is called active ahead of time, which spares it a second drawing.
func (t *toplevel) configure() {
	state, active := t.policy.State(t.seat.screen.Size()), t.seat.focus == t.window || !t.mapped
	sizing := t.seat.gripOn(t.window).sizing()
	if !t.listening() || !t.owed && state == t.told && active == t.active && sizing == t.sizing {
		return
	}
	t.told, t.active, t.sizing, t.owed = state, active, sizing, false
	var states []uint32
	if state.Maximized {
		states = append(states, wayland.ToplevelStateMaximized)
	}
	if state.Fullscreen {
		states = append(states, wayland.ToplevelStateFullscreen)
	}
	if t.sizing {
		states = append(states, wayland.ToplevelStateResizing)
	}
	if active {
		states = append(states, wayland.ToplevelStateActivated)
	}
	t.res.SendConfigure(int32(state.Size.X), int32(state.Size.Y), states)
	t.finish(configure{state: state})
}

// resizing reports whether the window has yet to draw its answer to a new size.
// Clients need not commit after a configure that leaves their size as it is.
func (t *toplevel) resizing() bool {
	want, drawn := t.policy.State(t.seat.screen.Size()), t.drawn.state
	if want.Fills() != drawn.Fills() {
		return true
	}
	return want.Size != drawn.Size && want.Size != t.geometry.Size() && want.Size != geom.Point{}
}

func (t *toplevel) SetParent(res *wayland.Toplevel) {
	var parent *window
	if res != nil {
		parent = toplevelOf(res).window
	}
	if layout.Descends(parent, t.window) {
		t.res.Fail(wayland.ToplevelErrorInvalidParent, "the window would be its own ancestor")
		return
	}
	// Only a mapped window can be a parent, but naming any makes this a dialog.
	t.policy.Dialog = parent != nil || t.mapped && t.policy.Dialog
	t.seat.adopt(t.window, parent)
}

func (t *toplevel) SetTitle(title string) { t.title, t.seat.dirty = label(title), true }

func (t *toplevel) SetAppID(id string) { t.appID, t.seat.dirty = label(id), true }

// label makes a client's text valid and short.
func label(text string) string {
	text = strings.ToValidUTF8(text, "\uFFFD")
	return text[:cut(text, maxTitle)]
}

func (t *toplevel) SetMinSize(w, h int32) { t.min = t.sizeLimit(w, h) }

func (t *toplevel) SetMaxSize(w, h int32) { t.max = t.sizeLimit(w, h) }

func (t *toplevel) sizeLimit(w, h int32) geom.Point {
	if w < 0 || h < 0 {
		t.res.Fail(wayland.ToplevelErrorInvalidSize, "a size limit of %dx%d", w, h)
	}
	return point(w, h)
}

func (t *toplevel) SetMaximized() {
	t.policy.Mode = layout.Maximized
	t.answer()
}

// UnsetMaximized counts only on screen, where somebody asked for it. Before
// that it is an application restoring its last state.
func (t *toplevel) UnsetMaximized() {
	if t.policy.Mode = layout.Auto; t.mapped {
		t.policy.Mode = layout.Floating
	}
	t.answer()
}

func (t *toplevel) SetFullscreen(*wayland.Output) {
	t.policy.Fullscreen = true
	t.answer()
}

func (t *toplevel) UnsetFullscreen() {
	t.policy.Fullscreen = false
	t.answer()
}

// Windows are not minimized, as nothing could bring them back, and have no menu.

func (*toplevel) SetMinimized() {}

func (*toplevel) ShowWindowMenu(_ *wayland.Seat, _ uint32, _, _ int32) {}
