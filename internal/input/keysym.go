package input

import "unicode"

// Keysym is an X11 keysym.
type Keysym uint32

// The keys that stand for no character.
const (
	BackSpace  Keysym = 0xff08
	Tab        Keysym = 0xff09
	Return     Keysym = 0xff0d
	Pause      Keysym = 0xff13
	ScrollLock Keysym = 0xff14
	Escape     Keysym = 0xff1b
	Home       Keysym = 0xff50
	Left       Keysym = 0xff51
	Up         Keysym = 0xff52
	Right      Keysym = 0xff53
	Down       Keysym = 0xff54
	PageUp     Keysym = 0xff55
	PageDown   Keysym = 0xff56
	End        Keysym = 0xff57
	Print      Keysym = 0xff61
	Insert     Keysym = 0xff63
	Menu       Keysym = 0xff67
	NumLock    Keysym = 0xff7f
	KPEnter    Keysym = 0xff8d
	KPMultiply Keysym = 0xffaa
	KPAdd      Keysym = 0xffab
	KPSubtract Keysym = 0xffad
	KPDecimal  Keysym = 0xffae
	KPDivide   Keysym = 0xffaf
	KP0        Keysym = 0xffb0 // KP0 + n is the keypad's digit n
	F1         Keysym = 0xffbe // F1 + n - 1 is Fn, up to F24
	ShiftL     Keysym = 0xffe1
	ShiftR     Keysym = 0xffe2
	ControlL   Keysym = 0xffe3
	ControlR   Keysym = 0xffe4
	CapsLock   Keysym = 0xffe5
	AltL       Keysym = 0xffe9
	AltR       Keysym = 0xffea
	SuperL     Keysym = 0xffeb
	SuperR     Keysym = 0xffec
	Delete     Keysym = 0xffff
)

// unicodeBase is added to a character beyond Latin-1 to make its keysym.
const unicodeBase = 0x01000000

// KeysymOf returns the keysym that types r.
func KeysymOf(r rune) Keysym {
	switch {
	case r == '\n' || r == '\r':
		return Return
	case r == '\t':
		return Tab
	case r <= unicode.MaxLatin1 && !unicode.IsControl(r):
		return Keysym(r)
	}
	return unicodeBase + Keysym(r)
}

// Printable reports whether k types a character, on the keypad or off it.
func (k Keysym) Printable() bool {
	return k <= unicode.MaxLatin1 || k >= unicodeBase || (k >= KPMultiply && k <= KP0+9)
}

// Modifier reports whether k changes the meaning of other keys.
func (k Keysym) Modifier() bool {
	return k >= ShiftL && k <= SuperR
}
