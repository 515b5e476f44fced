package act

import (
	"context"
	"slices"
	"strings"
	"time"

	atspi "usher/atspi-bridge"
	"usher/internal/input"
	"usher/protocols"
	"usher/seats/internal/outline"
	"usher/seats/internal/settle"
)

// keyboard returns the window that keys would go to, if a step expects it.
func (b *batch) keyboard(ctx context.Context) (*outline.Window, error) {
	w := b.view.FocusedWindow()
	if w == nil {
		return nil, protocols.Errorf(protocols.NotFound, "no window is open to take the keys; open a program first")
	}
	if err := b.ready(ctx, w); err != nil {
		return nil, err
	}
	if w.Stale || b.focusMoved(w) {
		if err := b.look(ctx); err != nil {
			return nil, err
		}
		if w = b.view.FocusedWindow(); w == nil {
			return b.keyboard(ctx)
		}
	}
	if !b.expected[w.ID] {
		return nil, protocols.Errorf(protocols.Interrupted,
			`%s came up and would get the keys; if it should, send them again, or wait for it or name a target in "on" first`, w.Root)
	}
	return w, nil
}

// caughtUp returns once w's application has acted on the keys so far. LibreOffice
// puts shortcuts off until it is idle, so the next key or text would overtake them.
func (b *batch) caughtUp(ctx context.Context, w *outline.Window) error {
	if err := b.ready(ctx, w); err != nil || !w.Defers {
		return err
	}
	threads := settle.FollowThreads(w.PID)
	defer threads.Close()
	return threads.AwaitIdle(ctx)
}

// focusMoved reports whether w has lost the focus since the last look.
func (b *batch) focusMoved(w *outline.Window) bool {
	for _, now := range b.Screen.Scene().Windows {
		if now.Focused {
			return now.ID != w.ID
		}
	}
	return true
}

// strike performs keyboard input on the focused window, and notes whether it may
// have gone into a password field. Some fields show that only once they have text.
func (b *batch) strike(ctx context.Context, send func(w *outline.Window) error) (protocols.Outcome, error) {
	w, err := b.keyboard(ctx)
	if err != nil {
		return "", err
	}
	field := b.view.Focused()
	b.announce(spot{at: b.view.Scene.Pointer, element: field})
	b.secret = b.secret || w.Stale || w.Pending || b.view.Trouble != nil || b.view.Scene.Sensitive || isPassword(field)
	b.submitted = false
	outcome, err := b.perform(ctx, w, paceFor(w, field), func() error { return send(w) })
	if err == nil && b.submitted && outcome != protocols.Hung {
		outcome, err = b.awaitDefault(ctx, w, outcome)
	}
	if field != nil {
		now := b.view.Same(field)
		b.secret = b.secret || isPassword(now) || outcome == protocols.Hung || (isBlank(field) && (now == nil || isBlank(now)))
	}
	return outcome, err
}

// awaitDefault waits on after Return in a dialog that is still there. GTK shows the
// default button as pressed for 250 ms before it acts, which outlasts a form's pause.
func (b *batch) awaitDefault(ctx context.Context, w *outline.Window, first protocols.Outcome) (protocols.Outcome, error) {
	if w.Root.Role != "dialog" || b.view.Window(w.ID) == nil || first == protocols.Busy {
		return first, nil
	}
	next, err := b.perform(ctx, w, settle.Form, noInput)
	return then(first, next), err
}

// isBlank reports whether e is an empty field of one line, which in GTK 4 may yet
// turn out to be a password field.
func isBlank(e *outline.Element) bool {
	return e.Text != nil && e.Text.Length == 0 && !e.States.Has(atspi.Multiline)
}

func isPassword(e *outline.Element) bool { return e != nil && e.States.Has(atspi.Password) }

func (b *batch) key(ctx context.Context, s step) (protocols.Outcome, error) {
	outcome, err := b.strike(ctx, func(w *outline.Window) error {
		for _, chord := range slices.Repeat(s.chords, max(s.Repeat, 1)) {
			if err := b.press(ctx, chord, time.Duration(s.HoldMS)*time.Millisecond); err != nil {
				return err
			}
			if len(s.chords) > 1 { // the next may be meant for what this one opens
				if err := b.caughtUp(ctx, w); err != nil {
					return err
				}
			}
		}
		return nil
	})
	// One of several keys may have moved the focus.
	b.secret = b.secret || (len(s.chords) > 1 && b.view.Has(isPassword))
	if isPassword(b.view.Focused()) && slices.ContainsFunc(s.chords, pastes) {
		b.SealClipboard()
	}
	return outcome, err
}

// escape closes an open list.
func (b *batch) escape(ctx context.Context) (protocols.Outcome, error) {
	return b.strike(ctx, func(*outline.Window) error { return b.press(ctx, input.Chord{input.Escape}, 0) })
}

func pastes(chord input.Chord) bool {
	return len(chord) > 1 && (slices.Contains(chord, 'v') || slices.Contains(chord, input.Insert))
}

func (b *batch) press(ctx context.Context, chord input.Chord, hold time.Duration) error {
	b.submitted = slices.Contains(chord, input.Return)
	if hold == 0 {
		return b.Screen.Input(ctx, append(chord.Press(), chord.Release()...)...)
	}
	if err := b.Screen.Input(ctx, chord.Press()...); err != nil {
		return err
	}
	if err := linger(ctx, hold); err != nil {
		return err
	}
	return b.Screen.Input(ctx, chord.Release()...)
}

