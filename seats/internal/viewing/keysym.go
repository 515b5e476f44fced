package viewing

import (
	"slices"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"usher/internal/input"
)

const (
	leftTab input.Keysym = 0xfe20
	// The keysyms below firstFunction are characters, those above Latin-1 in
	// X11's old numbering.
	firstFunction input.Keysym = 0xfd00
	firstDead     input.Keysym = 0xfe50
	lastDead      input.Keysym = 0xfe93
	unicodeBase   input.Keysym = 0x01000000
	void          input.Keysym = 0xffffff
	lastKeysym    input.Keysym = 0x1fffffff

	maxDeadKeys = 2 // in a row
)

// aliases are the keys that the seat's keyboard has under another name. Those
// that only choose among a key's meanings come to nothing, as the keysyms that
// follow have the choice in them.
var aliases = map[input.Keysym]input.Keysym{
	input.CapsLock: 0, input.NumLock: 0, 0xffe6: 0, // Shift_Lock
	0xff7e: 0, // Mode_switch
	void:   0,

	0xffe7: input.AltL, 0xffe8: input.AltR, // Meta
	0xffed: input.SuperL, 0xffee: input.SuperR, // Hyper

	// The keypad.
	0xff80: ' ', 0xff89: input.Tab, 0xffac: ',', 0xffbd: '=',
	0xff95: input.Home, 0xff96: input.Left, 0xff97: input.Up, 0xff98: input.Right, 0xff99: input.Down,
	0xff9a: input.PageUp, 0xff9b: input.PageDown, 0xff9c: input.End, 0xff9e: input.Insert, 0xff9f: input.Delete,

	// Scripts send these characters as they are.
	'\b': input.BackSpace, '\t': input.Tab, '\n': input.Return, '\r': input.Return,
}

// canonical returns the seat's name for a viewer's keysym, or 0 to leave it out.
func canonical(sym input.Keysym) input.Keysym {
	if sym >= unicodeBase && sym <= unicodeBase+unicode.MaxLatin1 {
		sym -= unicodeBase
	}
	if alias, ok := aliases[sym]; ok {
		return alias
	}
	const firstLevel, lastLevel = 0xfe01, 0xfe13 // ISO's shifts, latches and locks, AltGr among them
	if sym >= firstLevel && sym <= lastLevel || sym > lastKeysym || sym <= unicode.MaxLatin1 && unicode.IsControl(rune(sym)) {
		return 0
	}
	return sym
}

func prints(sym input.Keysym) bool { return sym < firstFunction || sym.Printable() }

func isDead(sym input.Keysym) bool { return sym >= firstDead && sym <= lastDead }

// accents has the combining and the spacing form of the dead keys, from firstDead on.
var accents = [...]struct{ combining, spacing rune }{
	{0x300, '`'}, {0x301, '\''}, {0x302, '^'}, {0x303, '~'}, {0x304, '¯'}, {0x306, '˘'}, {0x307, '˙'},
	{0x308, '"'}, {0x30a, '°'}, {0x30b, '˝'}, {0x30c, 'ˇ'}, {0x327, '¸'}, {0x328, '˛'},
}

// compose returns what to type for a key, in view of the dead keys before it.
// Accents are put on here, as not every application can. What is beyond that goes
// to the application as it came.
func (k *keyboard) compose(sym input.Keysym) []input.Keysym {
	dead := k.dead
	if sym.Modifier() {
		return []input.Keysym{sym}
	}
	k.dead = nil
	switch {
	case len(dead) == 1 && (sym == ' ' || sym == dead[0]):
		return []input.Keysym{spacing(dead[0])}
	case sym >= firstDead && int(sym-firstDead) < len(accents) && len(dead) < maxDeadKeys:
		k.dead = slices.Concat(dead, []input.Keysym{sym})
		return nil
	case len(dead) > 0 && (sym == input.BackSpace || sym == input.Escape):
		return nil
	case len(dead) == 0 || !prints(sym) && !isDead(sym):
		return []input.Keysym{sym}
	}
	letter, known := runeOf(sym)
	if !known {
		return append(dead, sym)
	}
	text := string(letter)
	for i := range dead {
		text += string(accents[dead[len(dead)-1-i]-firstDead].combining)
	}
	if text = norm.NFC.String(text); utf8.RuneCountInString(text) == 1 {
		return []input.Keysym{input.KeysymOf([]rune(text)[0])}
	}
	for i := range dead {
		dead[i] = spacing(dead[i])
	}
	return append(dead, sym)
}

func spacing(dead input.Keysym) input.Keysym { return input.KeysymOf(accents[dead-firstDead].spacing) }

func runeOf(sym input.Keysym) (r rune, known bool) {
	if sym >= unicodeBase {
		return rune(sym - unicodeBase), sym-unicodeBase <= unicode.MaxRune
	}
	return rune(sym), sym <= unicode.MaxLatin1
}
