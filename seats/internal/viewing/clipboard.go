package viewing

import (
	"context"

	"usher/internal/input"
)

// offer is text from a viewer's own clipboard that the seat has not had yet.
type offer struct {
	text string
	// serial is that of the seat's clipboard then. What is copied later wins.
	serial uint64
}

func (d *desktop) SetClipboard(text string) {
	d.offer = &offer{text: text, serial: d.seat.Screen.ClipboardSerial()}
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
	if d.offer != nil && d.offer.serial == d.seat.Screen.ClipboardSerial() {
		_ = d.seat.Screen.SetClipboard(d.offer.text) // what is too long is not pasted
	}
	d.offer = nil
}

func (d *desktop) Clipboard(ctx context.Context) string {
	text, _ := d.seat.Screen.Clipboard(ctx) // what is no text is not sent
	return text
}
