package desktop

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"sync"
	"time"

	"usher/compositor"
	"usher/seats/internal/ocr"
	"usher/seats/internal/outline"
)

// pixelsTime is how long the pixels of one search may take to read.
const pixelsTime = 20 * time.Second

var (
	errNoTesseract = errors.New("tesseract, which would read it, is not installed (the package is tesseract-ocr)")
	errPassword    = errors.New("it has had a password field, which it may show")
)

// pixels is what a desktop keeps for reading text from its screen.
type pixels struct {
	reader ocr.Reader
	// withPassword has the IDs of the windows in which a password field has had the
	// keyboard. Without a tree, there is no telling where in them it is.
	withPassword sync.Map
}

func (p *pixels) note(scene compositor.Scene) {
	for _, w := range scene.Windows {
		if w.Focused && scene.Sensitive {
			p.withPassword.Store(w.ID, true)
		}
	}
}

// ReadPixels returns v with the text in its pixels, if a target may be there and
// is in no tree. What keeps that text from being read is in the view's Unread.
func (d *Desktop) ReadPixels(ctx context.Context, v *outline.View, t outline.Target) (*outline.View, error) {
	t = d.Refs.InPixels(t)
	blind := v.Blind(t)
	if len(blind) == 0 {
		return v, nil
	}
	limited, cancel := context.WithTimeoutCause(ctx, pixelsTime, fmt.Errorf("tesseract took more than %v", pixelsTime))
	defer cancel()
	phrases := map[*outline.Element][]ocr.Phrase{}
	var unread error
	for _, e := range blind {
		var err error
		if phrases[e], err = d.phrasesIn(limited, v, e); err != nil {
			unread = fmt.Errorf("the text in the pixels of %s was not searched: %w", e, err)
		}
	}
	d.looking.Lock()
	defer d.looking.Unlock()
	with := v.WithPixels(phrases, t.Name, d.Refs)
	with.Unread = unread
	return with, errors.Join(ctx.Err(), d.saveRefs())
}

func (d *Desktop) phrasesIn(ctx context.Context, v *outline.View, e *outline.Element) ([]ocr.Phrase, error) {
	if _, has := d.pixels.withPassword.Load(e.Window.ID); has && !e.Window.HasTree {
		return nil, errPassword
	}
	picture := d.Screen.Screenshot(e.Box)
	// The view tells where passwords are only while the windows are as they were.
	if !sameLayout(v.Scene, d.Screen.Scene()) {
		return nil, errors.New("the windows changed meanwhile; try again")
	}
	blackOut(picture, append(v.Unreadable(e), d.secretsIn(v)...))
	// An application chooses the pixels that tesseract parses, so it runs in the sandbox.
	phrases, err := d.pixels.reader.Read(ctx, picture, d.Filter)
	if errors.Is(err, exec.ErrNotFound) {
		return nil, errNoTesseract
	}
	return struckPhrases(d.Secrets.Striker(), phrases), err
}

func sameLayout(a, b compositor.Scene) bool {
	return slices.EqualFunc(a.Windows, b.Windows, func(a, b compositor.Window) bool { return a.ID == b.ID && a.Box == b.Box })
}
