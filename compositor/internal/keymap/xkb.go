package keymap

import (
	"fmt"
	"strings"

	"usher/internal/input"
)

// xkbOffset is what XKB adds to Linux's key codes.
const xkbOffset = 8

// template includes no file, so a client compiles it at once and needs no XKB data.
const template = `xkb_keymap {
xkb_keycodes "usher" {
minimum = 8; maximum = 255;
%sindicator 1 = "Caps Lock"; indicator 2 = "Num Lock";
};
xkb_types "usher" {
virtual_modifiers NumLock, Alt, Super;
type "ONE_LEVEL" { modifiers = none; level_name[1] = "Any"; };
type "TWO_LEVEL" { modifiers = Shift; map[Shift] = 2; level_name[1] = "Base"; level_name[2] = "Shift"; };
type "ALPHABETIC" { modifiers = Shift+Lock; map[Shift] = 2; map[Lock] = 2; level_name[1] = "Base"; level_name[2] = "Caps"; };
type "KEYPAD" { modifiers = NumLock; map[NumLock] = 2; level_name[1] = "Base"; level_name[2] = "Number"; };
};
xkb_compatibility "usher" {
virtual_modifiers NumLock, Alt, Super;
interpret Caps_Lock { action = LockMods(modifiers = Lock); };
interpret Num_Lock { virtualModifier = NumLock; action = LockMods(modifiers = modMapMods); };
interpret Alt_L { virtualModifier = Alt; action = SetMods(modifiers = modMapMods); };
interpret Super_L { virtualModifier = Super; action = SetMods(modifiers = modMapMods); };
interpret Any+AnyOf(all) { action = SetMods(modifiers = modMapMods); };
indicator "Caps Lock" { whichModState = locked; modifiers = Lock; };
indicator "Num Lock" { whichModState = locked; modifiers = NumLock; };
};
xkb_symbols "usher" {
name[1] = "English (US)";
%smodifier_map Shift { Shift_L, Shift_R };
modifier_map Lock { Caps_Lock };
modifier_map Control { Control_L, Control_R };
modifier_map Mod1 { Alt_L, Alt_R };
modifier_map Mod2 { Num_Lock };
modifier_map Mod4 { Super_L, Super_R };
};
};
`

// Text returns m in XKB's text format.
func (m *Map) Text() string {
	var levels [256 - xkbOffset]struct{ plain, shifted input.Keysym }
	for sym, stroke := range us {
		if stroke.Shift {
			levels[stroke.Code].shifted = sym
		} else {
			levels[stroke.Code].plain = sym
		}
	}
	if m != nil {
		for code, sym := range m.swapped {
			levels[code].plain, levels[code].shifted = sym, 0
		}
	}
	var codes, symbols strings.Builder
	for code, key := range levels {
		if key.plain == 0 {
			continue
		}
		kind, syms := "ONE_LEVEL", fmt.Sprintf("%#x", key.plain)
		if key.shifted != 0 {
			kind, syms = "TWO_LEVEL", fmt.Sprintf("%#x, %#x", key.plain, key.shifted)
		}
		if key.plain >= 'a' && key.plain <= 'z' {
			kind = "ALPHABETIC"
		}
		fmt.Fprintf(&codes, "<K%d> = %d;\n", code, code+xkbOffset)
		fmt.Fprintf(&symbols, "key <K%d> { type = %q, [ %s ] };\n", code, kind, syms)
	}
	return fmt.Sprintf(template, codes.String(), symbols.String())
}
