package compositor

import (
	"slices"

	"usher/compositor/internal/layout"
	"usher/internal/geom"
)

// pane is the surface of a window or a popup, and its place.
type pane struct {
	surface  *surface
	geometry geom.Rect // the part of the surface that counts as the window
	box      geom.Rect // where that lies on screen
}

// window is what the seat stacks and focuses, whichever protocol made it.
type window struct {
	shell        shell
	main         *pane
	parent       *window // a mapped one, or nil
	title, appID string
	pid          int
	policy       layout.Window
}

// shell is the protocol's side of a window.
type shell interface {
	// drawnAs returns the state in which the window last drew itself.
	drawnAs() layout.State
	// resizing reports whether it has yet to draw its answer to a new size.
	resizing() bool
	// placePopups gives each mapped popup its box and adds it to the scene, bottom first.
	placePopups(*Seat)
	// close asks the window to go.
	close()
	// answerer returns what answers the pings of its Wayland client.
	answerer() *wmBase
}

// Parent makes a window a layout.Node.
func (w *window) Parent() *window { return w.parent }

// boxFor returns where a window lies at a size and in a state.
func (s *Seat) boxFor(w *window, size geom.Point, state layout.State) geom.Rect {
	around := s.screen
	if w.parent != nil {
		around = w.parent.main.box
	}
	return w.policy.Box(size, state, around, s.screen)
}

func (s *Seat) mapWindow(w *window) {
	s.stack = append(s.stack, w)
	if w.parent != nil { // Qt 6.4 would take the keys back from its dialog, with a token for the same press
		s.intent = intent{}
	}
	s.activate(w)
}

// unmapWindow takes w off the screen, if it is on it. Its dialogs pass to its parent.
func (s *Seat) unmapWindow(w *window) {
	s.stack = remove(s.stack, w)
	orphan := func(other *window) {
		if other.parent == w {
			other.parent = w.parent
		}
	}
	for _, other := range s.stack {
		orphan(other)
	}
	for _, unmapped := range s.toplevels {
		orphan(unmapped.window)
	}
	if s.focus == w {
		s.activate(s.stack.Heir(w.parent))
	}
}

// adopt gives w a parent that does not descend from it. One that is not mapped counts as none.
func (s *Seat) adopt(w, parent *window) {
	if w.parent, s.dirty = nil, true; slices.Contains(s.stack, parent) {
		w.parent = parent
	}
	if at := slices.Index(s.stack, w); at >= 0 && at < slices.Index(s.stack, w.parent) {
		s.stack.Raise(w)
		s.stack.Raise(s.focus)
	}
}