func (b *batch) typeText(ctx context.Context, s step) (protocols.Outcome, error) {
	if s.Secret != "" {
		return b.typeSecret(ctx, s)
	}
	var first input.Chord
	if s.On != "" {
		target, err := b.aimAtLive(ctx, s.on)
		if err != nil {
			return "", err
		}
		if isText(target.element) {
			return b.typeInText(ctx, target.element, s.text(), s.Replace)
		}
		if first, err = b.enter(ctx, target); err != nil {
			return "", err
		}
	}
	return b.write(ctx, first, s.text(), s.Replace)
}

// enter gives a target the keyboard. A click leaves the caret wherever it fell,
// so it returns the keys that take the caret to the end of a field.
func (b *batch) enter(ctx context.Context, s spot) (toEnd input.Chord, err error) {
	if s.element == nil {
		_, err = b.send(ctx, s, clickOf(input.ButtonLeft)...)
		return nil, err
	}
	e := fieldOf(s.element)
	switch {
	case e.Role == "textbox" && e.States.Has(atspi.ReadOnly):
		return nil, protocols.Errorf(protocols.Disabled, "%s is read-only; type into another field", e)
	case slices.Contains(pressable, e.Role):
		return nil, protocols.Errorf(protocols.BadRequest, "%s takes no text, and a click to focus it would press it; use click or set", e)
	case e.IsProse() && !e.States.Has(atspi.Focused):
		return input.Chord{input.End}, b.enterPart(ctx, e)
	case e.InSheet():
		return nil, b.enterPart(ctx, e)
	case e.States.Has(atspi.Focused):
		return nil, nil
	case e.Parent == nil:
		_, err = b.perform(ctx, e.Window, settle.Action, func() error { return b.Screen.Focus(e.Window.ID) })
		return nil, err
	}
	if _, err := b.clickOn(ctx, e); err != nil {
		return nil, err
	}
	if e.Text != nil || e.Role == "spinbutton" {
		return input.Chord{input.ControlL, input.End}, nil
	}
	return nil, nil
}

var pressable = []string{"button", "checkbox", "radio", "switch", "link", "menuitem", "menuitemcheckbox", "menuitemradio", "slider"}

// fieldOf returns the text field of a combo box that has one, and else e.
func fieldOf(e *outline.Element) *outline.Element {
	if i := slices.IndexFunc(e.Children, func(c *outline.Element) bool { return c.Role == "textbox" }); i >= 0 && e.Role == "combobox" {
		return e.Children[i]
	}
	return e
}

// write presses first, if any, and types text.
func (b *batch) write(ctx context.Context, first input.Chord, text string, replace bool) (protocols.Outcome, error) {
	var keys []input.Chord
	switch {
	case replace:
		if err := b.openCell(ctx); err != nil {
			return "", err
		}
		selecting, err := b.selecting(ctx)
		if err != nil {
			return "", err
		}
		keys = replacing(selecting, text)
	case first != nil:
		keys = []input.Chord{first}
	}
	return b.writeAfter(ctx, keys, text)
}

// selecting returns the keys that select all of the focused field. In a line that
// has text it tries the usual ones first: once Mousepad 0.5 has shown a search,
// they do nothing in any of its fields.
func (b *batch) selecting(ctx context.Context) ([]input.Chord, error) {
	unselected := func(e *outline.Element) bool {
		return e != nil && e.Role == "textbox" && !e.Window.Web && !e.States.Has(atspi.Multiline) && e.Text != nil && e.Text.Selected < e.Text.Length
	}
	field := b.view.Focused()
	if !unselected(field) || field.IsProse() {
		return selectAll(field), nil
	}
	w, err := b.keyboard(ctx)
	if err == nil {
		err = b.press(ctx, selectField, 0)
	}
	if err == nil {
		err = b.ready(ctx, w)
	}
	if err == nil {
		err = b.look(ctx)
	}
	if unselected(b.view.Same(field)) {
		return []input.Chord{{input.End}, {input.ShiftL, input.Home}}, err
	}
	return []input.Chord{selectField}, err
}

// writeAfter presses keys and types text. In a field of one line, a line break or
// a tab is a key that may move the focus, so each ends a piece.
func (b *batch) writeAfter(ctx context.Context, keys []input.Chord, text string) (protocols.Outcome, error) {
	outcome := protocols.NoEffect
	for more := true; more && outcome != protocols.Hung; more = text != "" {
		next, err := b.strike(ctx, func(w *outline.Window) (err error) {
			for _, chord := range keys {
				if err := b.press(ctx, chord, 0); err != nil {
					return err
				}
				if !w.Defers {
					continue
				}
				if err := b.caughtUp(ctx, w); err != nil {
					return err
				}
			}
			text, err = b.typePiece(ctx, w, text)
			return err
		})
		if err != nil {
			return "", err
		}
		keys, outcome = nil, then(outcome, next)
	}
	return outcome, nil
}

// typePiece types as much as is sure to go to one place, and returns the rest.
func (b *batch) typePiece(ctx context.Context, w *outline.Window, text string) (rest string, err error) {
	if field := b.view.Focused(); text != "" && field != nil && field.States.Has(atspi.Multiline) {
		return "", b.Screen.Type(ctx, text)
	}
	for text != "" && err == nil {
		switch end := strings.IndexAny(text, "\n\r\t"); {
		case end < 0:
			err, text = b.typeLine(ctx, text), ""
		case end > 0:
			err, text = b.typeLine(ctx, text[:end]), text[end:]
		case strings.HasPrefix(text, "\r\n"):
			text = text[1:]
			continue
		default:
			err, text = b.press(ctx, input.Chord{input.KeysymOf(rune(text[0]))}, 0), text[1:]
		}
		if err != nil || w.HasTree || w.Root.Role == "dialog" {
			break
		}
		// Without a tree there is nothing to learn between the pieces, and only a
		// dialog needs time.
		err = b.ready(ctx, w)
	}
	return text, err
}
