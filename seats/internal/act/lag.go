package act

import (
	"cmp"
	"context"
	"slices"
	"time"

	"usher/seats/internal/outline"
)

// lagTime is how long a step waits for the tree of an application that takes
// input. It is enough for two whole reads, each of which keeps what it got.
const lagTime = 10 * time.Second

// behind returns the topmost window whose tree, once it is read, may give a target
// another meaning than e, or nil. That is a window of e's application or, if e is
// nil, of the one that has the keys.
func (b *batch) behind(e *outline.Element) *outline.Window {
	home := b.view.FocusedWindow()
	if e != nil {
		home = e.Window
	}
	for _, w := range slices.Backward(b.view.Windows) {
		if w.ID == b.Laggard && isRead(w) {
			b.Laggard = 0
		}
		if home == nil || w.PID != home.PID {
			continue
		}
		// Some windows never get a tree, so only a dialog that has just come is expected to.
		isNew := w.Root.Role == "dialog" && b.result.Before.Window(w.ID) == nil
		if w.Stale || (w.Pending && isNew && (e == nil || w.ID != home.ID)) {
			return w
		}
	}
	return nil
}

func isRead(w *outline.Window) bool { return w == nil || (!w.Stale && !w.Pending) }

// catchUp looks until a window's tree is up to date, or lagTime has passed. A
// window that was waited for in vain gets one look from then on.
func (b *batch) catchUp(ctx context.Context, w *outline.Window) error {
	if err := b.ready(ctx, w); err != nil {
		return err
	}
	if err := b.look(ctx); err != nil || w.ID == b.Laggard {
		return err
	}
	var hung error
	met, err := b.until(ctx, lagTime, nil, func() bool {
		if isRead(b.view.Window(w.ID)) {
			return true
		}
		hung = b.ready(ctx, w)
		return hung != nil
	})
	if !met && err == nil {
		b.Laggard = w.ID
	}
	return cmp.Or(err, hung)
}
