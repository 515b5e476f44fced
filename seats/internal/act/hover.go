package act

import (
	"context"
	"image"
	"slices"
	"strings"
	"time"

	atspi "usher/atspi-bridge"
	"usher/internal/geom"
	"usher/internal/input"
	"usher/protocols"
	"usher/seats/internal/outline"
	"usher/seats/internal/settle"
)

// send performs events with the pointer at a spot.
func (b *batch) send(ctx context.Context, s spot, events ...input.Event) (protocols.Outcome, error) {
	if err := b.hover(ctx, s); err != nil {
		return "", err
	}
	return b.perform(ctx, s.window, settle.Action, func() error { return b.Screen.Input(ctx, events...) })
}

// uncover returns the spot of e, if need be once a tooltip over it has gone. That
// stays for as long as the pointer does.
func (b *batch) uncover(ctx context.Context, e *outline.Element) (spot, error) {
	const fadeTime = 2 * time.Second
	inTheWay := func(tip *outline.Element) bool {
		return tip.Role == "tooltip" && tip.InPopup() && !e.Within(tip) && tip.Box.Inset(-tooltipPadding).Overlaps(e.Box)
	}
	s, covered := b.spotOf(e)
	if covered == nil || !b.view.Has(inTheWay) {
		return s, covered
	}
	if _, err := b.approach(ctx, spot{at: geom.Centre(e.Box), window: e.Window}); err != nil {
		return spot{}, err
	}
	if _, err := b.until(ctx, fadeTime, nil, func() bool { return !b.view.Has(inTheWay) }); err != nil {
		return spot{}, err
	}
	if now := b.view.Same(e); now != nil && now.Ref == e.Ref {
		return b.spotOf(now)
	}
	return s, covered
}

// tooltipPadding is how far a tooltip may reach beyond its box.
const tooltipPadding = 12

// hover brings the pointer to a spot, where a click would reach its element.
func (b *batch) hover(ctx context.Context, s spot) error {
	if e := s.element; s.inPage() && (e.Role != "text" || e.States.Has(atspi.Clickable)) {
		return b.hoverInPage(ctx, s)
	}
	return b.follow(ctx, s)
}

// follow brings the pointer to a spot. If that makes its element move, it follows.
func (b *batch) follow(ctx context.Context, s spot) error {
	const tries = 3
	var steady image.Rectangle
	if s.inPage() {
		steady = s.element.Box
	}
	for try := range tries {
		before := b.view
		restless, err := b.approach(ctx, s)
		if err != nil || s.element == nil || b.view == before {
			return err
		}
		now, err := b.awaitHeir(ctx, s)
		if err != nil {
			return err
		}
		if now == nil || now.Away != nil {
			break
		}
		// A page may flicker between two layouts, as each takes the element from under the
		// pointer or brings it back. It rests once the pointer is on what both have in common.
		// A browser may tell of only one of them; what shrinks then mostly keeps its top.
		if restless && try == 0 && now.Box == steady {
			steady.Max.Y -= steady.Dy() * 2 / 3
		}
		steady = steady.Intersect(now.Box)
		at, err := b.view.AimWithin(now, steady)
		if err != nil || at == s.at {
			return err
		}
		s = spot{at: at, element: now, window: now.Window}
	}
	return movesAway(s.element)
}

func movesAway(e *outline.Element) error {
	return protocols.Errorf(protocols.NotFound, "%s moves away when the pointer comes near; nothing was pressed", e)
}

// awaitHeir returns the element of a spot as it is now, or nil. One in a page gets time
// to come back: an icon is gone until the picture that the pointer calls up has loaded.
func (b *batch) awaitHeir(ctx context.Context, s spot) (_ *outline.Element, err error) {
	const returnTime = 1500 * time.Millisecond
	if s.inPage() {
		_, err = b.until(ctx, returnTime, nil, func() bool { return b.heirOf(s.element) != nil })
	}
	return b.heirOf(s.element), err
}

// heirOf returns e as it is now, or the like that its page has put in its place.
func (b *batch) heirOf(e *outline.Element) *outline.Element {
	w := b.view.Window(e.Window.ID)
	if now := b.view.Same(e); now != nil || w == nil || !e.States.Has(atspi.InPage) {
		return now
	}
	for other := range w.Root.All() {
		if other.Role == e.Role && other.Name == e.Name && other.Box == e.Box {
			return other
		}
	}
	return nil
}

func (s spot) inPage() bool {
	return s.element != nil && s.element.States.Has(atspi.InPage) && !s.element.InPopup()
}

// mayFlicker reports whether s is on a block of a page that takes a click anywhere alike.
func (s spot) mayFlicker() bool {
	items := []string{"listitem", "option", "menuitem", "treeitem", "tab", "row", "cell", "button"}
	return s.inPage() && (slices.Contains(items, s.element.Role) || s.element.Role == "text" && s.element.States.Has(atspi.Clickable))
}

// approach moves the pointer, and lets what that lights up be drawn, so that a
// click is judged by what the click does. It looks again if more than that changed.
// restless says that a web page keeps changing under the pointer.
func (b *batch) approach(ctx context.Context, s spot) (restless bool, err error) {
	b.announce(s)
	if err := b.ready(ctx, s.window); err != nil {
		return false, err
	}
	from := b.Screen.Scene().Pointer
	if from == s.at && s.at != (image.Point{}) {
		return false, nil
	}
	trial := b.Motion.Begin(b.view.Animated)
	defer trial.End()
	if s.mayFlicker() { // an earlier flicker passes for an animation
		trial.Heed(s.element.Box)
	}
	if err := b.Screen.Input(ctx, input.Motion{To: s.at}); err != nil {
		return false, explain(err)
	}
	pace := settle.Hover
	inMenu := s.element != nil && strings.HasPrefix(s.element.Role, "menuitem") && b.view.Has((*outline.Element).InPopup)
	if inMenu {
		pace = settle.Arrival // the pointer alone selects items and opens menus
	}
	outcome, err := b.settle(ctx, trial, s.window, pace)
	lit := []image.Rectangle{b.view.Highlight(from), b.view.Highlight(s.at)}
	if err == nil && outcome != protocols.Hung && s.mayFlicker() && !trial.KeptTo(lit...) {
		outcome, err = b.settle(ctx, trial, s.window, settle.Reflow)
		restless = outcome == protocols.Busy
	}
	switch {
	case err != nil:
		return false, err
	case outcome == protocols.Hung:
		return false, errHung
	case inMenu || !trial.KeptTo(lit...):
		return restless, b.look(ctx)
	}
	return false, nil
}
