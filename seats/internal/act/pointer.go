package act

import (
	"context"
	"errors"
	"slices"

	"usher/compositor"
	"usher/internal/geom"
	"usher/internal/input"
	"usher/protocols"
	"usher/seats/internal/outline"
	"usher/seats/internal/settle"
)

func (b *batch) click(ctx context.Context, s step) (protocols.Outcome, error) {
	target, err := b.aimAtLive(ctx, s.on)
	if far, ok := errors.AsType[*unreachable](err); ok && s.code == input.ButtonLeft && s.Count <= 1 && s.Keys == "" {
		return b.activate(ctx, far)
	}
	if err != nil {
		return "", err
	}
	if opened, err := b.opensOnHover(ctx, target); opened || err != nil {
		return protocols.Changed, err
	}
	events := s.holding(slices.Repeat(clickOf(s.code), max(s.Count, 1))...)
	if w := target.window; w != nil && b.view.Suspect(w) != nil {
		b.note("%s is open, and may keep clicks from its window; if so, answer or close it first.", b.view.Suspect(w).Root)
	}
	return b.perform(ctx, target.window, paceFor(target.window, target.element), func() error {
		// Some of LibreOffice's buttons do nothing if the press is over when they hear of it.
		if w := target.window; w != nil && w.Defers && s.Count <= 1 {
			pressed := len(events) / 2
			if err := b.Screen.Input(ctx, events[:pressed]...); err != nil {
				return err
			}
			_ = b.ready(ctx, w) // the button is let go either way, and settling tells of a hang
			return b.Screen.Input(ctx, events[pressed:]...)
		}
		return b.Screen.Input(ctx, events...)
	})
}

// holding returns events between the presses and the releases of a step's keys.
func (s step) holding(events ...input.Event) []input.Event {
	held := slices.Concat(s.chords...)
	return slices.Concat(held.Press(), events, held.Release())
}

func clickOf(code input.ButtonCode) []input.Event {
	return []input.Event{input.Button{Code: code, Down: true}, input.Button{Code: code}}
}

// opensOnHover moves the pointer to a spot, and reports whether that alone opened
// its menu, as it does in a menu bar. A click would close it again.
func (b *batch) opensOnHover(ctx context.Context, s spot) (bool, error) {
	if err := b.hover(ctx, s); err != nil || s.element == nil || s.element.Role != "menuitem" {
		return false, err
	}
	now := b.view.Same(s.element)
	return now != nil && len(s.element.Children) == 0 && len(now.Children) > 0, nil
}

// activate stands in for a click that the pointer cannot make.
func (b *batch) activate(ctx context.Context, far *unreachable) (protocols.Outcome, error) {
	e := far.element
	if err := enabled(e); err != nil {
		return "", err
	}
	outcome, err := b.perform(ctx, e.Window, settle.Action, func() error {
		if bridge, err := b.Bridge(); err != nil || bridge.Activate(ctx, e.BridgeID()) != nil {
			return far
		}
		return nil
	})
	switch {
	case err != nil:
	case !adrift(e):
		b.note("%s is out of the pointer's reach, and was activated through its accessibility action.", e)
	case b.view.Has((*outline.Element).InPopup): // the option is chosen, but its list stays
		return b.escape(ctx)
	}
	return outcome, err
}

// clickOn is a plain click on an element in view.
func (b *batch) clickOn(ctx context.Context, e *outline.Element) (protocols.Outcome, error) {
	s, err := b.spotOf(e)
	if err != nil {
		return "", err
	}
	return b.send(ctx, s, clickOf(input.ButtonLeft)...)
}

func (b *batch) move(ctx context.Context, s step) (protocols.Outcome, error) {
	target, err := b.aim(ctx, s.on)
	if err != nil {
		return "", err
	}
	if b.carrying() {
		return b.carry(ctx, b.view.FocusedWindow(), target, nil, nil)
	}
	b.announce(target)
	if err := b.ready(ctx, target.window); err != nil {
		return "", err
	}
	return b.perform(ctx, target.window, settle.Action, func() error { return b.Screen.Input(ctx, input.Motion{To: target.at}) })
}

// button presses or releases, at a target or where the pointer is.
func (b *batch) button(ctx context.Context, s step) (protocols.Outcome, error) {
	if s.On == "" {
		s.on = outline.Target{Point: &b.view.Scene.Pointer}
	}
	target, err := b.aim(ctx, s.on)
	if err != nil {
		return "", err
	}
	if s.Do == "down" || !b.carrying() {
		return b.send(ctx, target, s.holding(input.Button{Code: s.code, Down: s.Do == "down"})...)
	}
	carried := protocols.NoEffect
	if target.at != b.Screen.Scene().Pointer {
		if carried, err = b.carry(ctx, b.view.FocusedWindow(), target, nil, nil); err != nil {
			return "", err
		}
	}
	dropped, err := b.letGo(ctx, s.code)
	return then(carried, dropped), err
}

// carrying reports whether a button is held that may drag something. One that
// opened a menu jumps, lest it open others on its way.
func (b *batch) carrying() bool {
	grip := b.Screen.Grip()
	return grip != compositor.GripNone && (grip != compositor.GripButton || !b.view.Has((*outline.Element).InPopup))
}

func (b *batch) scroll(ctx context.Context, s step) (protocols.Outcome, error) {
	if s.On == "" {
		centre := geom.Centre(b.view.Screen())
		if w := b.view.FocusedWindow(); w != nil {
			centre = geom.Centre(w.Box.Intersect(b.view.Screen()))
		}
		s.on = outline.Target{Point: &centre}
	}
	before := b.view
	target, err := b.aim(ctx, s.on)
	switch {
	case err != nil:
		return "", err
	case s.DX != 0 || s.DY != 0:
		return b.roll(ctx, target, s.holding(input.Scroll{DX: s.DX, DY: s.DY})...)
	case b.view == before:
		return protocols.NoEffect, nil
	}
	return protocols.Changed, nil
}
