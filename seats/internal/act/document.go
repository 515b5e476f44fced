package act

import (
	"cmp"
	"context"
	"image"
	"slices"
	"strings"

	atspi "usher/atspi-bridge"
	"usher/compositor"
	"usher/internal/input"
	"usher/protocols"
	"usher/seats/internal/outline"
)

// A document's cells and paragraphs are fields that share one caret. The keys that
// select all of a field, or go to its end, would take in the whole document.

// mayGoToWords reports whether t names a paragraph, and the focused window has a
// document that tells only of those in view.
func (b *batch) mayGoToWords(t outline.Target) bool {
	w := b.view.FocusedWindow()
	return (t.Role == "paragraph" || t.Role == "heading") && t.Name != "" && w != nil &&
		slices.ContainsFunc(slices.Collect(w.Root.All()), func(e *outline.Element) bool { return e.Pages > 0 })
}

// goToWords has Writer's find bar bring a paragraph into view, and leaves the caret
// at its end.
func (b *batch) goToWords(ctx context.Context, t outline.Target) (*outline.Element, error) {
	if _, err := b.writeAfter(ctx, []input.Chord{{input.ControlL, 'f'}}, ""); err != nil {
		return nil, err
	}
	if !isComboField(b.view.Focused()) {
		return nil, b.view.NotFound(t)
	}
	if _, err := b.write(ctx, nil, strings.Join(strings.Fields(t.Name), " ")+"\n", true); err != nil {
		return nil, err
	}
	if _, err := b.writeAfter(ctx, []input.Chord{{input.Escape}}, ""); err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(b.view.Find(outline.Target{Name: t.Name}), (*outline.Element).IsProse) {
		return nil, protocols.Errorf(protocols.NotFound, "nothing matches %s, and the document's own search found none; try fewer words", t)
	}
	if _, err := b.writeAfter(ctx, []input.Chord{{input.Left}, selectToEnd, {input.Right}}, ""); err != nil {
		return nil, err
	}
	b.result.Outcome = protocols.Changed
	b.note("The caret was moved to reach %s.", t)
	return b.find(ctx, t)
}

// recoverText scrolls a new window's document away and back, if Writer withholds
// its text. It does that when it was asked before its first layout was done.
func (b *batch) recoverText(ctx context.Context, window compositor.ID) error {
	const clicks = 60 // over two screens
	for e := range b.view.All() {
		if e.Window.ID != window || e.Pages == 0 || !e.States.Has(atspi.Opaque) {
			continue
		}
		over, covered := b.spotOf(e)
		if covered != nil {
			return nil //nolint:nilerr // the document's line still says what to do
		}
		_, err := b.send(ctx, over, input.Scroll{DY: clicks})
		if err == nil {
			_, err = b.send(ctx, spot{at: over.at, window: over.window}, input.Scroll{DY: -clicks})
		}
		return err
	}
	return nil
}

func isComboField(e *outline.Element) bool {
	return e != nil && e.Role == "textbox" && e.Parent.Role == "combobox"
}

// enterPart gives a cell of a sheet, or a paragraph, the keyboard.
func (b *batch) enterPart(ctx context.Context, e *outline.Element) error {
	if e.States.Has(atspi.Focused) {
		return nil
	}
	if e.InSheet() {
		if err := b.leaveEditor(ctx); err != nil {
			return err
		}
		if e = cmp.Or(b.view.Same(e), e); e.States.Has(atspi.Focused) {
			return nil
		}
	}
	s, err := b.spotOf(e)
	if err != nil {
		return err
	}
	const margin = 7 // nearer the edge, a click grips the border of a table
	if end := e.Box.Max.Sub(image.Pt(margin, margin)); e.IsProse() && b.view.At(end) != nil && b.view.At(end).ID == e.ID {
		s = spot{at: end, window: e.Window} // on its last line
	}
	if outcome, err := b.send(ctx, s, clickOf(input.ButtonLeft)...); err != nil {
		return err
	} else if outcome == protocols.Hung {
		return errHung
	}
	if now := b.view.Same(e); now == nil || !now.States.Has(atspi.Focused) {
		return protocols.Errorf(protocols.Disabled,
			"%s was clicked, but does not take the keys; it may be merged with another, or protected", e)
	}
	return nil
}

// setInText sets a cell of a table in a text.
func (b *batch) setInText(ctx context.Context, cell *outline.Element, value string) (protocols.Outcome, error) {
	switch {
	case len(cell.Children) == 0:
		if _, err := b.clickOn(ctx, cell); err != nil {
			return "", err
		}
		return b.writeAfter(ctx, nil, value)
	case len(cell.Children) == 1 && cell.Children[0].IsProse():
		return b.setText(ctx, cell.Children[0], value)
	}
	return "", protocols.Errorf(protocols.BadRequest, "%s holds more than a paragraph; set each of its paragraphs", cell)
}

var (
	selectField = input.Chord{input.ControlL, 'a'}
	// These two go by paragraphs.
	toStart     = input.Chord{input.ControlL, input.Up}
	selectToEnd = input.Chord{input.ControlL, input.ShiftL, input.Down}
)

// selectAll returns the keys that select the text of what has the focus.
func selectAll(field *outline.Element) []input.Chord {
	switch {
	case field.InSheet(): // it is empty, or its editor would be open
		return nil
	case !field.IsProse():
		return []input.Chord{selectField}
	case !inDocument(field): // in a cell's editor, ctrl+a may yet select the whole sheet
		return []input.Chord{{input.ControlL, input.End}, {input.ControlL, input.ShiftL, input.Home}}
	case field.Text.Length == 0:
		return nil
	case field.Text.Caret == 0:
		return []input.Chord{selectToEnd}
	}
	return []input.Chord{toStart, selectToEnd}
}

func inDocument(e *outline.Element) bool {
	return e != nil && (e.Role == "document" || inDocument(e.Parent))
}

// isText reports whether e is a document that is typed into.
func isText(e *outline.Element) bool {
	return e != nil && e.Role == "document" && slices.ContainsFunc(slices.Collect(e.All()), (*outline.Element).IsProse)
}

// typeInText types at a document's caret or, if it has to be focused first, at its end.
func (b *batch) typeInText(ctx context.Context, document *outline.Element, text string, replace bool) (protocols.Outcome, error) {
	var keys []input.Chord
	if focused := b.view.Focused(); focused == nil || !focused.Within(document) {
		if _, err := b.clickOn(ctx, document); err != nil {
			return "", err
		}
		keys = []input.Chord{{input.ControlL, input.End}}
	}
	if replace {
		keys = replacing([]input.Chord{selectField}, text)
	}
	return b.writeAfter(ctx, keys, text)
}

// replacing returns the keys after which text replaces what they select.
func replacing(selecting []input.Chord, text string) []input.Chord {
	if len(selecting) > 0 && (text == "" || strings.ContainsAny(text[:1], "\n\r\t")) {
		return append(selecting, input.Chord{input.BackSpace})
	}
	return selecting
}
