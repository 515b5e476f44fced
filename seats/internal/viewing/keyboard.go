package viewing

import (
	"slices"

	"usher/compositor"
	"usher/internal/input"
)

// maxHeldKeys is more than two hands can hold. One more lets go of the oldest.
const maxHeldKeys = 32

// keyboard turns a viewer's keys into the seat's. A viewer's keysym is the
// character that its own layout made, so the modifiers that made it must not act
// on it again: Shift and 7 are a slash in Germany, and an ampersand here.
type keyboard struct {
	held []heldKey
	dead []input.Keysym // accents that wait for their letter
}

type heldKey struct {
	sym    input.Keysym // as the viewer named it
	sent   input.Keysym // as the seat was told, or 0
	lifted bool         // the seat has been told that this modifier is up
}

func (k *keyboard) press(sym input.Keysym) (events []input.Event) {
	sym = canonical(sym)
	if sym == 0 || sym.Modifier() && k.holds(sym) {
		return nil
	}
	events = k.releaseWhere(func(key heldKey) bool { return key.sym == sym })
	if len(k.held) == maxHeldKeys {
		oldest := k.held[0]
		events = k.releaseWhere(func(key heldKey) bool { return key == oldest })
	}
	key := heldKey{sym: sym}
	for _, next := range k.compose(sym) {
		if key.sent != 0 {
			events = append(events, input.Key{Sym: key.sent})
		}
		var before []input.Event
		key.sent, before = k.prepare(next)
		events = append(append(events, before...), input.Key{Sym: key.sent, Down: true})
	}
	k.held = append(k.held, key)
	return events
}

// prepare returns the keysym to press for sym, and how the modifiers must change first.
func (k *keyboard) prepare(sym input.Keysym) (input.Keysym, []input.Event) {
	if !prints(sym) || sym == ' ' {
		return sym, k.restore()
	}
	letter := sym|0x20 >= 'a' && sym|0x20 <= 'z'
	// Windows has no AltGr of its own, and holds these two for it.
	altGr := !letter && k.holds(input.ControlL) && k.holds(input.AltR)
	if letter && k.holds(input.ControlL, input.ControlR, input.AltL, input.AltR, input.SuperL, input.SuperR) {
		// In a shortcut, Shift alone decides the case. Caps Lock has no say.
		if sym |= 0x20; k.holds(input.ShiftL, input.ShiftR) {
			sym &^= 0x20
		}
	}
	return sym, k.lift(func(modifier input.Keysym) bool {
		if modifier == input.ShiftL || modifier == input.ShiftR {
			return !compositor.NeedsShift(sym)
		}
		return altGr && (modifier == input.ControlL || modifier == input.AltR)
	})
}

// lift has those of the held modifiers up that are in the way, and the others down.
func (k *keyboard) lift(inTheWay func(input.Keysym) bool) (events []input.Event) {
	for i, key := range k.held {
		if key.sym.Modifier() && inTheWay(key.sym) != key.lifted {
			k.held[i].lifted = !key.lifted
			events = append(events, input.Key{Sym: key.sym, Down: key.lifted})
		}
	}
	return events
}

func (k *keyboard) restore() []input.Event { return k.lift(func(input.Keysym) bool { return false }) }

func (k *keyboard) holds(syms ...input.Keysym) bool {
	return slices.ContainsFunc(k.held, func(key heldKey) bool { return slices.Contains(syms, key.sym) })
}

// release allows for viewers that name a key by what it means now: '!' goes down,
// Shift comes up, and then '1' does. Which key that was cannot be known, and one
// that is left down would repeat.
func (k *keyboard) release(sym input.Keysym) []input.Event {
	sym = canonical(sym)
	unknown := !k.holds(sym) && ambiguous(sym)
	return k.releaseWhere(func(key heldKey) bool { return key.sym == sym || unknown && ambiguous(key.sym) })
}

// ambiguous reports whether Shift may give the key of sym another name.
func ambiguous(sym input.Keysym) bool {
	return sym != 0 && (prints(sym) || isDead(sym) || sym == input.Tab || sym == leftTab)
}

func (k *keyboard) releaseWhere(match func(heldKey) bool) (events []input.Event) {
	for i, key := range slices.Backward(k.held) {
		if !match(key) {
			continue
		}
		if k.held = slices.Delete(k.held, i, i+1); key.sent != 0 && !key.lifted {
			events = append(events, input.Key{Sym: key.sent})
		}
	}
	return events
}
