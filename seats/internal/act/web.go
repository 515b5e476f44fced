package act

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	atspi "usher/atspi-bridge"
	"usher/internal/geom"
	"usher/internal/input"
	"usher/protocols"
	"usher/seats/internal/outline"
	"usher/seats/internal/settle"
)

const (
	// loadTime is how long a step waits for a page or a download that it started,
	// and firstLoadTime how long open waits.
	loadTime      = 3 * time.Second
	firstLoadTime = 10 * time.Second
)

// loadingSince returns a window whose page is loading, and was not in an earlier view.
func (b *batch) loadingSince(earlier *outline.View) *outline.Window {
	i := slices.IndexFunc(b.view.Windows, func(w *outline.Window) bool { return w.Loading() && !earlier.Window(w.ID).Loading() })
	if i < 0 {
		return nil
	}
	return b.view.Windows[i]
}

// awaitPage waits for a page that has started to load since an earlier view. One
// that never ends loading would hold up every step, so it is waited for only once.
func (b *batch) awaitPage(ctx context.Context, earlier *outline.View, limit time.Duration) (protocols.Outcome, error) {
	for deadline := time.Now().Add(limit); ; {
		w := b.loadingSince(earlier)
		if w == nil {
			return b.awaitDownload(ctx, time.Until(deadline))
		}
		loaded, err := b.until(ctx, time.Until(deadline), nil, func() bool { return !b.view.Window(w.ID).Loading() })
		if err != nil {
			return "", err
		}
		if !loaded {
			b.note("The page in %s is still loading.", b.view.Window(w.ID).Root)
			return protocols.Busy, nil
		}
		if outcome, err := b.rest(ctx, w, settle.Arrival); err != nil || outcome == protocols.Hung {
			return outcome, err
		}
	}
}

func (b *batch) awaitDownload(ctx context.Context, limit time.Duration) (protocols.Outcome, error) {
	if finished, err := b.until(ctx, limit, nil, func() bool { return !b.Downloads.Started() }); !finished {
		return protocols.Busy, err
	}
	return protocols.Changed, nil
}

// rest lets a window's application finish what it is at, and looks again.
func (b *batch) rest(ctx context.Context, w *outline.Window, pace settle.Pace) (protocols.Outcome, error) {
	trial := b.Motion.Begin(b.view.Animated)
	defer trial.End()
	outcome, err := b.settle(ctx, trial, w, pace)
	if err != nil {
		return "", err
	}
	return outcome, b.look(ctx)
}

// roll is send for a turn of the wheel. If that has changed the pixels of a page, it
// waits for the tree to follow: soon after one scroll, Chromium is late to tell of the next.
func (b *batch) roll(ctx context.Context, s spot, events ...input.Event) (protocols.Outcome, error) {
	const lagTime = 700 * time.Millisecond
	if err := b.hover(ctx, s); err != nil {
		return "", err
	}
	before := b.view
	outcome, err := b.perform(ctx, s.window, settle.Action, func() error { return b.Screen.Input(ctx, events...) })
	if under := before.At(s.at); err != nil || outcome != protocols.Changed || under == nil || !under.States.Has(atspi.InPage) {
		return outcome, err
	}
	moved := func(e *outline.Element) bool {
		was := before.Same(e)
		return was == nil || was.Box != e.Box
	}
	_, err = b.until(ctx, lagTime, nil, func() bool { return b.differsFrom(before) || b.view.Has(moved) })
	return outcome, err
}

// adrift reports whether e is an option in Chromium's list of a page's combo box.
// Its box stays where it was when the list scrolls, so a click could hit another.
func adrift(e *outline.Element) bool {
	return e.States.Has(atspi.InPage) && e.InPopup() && e.Parent.Role == "menu" && e.Parent.Parent.Role == "combobox"
}

// hoverInPage is hover for an element of a web page, where a bar that stays in
// view may lie over it, or a scrolled box cut it off. Scrolling mends both.
func (b *batch) hoverInPage(ctx context.Context, s spot) error {
	cover, err := b.coverOf(ctx, s)
	if err != nil || cover == nil {
		return err
	}
	if !cover.Vast {
		if s, cover, err = b.scrollClear(ctx, s, cover); err != nil {
			return err
		}
	}
	if cover == nil {
		return nil
	}
	if !cover.Other { // the background: the element may have gone when the pointer came
		if _, err := b.rest(ctx, s.window, settle.Hover); err != nil {
			return err
		}
		if now, err := b.awaitHeir(ctx, s); now != nil || err != nil {
			return err
		}
		return movesAway(s.element)
	}
	what := "another part of the page"
	if cover.Words != "" {
		what += ", which reads " + outline.Quote(fmt.Sprintf("%.80s", b.Secrets.Striker().StrikeCut(cover.Words)))
	}
	return protocols.Errorf(protocols.Covered, "%s is covered by %s; dismiss that first, or use its pixels, %d,%d, all the same",
		s.element, what, s.at.X, s.at.Y)
}

// scrollClear scrolls a spot out from under a cover, and returns both as they are
// then. Where a page scrolls smoothly, Chromium brings an element only to the edge
// of the view, so the wheel takes it on toward the middle.
func (b *batch) scrollClear(ctx context.Context, s spot, cover *atspi.Cover) (spot, *atspi.Cover, error) {
	const nudges = 3
	e, err := b.jumpTo(ctx, s.element)
	for turn := 0; err == nil && e != nil; turn++ {
		if s, err = b.spotOf(e); err == nil {
			cover, err = b.coverOf(ctx, s)
		}
		if err != nil || cover == nil || !cover.Other || cover.Vast || turn == nudges {
			break
		}
		toward := input.Scroll{DY: cmp.Compare(s.at.Y, geom.Centre(s.window.Box).Y)}
		if _, err = b.roll(ctx, spot{at: s.at, window: s.window}, toward); err != nil {
			break
		}
		if e = b.view.Same(e); e != nil && (e.Ref != s.element.Ref || e.Box == s.element.Box) {
			break
		}
	}
	return s, cover, err
}

// coverOf moves the pointer to a spot, and returns what would take a click there.
func (b *batch) coverOf(ctx context.Context, s spot) (*atspi.Cover, error) {
	bridge, err := b.Bridge()
	if err != nil {
		return nil, err
	}
	wasThere := b.Screen.Scene().Pointer == s.at
	guess, _ := bridge.CoverAt(ctx, s.element.BridgeID(), s.at) // the second answer counts
	err = b.follow(ctx, s)
	if err == nil && wasThere && guess != nil {
		_, err = b.rest(ctx, s.window, settle.Hover)
	}
	if err != nil {
		return nil, err
	}
	cover, _ := bridge.CoverAt(ctx, cmp.Or(b.heirOf(s.element), s.element).BridgeID(), b.Screen.Scene().Pointer) // a browser that cannot tell stops no click
	return cover, ctx.Err()
}
