package compositor

import (
	"math"
	"slices"

	"usher/compositor/internal/layout"
	"usher/compositor/internal/xwm"
	"usher/internal/geom"
)

// xWindow is a top-level X11 window. It shows once its surface has contents: as
// a window, or as a popup of one. A menu whose program has no window is a window.
type xWindow struct {
	window
	x     *xwayland
	about xwm.Window
	pane  pane // without a surface while it does not show
	drawn layout.State

	owner  *xWindow   // of a popup that shows
	popups []*xWindow // bottom first
}

func (x *xwayland) window(id uint32) *xWindow {
	for _, w := range x.windows {
		if w.about.ID == id {
			return w
		}
	}
	return nil
}

func (x *xwayland) describe(about xwm.Window, pid int) {
	about.Box = geom.XYWH(coordinate(about.Box.Min.X), coordinate(about.Box.Min.Y), side(about.Box.Dx()), side(about.Box.Dy()))
	w := x.window(about.ID)
	if w == nil {
		if about.ID == 0 || len(x.windows) >= xwm.MaxWindows {
			return
		}
		w = &xWindow{x: x}
		w.window = window{shell: w, main: &w.pane, pid: pid, policy: layout.Window{Size: about.Box.Size()}}
		x.windows, x.owed = append(x.windows, w), x.owed || !about.Kind.Popup()
	}
	w.title, w.appID, about.Title, about.Class = label(about.Title), label(about.Class), "", ""
	w.about = about
	if about.Kind.Popup() {
		w.policy = layout.Window{Mode: layout.Floating, Placed: true, At: about.Box.Min}
		return
	}
	w.policy.Dialog, w.policy.Min, w.policy.Max = about.Kind == xwm.Dialog, sizeHint(about.Min), sizeHint(about.Max)
}

func coordinate(n int) int { return max(min(n, math.MaxInt16), math.MinInt16) }

func side(n int) int { return max(min(n, maxSide), 1) }

func sizeHint(p geom.Point) geom.Point {
	return geom.Point{X: max(min(p.X, maxSide), 0), Y: max(min(p.Y, maxSide), 0)}
}

// grant does what a client asks, as far as the policy allows. It is answered in any case.
func (w *xWindow) grant(wish xwm.Wish) {
	s, p := w.x.seat, &w.policy
	w.x.owed = true
	if wish.Maximized != nil {
		if p.Mode = layout.Floating; *wish.Maximized {
			p.Mode = layout.Maximized
		}
	}
	if wish.Fullscreen != nil {
		p.Fullscreen = *wish.Fullscreen
	}
	if wish.Focus && slices.Contains(s.stack, &w.window) {
		s.activate(&w.window)
	}
	if side := wish.Grip; side != nil && side.In(geom.Rect{Min: geom.Point{X: -1, Y: -1}, Max: geom.Point{X: 2, Y: 2}}) {
		s.gripWindow(&w.window, s.serial, *side) // X11 has no serials, so the latest press counts
	}
	now := w.placement()
	if now.Maximized || now.Fullscreen {
		return
	}
	take := func(to, wished *int, bound func(int) int) {
		if wished != nil {
			*to = bound(*wished)
		}
	}
	take(&p.Size.X, wish.Width, side)
	take(&p.Size.Y, wish.Height, side)
	if wish.X != nil || wish.Y != nil {
		p.Placed, p.At = true, now.Box.Min
		take(&p.At.X, wish.X, coordinate)
		take(&p.At.Y, wish.Y, coordinate)
	}
}

// reconcile shows the windows whose surfaces have contents, and hides the others.
// The manager and the server speak on separate sockets, so either may be ahead. x may be nil.
func (x *xwayland) reconcile() {
	if x == nil {
		return
	}
	if !slices.Contains(x.seat.clients, x.client) {
		x.end()
		return
	}
	taken := map[*surface]bool{}
	for _, w := range x.windows {
		sf := w.contents()
		if taken[sf] {
			sf = nil
		}
		if taken[sf] = true; sf != w.pane.surface {
			w.hide()
		}
		w.findParent()
		if sf != nil {
			w.show(sf)
		}
	}
}

