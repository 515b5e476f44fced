package desktop

import (
	"context"
	"slices"
	"sync"
	"time"

	"usher/compositor"
	"usher/seats/internal/settle"
)

const (
	// HungAfter is how long an application may leave a ping unanswered.
	HungAfter = 5 * time.Second
	// From lateAfter on, the time that it queues behind other programs is left out of that, up to starvedAfter.
	lateAfter    = 250 * time.Millisecond
	starvedAfter = 30 * time.Second
	// flushTime is how long a look waits for applications to catch up.
	flushTime = 100 * time.Millisecond
)

// Barrier returns the barrier of a process. It holds for as long as the process
// has any window: closing a dialog is often the start of the real work.
func (d *Desktop) Barrier(pid int) settle.Barrier {
	return func(ctx context.Context) (bool, error) {
		limited, cancel := context.WithCancel(ctx)
		defer cancel()
		defer time.AfterFunc(lateAfter, func() {
			settle.Outwait(limited, pid, HungAfter-lateAfter, starvedAfter-lateAfter)
			cancel()
		}).Stop()
		return d.catchUp(limited, pid) == nil, ctx.Err()
	}
}

func (d *Desktop) catchUp(ctx context.Context, pid int) error {
	for id := d.windowOf(pid); id != 0; {
		// Qt answers the first ping before it runs the handlers that are queued.
		for range 2 {
			if err := d.Screen.Ping(ctx, id); err != nil {
				return err
			}
		}
		pinged := id
		if id = d.windowOf(pid); id == pinged {
			break
		}
	}
	return nil
}

// windowOf returns the lowest window of a process, or 0.
func (d *Desktop) windowOf(pid int) compositor.ID {
	windows := d.Screen.Scene().Windows
	if i := slices.IndexFunc(windows, func(w compositor.Window) bool { return w.PID == pid }); i >= 0 {
		return windows[i].ID
	}
	return 0
}

// Wake lets applications draw at full rate until release is called. While
// nobody looks they are held to a frame a second, so it first lets them catch up.
func (d *Desktop) Wake(ctx context.Context) (release func()) {
	release = d.Screen.Wake()
	d.Flush(ctx, flushTime)
	return release
}

// Flush gives all applications together up to limit to handle what was sent to them.
func (d *Desktop) Flush(ctx context.Context, limit time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var wg sync.WaitGroup
	asked := map[int]bool{}
	for _, w := range d.Screen.Scene().Windows {
		if !asked[w.PID] {
			asked[w.PID] = true
			wg.Go(func() { _ = d.catchUp(ctx, w.PID) }) // one that is behind is shown as it stands
		}
	}
	wg.Wait()
}
