package act

import (
	"cmp"
	"context"
	"errors"
	"image"
	"time"

	atspi "usher/atspi-bridge"
	"usher/protocols"
	"usher/seats/internal/outline"
	"usher/seats/internal/settle"
)

// spot is where a target is.
type spot struct {
	at image.Point
	// element is nil for a target in pixels, and window too if none is there.
	element *outline.Element
	window  *outline.Window
}

// aim finds a pixel of a target that takes the pointer, scrolling to it if need be.
func (b *batch) aim(ctx context.Context, t outline.Target) (spot, error) {
	if t.Point != nil {
		return b.spotAt(*t.Point)
	}
	if b.view.MayHide(t) {
		if err := b.huntRow(ctx, t); err != nil {
			return spot{}, err
		}
	}
	e, err := b.find(ctx, t)
	if err == nil && adrift(e) && (b.do == "click" || b.do == "set") {
		return spot{}, &unreachable{e}
	}
	if err == nil {
		e, err = b.reveal(ctx, t, e)
	} else if errors.As(err, new(missing)) && b.mayGoToWords(t) {
		e, err = b.goToWords(ctx, t)
	}
	if err != nil {
		return spot{}, err
	}
	return b.uncover(ctx, e)
}

// graceTime is how long a target gets to be enabled, or to come after an earlier
// step. Applications do both from timers, which settling cannot foresee.
const graceTime = 500 * time.Millisecond

// aimAtLive is aim for input that a disabled element would not take.
func (b *batch) aimAtLive(ctx context.Context, t outline.Target) (s spot, err error) {
	_, cancelled := b.until(ctx, graceTime, nil, func() bool {
		if s, err = b.aim(ctx, t); err == nil && s.element != nil {
			err = enabled(s.element)
			return err == nil
		}
		return !errors.As(err, new(missing)) || b.result.Done == 0
	})
	return s, cmp.Or(cancelled, err)
}

// missing is the error of a name that matches nothing.
type missing struct{ error }

func (m missing) Unwrap() error { return m.error }

func enabled(e *outline.Element) error {
	if e.States.Has(atspi.Disabled) {
		return protocols.Errorf(protocols.Disabled, "%s is disabled; do first what the application needs to enable it", e)
	}
	return nil
}

func (b *batch) spotOf(e *outline.Element) (spot, error) {
	at, err := b.view.Aim(e)
	return spot{at: at, element: e, window: e.Window}, err
}

func (b *batch) spotAt(p image.Point) (spot, error) {
	if size := b.view.Scene.Size; !p.In(b.view.Screen()) {
		return spot{}, protocols.Errorf(protocols.BadRequest, "%d,%d is off the screen, which goes from 0,0 to %d,%d", p.X, p.Y, size.X-1, size.Y-1)
	}
	id, _ := b.view.Scene.At(p)
	b.expected[id] = true
	return spot{at: p, window: b.view.Window(id)}, nil
}

// find returns the one element that a target names, in view or not.
func (b *batch) find(ctx context.Context, t outline.Target) (*outline.Element, error) {
	e, err := b.pick(ctx, t)
	behind := b.behind(e)
	if behind == nil {
		return e, err
	}
	if err := b.catchUp(ctx, behind); err != nil {
		return nil, err
	}
	return b.pick(ctx, t)
}

func (b *batch) pick(ctx context.Context, t outline.Target) (*outline.Element, error) {
	view, err := b.Search(ctx, b.view, t)
	if err != nil {
		return nil, err
	}
	e, err := view.Pick(t)
	switch {
	case err != nil:
		return nil, err
	case e == nil && t.Ref != 0:
		return nil, b.Refs.Miss(t.Ref, view)
	case e == nil:
		return nil, missing{view.NotFound(t)}
	}
	b.expected[e.Window.ID] = true
	if same := b.view.Same(e); same != nil && same.Ref == e.Ref && e.Away == nil {
		return same, nil
	}
	return e, nil
}

// reveal brings e, which t names, into view, and returns it as it is then.
func (b *batch) reveal(ctx context.Context, t outline.Target, e *outline.Element) (*outline.Element, error) {
	if e.Away == nil {
		return e, nil
	}
	if e.InSheet() {
		return b.goToCell(ctx, t, e)
	}
	if now, err := b.jumpTo(ctx, e); now != nil || err != nil {
		return now, err
	}
	return b.wheelTo(ctx, t, e, maxTurns)
}

// jumpTo has the application scroll to e. It returns nil if e is not in view then.
func (b *batch) jumpTo(ctx context.Context, e *outline.Element) (*outline.Element, error) {
	errCannot := errors.New("the toolkit does not scroll on request")
	if e.Away != nil {
		if _, err := b.view.AimWheel(e); err != nil { // a person could not scroll there either
			return nil, err
		}
	}
	outcome, err := b.perform(ctx, e.Window, settle.Action, func() error {
		if bridge, err := b.Bridge(); err != nil || bridge.Reveal(ctx, e.BridgeID()) != nil {
			return errCannot
		}
		return nil
	})
	if errors.Is(err, errCannot) {
		return nil, nil
	}
	if outcome == protocols.Changed {
		b.result.Outcome = outcome
	}
	if now := b.view.Same(e); err == nil && now != nil && now.Ref == e.Ref {
		return now, nil
	}
	return nil, err
}

// unreachable is an element that the wheel does not bring into view.
type unreachable struct{ element *outline.Element }

func (u *unreachable) Error() string { return u.Unwrap().Error() }

func (u *unreachable) Unwrap() error {
	return protocols.Errorf(protocols.NotFound, "%s is out of view, and scrolling does not bring it in; try keys, or a larger window", u.element)
}
