package compositor

import (
	"context"
	"errors"
	"strings"
	"time"
	"unicode/utf8"

	"usher/compositor/internal/keymap"
	"usher/internal/input"
)

// How many characters are typed as keys between round trips.
const minKeyBatch, maxKeyBatch = 16, 256

// nextKeyBatch suits the batch to how long the client took over the last. One that is
// short of processor time would else seem to have stalled.
func nextKeyBatch(last int, took, patience time.Duration) int {
	if took < patience/20 {
		return min(2*last, maxKeyBatch)
	}
	return max(last/2, minKeyBatch)
}

// Type types text of any script and length into the focused window, after
// letting go of held keys. A client that has text input enabled is given the
// text itself, line breaks and tabs included; any other gets keys, with Return
// for a line break. Each part waits until the client has handled the one before,
// and ErrStalled means that this took over 5 seconds.
func (s *Seat) Type(ctx context.Context, text string) error {
	if !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		return errors.New("only valid UTF-8 without NUL can be typed")
	}
	const maxRetries = 20 // for a client that answers every done with a commit
	for retries, batch := 0, minKeyBatch; ; {
		// Even the first part waits: a click or a key before it may yet move the
		// focus to a field, and clients apply text ahead of keys that they queued.
		began := time.Now()
		if err := s.awaitReader(ctx); err != nil {
			return err
		}
		batch = nextKeyBatch(batch, time.Since(began), s.patience)
		finished := false
		err := s.try(func() error {
			if field := s.textField(); field != nil && retries < maxRetries && !field.confirm() {
				retries++
				return nil
			}
			if finished, retries = text == "", 0; s.focus == nil && !finished {
				return ErrNoFocus
			}
			text = s.typeSome(text, batch)
			return nil
		})
		if err != nil || finished {
			return err
		}
	}
}

// typeSome types the start of text, and returns the rest.
func (s *Seat) typeSome(text string, batch int) (rest string) {
	if text == "" || s.keyboardTarget().client.full() {
		return text
	}
	s.releaseKeys()
	if field := s.textField(); field != nil {
		n := cut(text, maxCommit)
		field.insert(text[:n])
		return text[n:]
	}
	syms, ends := keysyms(text, batch)
	m, n := keymap.Plan(syms, nil)
	s.swapKeymap(m)
	for _, sym := range syms[:n] {
		s.pressKey(sym)
		s.releaseKey(sym)
	}
	return text[ends[n-1]:]
}

// keysyms returns the keys for the start of text, and where each ends in it.
func keysyms(text string, most int) (syms []input.Keysym, ends []int) {
	for at := 0; at < len(text) && len(syms) < most; {
		r, size := utf8.DecodeRuneInString(text[at:])
		if strings.HasPrefix(text[at:], "\r\n") {
			size = 2
		}
		at += size
		syms, ends = append(syms, input.KeysymOf(r)), append(ends, at)
	}
	return syms, ends
}

// cut returns the length of the most whole characters of text that fit in limit bytes.
func cut(text string, limit int) int {
	if len(text) <= limit {
		return len(text)
	}
	for !utf8.RuneStart(text[limit]) {
		limit--
	}
	return limit
}
