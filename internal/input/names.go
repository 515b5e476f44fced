package input

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"usher/internal/suggest"
)

// keyNames has xkb's names and those that people and models use in their place.
var keyNames = func() map[string]Keysym {
	names := map[string]Keysym{
		"ctrl": ControlL, "control": ControlL, "Control_L": ControlL, "Control_R": ControlR,
		"shift": ShiftL, "Shift_L": ShiftL, "Shift_R": ShiftR,
		"alt": AltL, "option": AltL, "Alt_L": AltL, "Alt_R": AltR,
		"super": SuperL, "meta": SuperL, "win": SuperL, "cmd": SuperL, "Super_L": SuperL, "Super_R": SuperR,

		"Return": Return, "enter": Return, "Tab": Tab, "Escape": Escape, "esc": Escape,
		"BackSpace": BackSpace, "Delete": Delete, "del": Delete, "Insert": Insert, "ins": Insert,
		"Left": Left, "Right": Right, "Up": Up, "Down": Down,
		"ArrowLeft": Left, "ArrowRight": Right, "ArrowUp": Up, "ArrowDown": Down,
		"Home": Home, "End": End,
		"Page_Up": PageUp, "pgup": PageUp, "Prior": PageUp, "Page_Down": PageDown, "pgdn": PageDown, "Next": PageDown,
		"Menu": Menu, "ContextMenu": Menu, "Print": Print, "PrintScreen": Print, "Pause": Pause,
		"Caps_Lock": CapsLock, "Num_Lock": NumLock, "Scroll_Lock": ScrollLock,
		"KP_Enter": KPEnter, "KP_Add": KPAdd, "KP_Subtract": KPSubtract,
		"KP_Multiply": KPMultiply, "KP_Divide": KPDivide, "KP_Decimal": KPDecimal,

		"space": ' ', "exclam": '!', "quotedbl": '"', "numbersign": '#', "dollar": '$', "percent": '%',
		"ampersand": '&', "apostrophe": '\'', "parenleft": '(', "parenright": ')', "asterisk": '*',
		"plus": '+', "comma": ',', "minus": '-', "period": '.', "slash": '/', "colon": ':', "semicolon": ';',
		"less": '<', "equal": '=', "greater": '>', "question": '?', "at": '@', "bracketleft": '[',
		"backslash": '\\', "bracketright": ']', "asciicircum": '^', "underscore": '_', "grave": '`',
		"braceleft": '{', "bar": '|', "braceright": '}', "asciitilde": '~',
	}
	for n := range Keysym(24) {
		names[fmt.Sprintf("F%d", n+1)] = F1 + n
	}
	for n := range Keysym(10) {
		names[fmt.Sprintf("KP_%d", n)] = KP0 + n
	}
	return names
}()

var buttonNames = map[string]ButtonCode{
	"left": ButtonLeft, "right": ButtonRight, "middle": ButtonMiddle, "back": ButtonBack, "forward": ButtonForward,
}

// Chord is keys that go down in order and come up in reverse.
type Chord []Keysym

// Press returns the events that put the chord's keys down.
func (c Chord) Press() []Event {
	events := make([]Event, len(c))
	for i, sym := range c {
		events[i] = Key{Sym: sym, Down: true}
	}
	return events
}

// Release returns the events that let the chord's keys go.
func (c Chord) Release() []Event {
	events := make([]Event, len(c))
	for i, sym := range c {
		events[len(c)-1-i] = Key{Sym: sym}
	}
	return events
}

// ParseChords reads chords that are parted by spaces, such as "ctrl+a Delete".
func ParseChords(text string) ([]Chord, error) {
	var chords []Chord
	for field := range strings.FieldsSeq(strings.ReplaceAll(text, " + ", "+")) {
		chord, err := parseChord(field)
		if err != nil {
			return nil, err
		}
		chords = append(chords, chord)
	}
	if len(chords) == 0 {
		return nil, errors.New(`no key is named; write one such as "Return", "space" or "ctrl+s"`)
	}
	return chords, nil
}

func parseChord(text string) (Chord, error) {
	if text == "+" || strings.HasSuffix(text, "++") {
		text = strings.TrimSuffix(text, "+") + "plus"
	}
	var chord Chord
	for name := range strings.SplitSeq(text, "+") {
		if len(chord) > 0 {
			// "Ctrl+S" is how menus write ctrl+s; it does not mean Shift too.
			if r, size := utf8.DecodeRuneInString(name); size == len(name) && size > 0 {
				name = string(unicode.ToLower(r))
			}
		}
		sym, err := parseKey(name)
		if err != nil {
			return nil, err
		}
		chord = append(chord, sym)
	}
	return chord, nil
}

func parseKey(name string) (Keysym, error) {
	if runes := []rune(name); len(runes) == 1 && !unicode.IsControl(runes[0]) {
		return KeysymOf(runes[0]), nil
	}
	bare := strings.ReplaceAll(name, "_", "")
	for known, sym := range keyNames {
		if strings.EqualFold(bare, strings.ReplaceAll(known, "_", "")) {
			return sym, nil
		}
	}
	if joined := strings.ReplaceAll(name, "-", "+"); joined != name {
		if _, err := parseChord(joined); err == nil {
			return 0, errors.New(suggest.Unknown("key", name, []string{joined}))
		}
	}
	return 0, errors.New(suggest.Unknown("key", name, slices.Sorted(maps.Keys(keyNames))))
}

// ParseButton reads the name of a pointer button. No name is the left one.
func ParseButton(name string) (ButtonCode, error) {
	if name == "" {
		return ButtonLeft, nil
	}
	if code, ok := buttonNames[strings.ToLower(name)]; ok {
		return code, nil
	}
	return 0, errors.New(suggest.Unknown("button", name, slices.Sorted(maps.Keys(buttonNames))))
}
