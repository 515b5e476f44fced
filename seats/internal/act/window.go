package act

import (
	"context"
	"image"

	"usher/internal/geom"
	"usher/protocols"
	"usher/seats/internal/desktop"
	"usher/seats/internal/outline"
	"usher/seats/internal/settle"
)

func (b *batch) window(ctx context.Context, s step) (protocols.Outcome, error) {
	w, err := b.windowFor(ctx, s)
	if err != nil {
		return "", err
	}
	if s.State == "" {
		return b.place(ctx, w, geom.XYWH(s.Box[0], s.Box[1], s.Box[2], s.Box[3]))
	}
	return b.perform(ctx, w, settle.Action, func() error {
		switch s.State {
		case "focus":
			return b.Screen.Focus(w.ID)
		case "close":
			return b.Screen.CloseWindow(w.ID)
		}
		return b.Screen.Maximize(w.ID, s.State == "maximize")
	})
}

// place asks twice if need be: Firefox takes a size of its own when it first
// stops being maximized.
func (b *batch) place(ctx context.Context, w *outline.Window, box image.Rectangle) (protocols.Outcome, error) {
	outcome := protocols.NoEffect
	for range 2 {
		next, err := b.perform(ctx, w, settle.Action, func() error { return b.Screen.Place(w.ID, box) })
		if outcome = then(outcome, next); err != nil || outcome == protocols.Hung {
			return outcome, err
		}
		if w = b.view.Window(w.ID); w == nil || w.Root.Box.Size() == box.Size() {
			return outcome, nil
		}
	}
	b.note("%s did not take that size; its box is %v.", w.Root, outline.BoxOf(w.Root.Box))
	return outcome, nil
}

// windowFor returns the window that a target names or lies in, or else the
// focused one.
func (b *batch) windowFor(ctx context.Context, s step) (*outline.Window, error) {
	if s.On == "" {
		return b.keyboard(ctx)
	}
	t := s.on
	if t.Role == "" && t.Name != "" {
		t.Role = "window"
	}
	e, err := b.pick(ctx, t)
	if err != nil {
		return nil, err
	}
	return e.Window, nil
}

// useClipboard sets the clipboard's text, or reads it.
func (b *batch) useClipboard(ctx context.Context, s step) (protocols.Outcome, error) {
	if s.Text != nil {
		return protocols.Changed, explain(b.Screen.SetClipboard(*s.Text))
	}
	if b.ClipboardSealed() {
		return "", protocols.Errorf(protocols.Denied, "the clipboard was pasted into a password field, and cannot be read until something else is copied")
	}
	limited, cancel := context.WithTimeout(ctx, desktop.HungAfter)
	defer cancel()
	text, err := b.Screen.Clipboard(limited)
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		return "", errHung
	} else if err != nil {
		return "", explain(err)
	}
	text = b.Secrets.Striker().Strike(text) // before it is cut
	b.result.Clipboard = &text
	const shown = 16_000
	if runes := []rune(text); len(runes) > shown {
		b.note("The clipboard holds %d characters, which start: %s", len(runes), outline.Quote(string(runes[:shown])))
	} else {
		b.note("The clipboard holds: %s", outline.Quote(text))
	}
	return protocols.NoEffect, nil
}
