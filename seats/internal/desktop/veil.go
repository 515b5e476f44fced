package desktop

import (
	"context"
	"image"
	"image/draw"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	atspi "usher/atspi-bridge"
	"usher/compositor"
	"usher/seats/internal/ocr"
	"usher/seats/internal/outline"
	"usher/seats/internal/secrets"
)

// Secrets are struck from the trees before a view is made of them. So no search can
// match a part of one, no line is cut through one, and the view tells where pixels show one.

const (
	// mayBeCut is the size in bytes from which the bridge may have cut a text short.
	mayBeCut = 1000
	// titleBar is how much of a window's top may show its title.
	titleBar = 56
	// coverTime is how long a picture waits to learn where secrets are.
	coverTime = 10 * time.Second
)

// veil remembers where secrets were typed, since a site may spread a code over several
// fields, none of which has it whole. Desktop.looking guards it.
type veil struct {
	// fields has the name of the secret in each field, until that is empty.
	fields  map[field]string
	windows map[compositor.ID]bool
	// While a secret is being typed, typing is its name, and before has what its window's fields held.
	typing string
	before map[field]string
}

type field struct {
	window compositor.ID
	id     string
}

// BeginSecret says that whatever the fields of a window gain until EndSecret is that secret.
func (d *Desktop) BeginSecret(name string, w *outline.Window) {
	d.looking.Lock()
	defer d.looking.Unlock()
	v := &d.veil
	if v.fields == nil {
		v.fields, v.windows = map[field]string{}, map[compositor.ID]bool{}
	}
	v.typing, v.before, v.windows[w.ID] = name, map[field]string{}, true
	for e := range w.Root.All() {
		if e.Role == "textbox" || e.Role == "spinbutton" {
			v.before[field{w.ID, e.BridgeID()}] = e.Value
		}
	}
}

// EndSecret ends what BeginSecret began, if anything.
func (d *Desktop) EndSecret() {
	d.looking.Lock()
	defer d.looking.Unlock()
	d.veil.typing, d.veil.before = "", nil
}

// strike takes the secrets out of what was read of the screen.
func (v *veil) strike(striker *secrets.Striker, scene *compositor.Scene, trees []atspi.Tree) {
	if striker == nil {
		return
	}
	scene.Windows = slices.Clone(scene.Windows)
	for i := range scene.Windows {
		w := &scene.Windows[i]
		if w.Title = strikeText(striker, w.Title); trees[i].Root != nil {
			trees[i].Root = new(v.struck(striker, w.ID, *trees[i].Root))
		}
	}
}

func (v *veil) struck(striker *secrets.Striker, window compositor.ID, n atspi.Node) atspi.Node {
	f, value := field{window, n.ID}, strikeText(striker, n.Value)
	if was, watched := v.before[f]; value == "" {
		delete(v.fields, f)
	} else if watched && value != was {
		v.fields[f] = v.typing
	}
	if name, veiled := v.fields[f]; veiled {
		value = secrets.Mark(name)
	}
	if n.Text != nil && value != n.Value {
		text := *n.Text
		text.Length += utf8.RuneCountInString(value) - utf8.RuneCountInString(n.Value)
		text.Caret, text.Selected = min(text.Caret, text.Length), min(text.Selected, text.Length)
		if n.Text.Selected == n.Text.Length {
			text.Selected = text.Length
		}
		n.Text = &text
	}
	n.Name, n.Value, n.Formula = strikeText(striker, n.Name), value, strikeText(striker, n.Formula)
	n.Children = slices.Clone(n.Children)
	for i, child := range n.Children {
		n.Children[i] = v.struck(striker, window, child)
	}
	return n
}

func strikeText(striker *secrets.Striker, text string) string {
	if len(text) >= mayBeCut {
		return striker.StrikeCut(text)
	}
	return striker.Strike(text)
}

// struckPhrases makes one word of each phrase that has a secret, and strikes that. A wide
// space or the end of a line may have parted a secret, and those phrases become one.
func struckPhrases(striker *secrets.Striker, phrases []ocr.Phrase) (struck []ocr.Phrase) {
	if striker == nil {
		return phrases
	}
	all, at := asWord(slices.Concat(phrases...)).Text, 0
	if striker.Strike(all) == all {
		return phrases
	}
	var joined ocr.Phrase
	for _, phrase := range phrases {
		joined, at = append(joined, phrase...), at+len(asWord(phrase).Text)+1
		if from, to := striker.Around(all, at); from < to {
			continue
		}
		if word := asWord(joined); striker.Strike(word.Text) != word.Text {
			joined = ocr.Phrase{{Text: striker.Strike(word.Text), Box: word.Box}}
		}
		struck, joined = append(struck, joined), nil
	}
	return struck
}

func asWord(phrase ocr.Phrase) (whole ocr.Word) {
	words := make([]string, len(phrase))
	for i, word := range phrase {
		words[i], whole.Box = word.Text, whole.Box.Union(word.Box)
	}
	whole.Text = strings.Join(words, " ")
	return whole
}

// Screenshots copies parts of the screen, with all that is known to show a secret in black.
func (d *Desktop) Screenshots(parts ...image.Rectangle) []*image.RGBA {
	if len(parts) == 0 {
		return nil
	}
	before := d.secretsNow()
	pictures := make([]*image.RGBA, len(parts))
	for i, part := range parts {
		pictures[i] = d.Screen.Screenshot(part)
	}
	boxes := slices.Concat(before, d.secretsNow()) // one may have come or moved meanwhile
	for _, picture := range pictures {
		blackOut(picture, boxes)
	}
	return pictures
}

func blackOut(picture *image.RGBA, boxes []image.Rectangle) {
	for _, box := range boxes {
		draw.Draw(picture, box, image.Black, image.Point{}, draw.Src)
	}
}

func (d *Desktop) secretsNow() []image.Rectangle {
	if d.Secrets.Striker() == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), coverTime)
	defer cancel()
	view, err := d.Look(ctx)
	if err != nil {
		return []image.Rectangle{{Max: d.Size()}}
	}
	return d.secretsIn(view)
}

// secretsIn returns the parts of the screen that may show a secret. A password field
// is one, as its tree need not say that it has been told to show its text.
func (d *Desktop) secretsIn(view *outline.View) (boxes []image.Rectangle) {
	if d.Secrets.Striker() == nil {
		return nil
	}
	d.looking.Lock()
	defer d.looking.Unlock()
	for e := range view.All() {
		w, box := e.Window, e.Box
		switch {
		case e == w.Root && d.veil.windows[w.ID] && (!w.HasTree || w.Stale || w.Cut):
		case e.States.Has(atspi.Password) && (e.Text == nil || e.Text.Length > 0):
		case !secrets.HasMark(e.Name) && !secrets.HasMark(e.Value):
			continue
		case e == w.Root || (e.Role == "document" && !secrets.HasMark(e.Value)): // it is named by its title
			box = w.Box
			box.Max.Y = box.Min.Y + titleBar
		}
		boxes = append(boxes, box)
	}
	return boxes
}
