package viewing

import (
	"context"
	"image"
	"time"

	"usher/internal/input"
	"usher/protocols"
)

// hoverTime is how long mere motion waits for an application that reads nothing.
// The click that would get a person away from it may be next in line.
const hoverTime = 50 * time.Millisecond

// pressed is what each of RFB's buttons does.
var pressed = [8]input.Event{
	input.Button{Code: input.ButtonLeft, Down: true},
	input.Button{Code: input.ButtonMiddle, Down: true},
	input.Button{Code: input.ButtonRight, Down: true},
	input.Scroll{DY: -1},
	input.Scroll{DY: 1},
	input.Scroll{DX: -1},
	input.Scroll{DX: 1},
	input.Button{Code: input.ButtonBack, Down: true},
}

// hands are what a viewer holds down.
type hands struct {
	mask uint8 // its buttons, as it last gave them

	hold     *protocols.Hold // that the rest belongs to
	buttons  uint8           // those that the seat was told of
	keyboard keyboard
}

// asPerson runs f if the seat is held, after taking it for a press.
func (d *desktop) asPerson(press bool, f func()) {
	if press {
		defer func() { d.pressedAt = time.Now() }()
		if d.seat.Hold() == nil && (time.Since(d.pressedAt) < backlog || d.seat.Take(d.ctx) != nil) {
			return
		}
	}
	d.seat.AsPerson(func() {
		if hold := d.seat.Hold(); hold != d.hands.hold {
			d.hands = hands{mask: d.hands.mask, hold: hold}
		}
		if f(); press {
			d.seat.Typing.last.Store(new(time.Now()))
		}
	})
}

// send gives each event its own try, so that no release is lost behind a press
// that an application did not read.
func (d *desktop) send(ctx context.Context, events ...input.Event) {
	for _, e := range events {
		_ = d.seat.Screen.Input(ctx, e)
	}
}

func (d *desktop) Key(keysym uint32, down bool) {
	d.asPerson(down, func() {
		if k := &d.hands.keyboard; down {
			if k.pastes(input.Keysym(keysym)) {
				d.giveOffer()
			}
			d.send(d.ctx, k.press(input.Keysym(keysym))...)
		} else {
			d.send(context.Background(), k.release(input.Keysym(keysym))...)
		}
	})
}

func (d *desktop) Pointer(at image.Point, mask uint8) {
	h := &d.hands
	down := mask &^ h.mask
	h.mask = mask
	d.asPerson(down != 0, func() {
		if down != 0 {
			d.send(d.ctx, append(h.keyboard.restore(), input.Motion{To: at})...)
		} else {
			hover, cancel := context.WithTimeout(d.ctx, hoverTime)
			defer cancel()
			d.send(hover, input.Motion{To: at})
		}
		d.send(context.Background(), h.releaseButtons(^mask)...)
		for bit, event := range pressed {
			if down>>bit&1 != 0 {
				d.send(d.ctx, event)
			}
		}
		h.buttons |= down
	})
}

func (h *hands) releaseButtons(which uint8) (events []input.Event) {
	for bit, event := range pressed {
		if button, ok := event.(input.Button); ok && (h.buttons&which)>>bit&1 != 0 {
			events = append(events, input.Button{Code: button.Code})
		}
	}
	h.buttons &^= which
	return events
}

func (d *desktop) letGo() {
	d.asPerson(false, func() {
		events := d.hands.keyboard.releaseWhere(func(heldKey) bool { return true })
		d.send(context.Background(), append(events, d.hands.releaseButtons(0xff)...)...)
	})
}
