package compositor

import (
	"slices"
	"sync"
	"time"
)

const (
	frameRate = 60
	// refreshRate is what the output claims. GTK never draws more often than that,
	// even when a ping has answered its frame callback, and a reply waits for it.
	refreshRate = 240
	// idleFrame is the time between frames while nobody looks.
	idleFrame = time.Second
	// lingerTime is how long the full rate outlasts a Wake.
	lingerTime = 2 * time.Second
)

// frameClock paces frame callbacks, and with them all that clients animate.
type frameClock struct {
	holds    int
	released time.Time
	last     time.Time   // when callbacks were last answered
	due      time.Time   // when the timer fires, or zero unless a callback is waiting
	timer    *time.Timer // nil until it is first needed
}

// next returns when callbacks are next to be answered.
func (f *frameClock) next(now time.Time) time.Time {
	if f.holds > 0 || now.Sub(f.released) < lingerTime {
		return f.last.Add(time.Second / frameRate)
	}
	return f.last.Add(idleFrame)
}

func (f *frameClock) stop() {
	if !f.due.IsZero() {
		f.timer.Stop()
		f.due = time.Time{}
	}
}

// Wake answers waiting frame callbacks, and then lets clients draw 60 times a
// second until 2 seconds after release. Otherwise they draw once a second.
func (s *Seat) Wake() (release func()) {
	_ = s.do(func() {
		s.frames.holds++
		s.frames.last = time.Time{}
	})
	return sync.OnceFunc(func() {
		_ = s.do(func() {
			s.frames.holds--
			s.frames.released = time.Now()
		})
	})
}

// paceFrames answers the waiting callbacks if it is time, or else sees that the
// seat wakes when it is.
func (s *Seat) paceFrames() {
	f := &s.frames
	if !slices.ContainsFunc(s.clients, func(c *client) bool { return len(c.frames) > 0 }) {
		f.stop()
		return
	}
	now := time.Now()
	switch due := f.next(now); {
	case !now.Before(due):
		f.stop()
		f.last = now
		for _, c := range s.clients {
			c.answerFrames()
		}
	case f.timer == nil:
		f.due, f.timer = due, time.AfterFunc(due.Sub(now), func() { _ = s.do(func() {}) })
	case !due.Equal(f.due):
		f.due = due
		f.timer.Reset(due.Sub(now))
	}
}

func (c *client) answerFrames() {
	for _, callback := range c.frames {
		callback.Finish(c.seat.now())
	}
	c.frames = c.frames[:0]
}
