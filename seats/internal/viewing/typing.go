package viewing

import (
	"sync/atomic"
	"time"
)

const (
	// pause is how long viewers must send no key or button before the seat is handed
	// back, so that what was typed before the release still arrives.
	pause = 60 * time.Millisecond
	// backlog is the longest gap in input that was waiting in a viewer's socket. What
	// is left of that after a release is dropped, as it would take the seat again.
	backlog = pause / 2
)

// Typing knows when a seat last got a key or a button from a viewer. The zero
// value is ready.
type Typing struct{ last atomic.Pointer[time.Time] }

// Remaining returns how long it is until the typing counts as paused.
func (t *Typing) Remaining() time.Duration {
	if last := t.last.Load(); last != nil {
		return pause - time.Since(*last)
	}
	return 0
}
