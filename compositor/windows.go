package compositor

import (
	"image"

	"usher/compositor/internal/layout"
)

// Focus raises a window, with its dialogs above it, and gives it the keyboard.
func (s *Seat) Focus(id ID) error { return s.withWindow(id, s.activate) }

// CloseWindow asks a window to close, which its client may refuse.
func (s *Seat) CloseWindow(id ID) error {
	return s.withWindow(id, func(t *toplevel) { t.res.SendClose() })
}

// Maximize makes a window fill the screen if it can, or restores it.
func (s *Seat) Maximize(id ID, on bool) error {
	return s.withWindow(id, func(t *toplevel) {
		if t.policy.Mode = layout.Maximized; !on {
			t.policy.Mode, t.policy.Fullscreen = layout.Floating, false
		}
	})
}

// Place restores a window, and moves and resizes it as near to box as its own
// limits and the screen allow.
func (s *Seat) Place(id ID, box image.Rectangle) error {
	return s.withWindow(id, func(t *toplevel) {
		p := &t.policy
		p.Mode, p.Fullscreen = layout.Floating, false
		p.Placed, p.At, p.Size = true, box.Min, box.Size()
	})
}

func (s *Seat) withWindow(id ID, f func(*toplevel)) error {
	return s.try(func() error {
		t := s.toplevel(id)
		if t == nil {
			return ErrNoWindow
		}
		f(t)
		s.dirty = true
		return nil
	})
}

// toplevel returns the mapped window of that id, or nil.
func (s *Seat) toplevel(id ID) *toplevel {
	for _, t := range s.stack {
		if t.surface.id == id {
			return t
		}
	}
	return nil
}

// activate raises and focuses t, which may be nil.
func (s *Seat) activate(t *toplevel) {
	if t != s.focus {
		s.endGrabs()
	}
	if s.focus, s.dirty = t, true; t != nil {
		s.stack.Raise(t)
	}
}