// contents returns the window's surface, or nil if that has nothing to show.
func (w *xWindow) contents() *surface {
	res := w.x.client.conn.Surface(w.about.Surface)
	if res == nil || w.about.Kind.Popup() && !w.about.Box.Overlaps(w.x.seat.screen) {
		return nil
	}
	if sf := surfaceOf(res); sf.image != nil && sf.xdg == nil && sf.takeRole("X11 window") {
		return sf
	}
	return nil
}

// stacked reports whether w, which may be nil, shows as a window.
func (w *xWindow) stacked() bool { return w != nil && w.pane.surface != nil && w.owner == nil }

func (w *xWindow) findParent() {
	switch parent := w.x.window(w.about.Parent); {
	case w.about.Kind.Popup():
	case !parent.stacked() || layout.Descends(&parent.window, &w.window):
		if !w.stacked() {
			w.parent = nil
		}
	case w.parent != &parent.window:
		w.x.seat.adopt(&w.window, &parent.window)
	}
}

func (w *xWindow) show(sf *surface) {
	s := w.x.seat
	w.pane.geometry = sf.image.Bounds()
	if want := w.policy.State(s.screen.Size()); want.Size == w.pane.geometry.Size() {
		w.drawn = want
	}
	if w.pane.surface != nil {
		s.gripOn(&w.window).redrawn()
		return
	}
	if w.about.Kind.Popup() {
		w.owner = w.findOwner()
	}
	switch {
	case w.owner != nil:
		w.pane.surface, w.owner.popups = sf, append(w.owner.popups, w)
	case w.about.Kind != xwm.Tip:
		w.pane.surface = sf
		s.mapWindow(&w.window)
	}
}

// findOwner returns the window that a popup names, or else the topmost of its process.
func (w *xWindow) findOwner() *xWindow {
	switch parent := w.x.window(w.about.Parent); {
	case parent.stacked():
		return parent
	case parent != nil && parent.owner != nil:
		return parent.owner
	}
	for _, other := range slices.Backward(w.x.seat.stack) {
		if owner, ok := other.shell.(*xWindow); ok && other.pid == w.pid {
			return owner
		}
	}
	return nil
}

func (w *xWindow) hide() {
	w.x.seat.ungrip(&w.window)
	for len(w.popups) > 0 {
		w.popups[0].hide()
	}
	if w.owner != nil {
		w.owner.popups = remove(w.owner.popups, w)
	} else if w.stacked() {
		w.x.seat.unmapWindow(&w.window)
	}
	w.pane, w.owner, w.parent = pane{}, nil, nil
}

// layout returns how the windows are to be. Those that are yet to show go on top.
func (x *xwayland) layout() (l xwm.Layout) {
	for _, stacked := range x.seat.stack {
		if w, ok := stacked.shell.(*xWindow); ok {
			l.Windows = append(l.Windows, w.placement())
			for _, popup := range w.popups {
				l.Windows = append(l.Windows, popup.placement())
			}
			if stacked == x.seat.focus {
				l.Focus = w.about.ID
			}
		}
	}
	for _, w := range x.windows {
		if w.pane.surface == nil && !w.about.Kind.Popup() {
			l.Windows = append(l.Windows, w.placement())
		}
	}
	return l
}

func (w *xWindow) placement() xwm.Placement {
	if w.about.Kind.Popup() {
		return xwm.Placement{ID: w.about.ID}
	}
	s := w.x.seat
	state := w.policy.State(s.screen.Size())
	return xwm.Placement{ID: w.about.ID, Box: s.boxFor(&w.window, state.Size, state), Maximized: state.Maximized, Fullscreen: state.Fullscreen}
}

func (w *xWindow) drawnAs() layout.State { return w.drawn }

func (w *xWindow) resizing() bool {
	return !w.about.Kind.Popup() && w.drawn != w.policy.State(w.x.seat.screen.Size())
}

func (w *xWindow) placePopups(s *Seat) {
	for _, p := range w.popups {
		p.pane.box = p.pane.geometry.Add(p.about.Box.Min)
		s.addLayers(&w.window, &p.pane, Layer{Kind: LayerPopup, Grab: p.about.Kind == xwm.Menu})
	}
}

func (w *xWindow) close() {
	if w.x.hasRoom() {
		w.x.give(xwm.Order{Close: w.about.ID}, nil)
	}
}

func (w *xWindow) answerer() *wmBase { return w.x.client.wmBase }
