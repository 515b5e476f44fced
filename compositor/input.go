package compositor

import (
	"cmp"
	"context"
	"errors"
	"time"

	"usher/compositor/internal/keymap"
	"usher/internal/input"
)

// inputBatch is how many events are sent between looks at the client's socket.
const inputBatch = 128

// Input sends the events in order, and waits whenever a client's socket is full.
// It returns ErrStalled if that client then reads nothing for 5 seconds.
//
// A key gets Shift if its keysym needs it, and a keymap of its own if the US one
// lacks it. A press of a button raises and focuses the window that it lands on.
// Escape calls off a drag, a move or a resize. The first touch gives the seat a
// touch screen.
func (s *Seat) Input(ctx context.Context, events ...input.Event) error {
	f := feed{seat: s, events: events}
	for len(f.events) > 0 {
		if err := ctx.Err(); err != nil {
			return err
		}
		var wait waitFunc
		if err := s.do(func() { wait = f.send() }); err != nil {
			return err
		}
		if wait != nil {
			if err := wait(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// NeedsShift reports whether a keysym is typed with Shift. With any other that
// prints, a held Shift may make another character.
func NeedsShift(sym input.Keysym) bool {
	stroke, _ := (*keymap.Map)(nil).Find(sym)
	return stroke.Shift
}

// ReleaseAll lets go of every key that is held, and if asked of the buttons and
// fingers. What those were dragging is not dropped.
func (s *Seat) ReleaseAll(buttons bool) {
	_ = s.do(func() {
		s.releaseKeys()
		if !buttons {
			return
		}
		s.releaseGrab(false)
		for len(s.pointer.held) > 0 {
			s.releaseButton(s.pointer.held[0].code)
		}
		for _, f := range s.touch.fingers {
			s.cancelTouches(f.to)
		}
		s.touch.fingers = nil
	})
}

// waitFunc waits for something, outside any task.
type waitFunc func(context.Context) error

// feed is the events of an Input that are yet to be sent.
type feed struct {
	seat    *Seat
	events  []input.Event
	left    input.Scroll // of the next event, once that is begun
	allRead bool         // the client has read every key so far
	waited  bool         // for X11, ahead of the next event
}

// send sends some events, and returns what must be waited for before the next.
func (f *feed) send() waitFunc {
	s := f.seat
	for n := 0; n < inputBatch && len(f.events) > 0; n++ {
		to := s.recipient(f.events[0])
		if to != nil && to.client.full() {
			return to.client.awaitRoom()
		}
		if f.waited = !f.waited && s.x11.lagsBehind(to); f.waited {
			return func(ctx context.Context) error { return s.patiently(ctx, s.awaitX11) }
		}
		switch e := f.events[0].(type) {
		case input.Motion:
			s.movePointer(e.To)
		case input.Button:
			if e.Down {
				s.pressButton(e.Code)
			} else {
				s.releaseButton(e.Code)
			}
		case input.Scroll:
			if f.left = s.turnWheel(cmp.Or(f.left, e)); f.left != (input.Scroll{}) {
				continue
			}
		case input.Touch:
			if w := s.touchTarget(e).window; s.addTouchscreen() && w != nil {
				id := w.main.surface.id // whose client has to ask for the new device
				return func(ctx context.Context) error { return s.awaitPong(ctx, id) }
			}
			s.applyTouch(e)
		case input.Key:
			if wait := f.key(e); wait != nil {
				return wait
			}
		}
		f.events = f.events[1:]
		s.update()
	}
	return nil
}

// key waits before it replaces a swapped keymap: Xwayland reads keys by the
// newest keymap that it has, and each keymap costs a descriptor until it is read.
func (f *feed) key(e input.Key) waitFunc {
	s, k := f.seat, &f.seat.keyboard
	if !e.Down {
		s.releaseKey(e.Sym)
		return nil
	}
	if e.Sym == input.Escape && s.grabbed != nil {
		s.releaseGrab(false)
		return nil
	}
	if _, found := k.keymap.Find(e.Sym); !found {
		if k.keymap != nil && !f.allRead {
			f.allRead = true
			return s.awaitReader
		}
		m, _ := keymap.Plan([]input.Keysym{e.Sym}, k.heldCodes())
		s.swapKeymap(m)
	}
	f.allRead = false
	s.pressKey(e.Sym)
	return nil
}

// recipient returns the surface that must have room for an event, or nil. A
// release never waits: there are only as many as presses, and a key left down repeats.
func (s *Seat) recipient(event input.Event) *surface {
	switch e := event.(type) {
	case input.Motion:
		return s.pointerTarget(s.onScreen(e.To)).surface
	case input.Key:
		if e.Down {
			return s.keyboardTarget()
		}
		return nil
	case input.Touch:
		if e.Down {
			return s.touchTarget(e).surface
		}
		return nil
	case input.Button:
		if !e.Down {
			return nil
		}
	}
	if !s.pointer.placed {
		return nil
	}
	return s.pointerTarget(s.pointer.at).surface
}

// awaitRoom waits for a full client, for as long as it keeps reading.
func (c *client) awaitRoom() waitFunc {
	s, drained, unread := c.seat, c.drained, c.conn.Unread()
	return func(ctx context.Context) error {
		select {
		case <-drained:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(s.patience):
		}
		return s.try(func() error {
			if c.drained == drained && c.conn.Unread() >= unread {
				return ErrStalled
			}
			return nil
		})
	}
}

// awaitReader waits until the focused client has handled all input so far. That
// takes two pings: toolkits answer the first before they run what they queued.
func (s *Seat) awaitReader(ctx context.Context) error {
	for range 2 {
		var window ID
		err := s.do(func() {
			if s.focus != nil {
				window = s.focus.main.surface.id
			}
		})
		if err == nil {
			err = s.awaitPong(ctx, window)
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (s *Seat) awaitPong(ctx context.Context, window ID) error {
	return s.patiently(ctx, func(ctx context.Context) error { return s.Ping(ctx, window) })
}

// patiently gives up on a wait with ErrStalled.
func (s *Seat) patiently(ctx context.Context, wait waitFunc) error {
	limited, cancel := context.WithTimeout(ctx, s.patience)
	defer cancel()
	err := wait(limited)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return ErrStalled
	}
	return err
}
