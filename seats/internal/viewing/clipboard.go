package viewing

import (
	"context"
	"sync/atomic"

	"usher/internal/input"
)

// offer is the text on a viewer's own clipboard, as far as that is known.
type offer struct {
	text atomic.Pointer[string]
	// given says that the seat has had it in this hold.
	given bool
}

func (d *desktop) SetClipboard(text string) {
	d.offer.text.Store(&text)
	d.offer.given = false
	d.asPerson(false, d.giveOffer)
}

// pastes reports whether sym would complete Ctrl+V or Shift+Insert. Viewers send
// their clipboard unasked, so what was on it before a hold waits for that.
func (k *keyboard) pastes(sym input.Keysym) bool {
	control, shift := k.holds(input.ControlL) || k.holds(input.ControlR), k.holds(input.ShiftL) || k.holds(input.ShiftR)
	return (control && (sym == 'v' || sym == 'V')) || (shift && sym == input.Insert)
}

// giveOffer needs the seat to be held.
func (d *desktop) giveOffer() {
	if text := d.offer.text.Load(); text != nil && !d.offer.given {
		d.offer.given = true
		_ = d.seat.Screen.SetClipboard(*text) // what is too long is not pasted
	}
}

// Clipboard forgets an offer that the seat's text is about to replace.
func (d *desktop) Clipboard(ctx context.Context) string {
	offered := d.offer.text.Load()
	text, err := d.seat.Screen.Clipboard(ctx)
	if err != nil {
		return ""
	}
	if offered != nil && text != "" && text != *offered {
		d.offer.text.CompareAndSwap(offered, nil)
	}
	return text
}
