package desktop

import (
	"context"

	"usher/compositor"
	"usher/internal/bell"
)

// Reset ends every program, calls clean while none can start, and returns once the screen is empty.
func (d *Desktop) Reset(ctx context.Context, clean func() error) error {
	var changed bell.Bell
	defer d.Screen.Watch(func(compositor.Change) { changed.Ring() })()
	d.starting.Lock()
	defer d.starting.Unlock()
	d.endSession()
	d.Repairs.forget()
	d.Screen.ReleaseAll(true)
	d.Screen.ClearPrimary()
	_ = d.Screen.SetClipboard("") // it fails only on a screen that has closed
	if err := clean(); err != nil {
		return err
	}
	for next := changed.Next(); len(d.Screen.Scene().Windows) > 0; next = changed.Next() {
		select {
		case <-next:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}
