package viewing

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"usher/internal/input"
)

var named = map[string]input.Keysym{
	"shift": input.ShiftL, "ctrl": input.ControlL, "alt": input.AltL, "ralt": input.AltR, "meta": 0xffe7,
	"caps": input.CapsLock, "altgr": 0xfe03, "left": input.Left, "kpleft": 0xff96, "space": ' ', "back": input.BackSpace,
	"acute": 0xfe51, "circumflex": 0xfe52, "alpha": 0x7e1, "nul": 0,
}

func symOf(name string) input.Keysym {
	if sym, ok := named[name]; ok {
		return sym
	}
	return input.KeysymOf([]rune(name)[0])
}

// strokes reads "+a" as a press, "-a" as a release and "a" as both.
func strokes(text string) (keys []input.Key) {
	for word := range strings.FieldsSeq(text) {
		sym := symOf(strings.TrimLeft(word, "+-"))
		if word[0] != '-' {
			keys = append(keys, input.Key{Sym: sym, Down: true})
		}
		if word[0] != '+' {
			keys = append(keys, input.Key{Sym: sym})
		}
	}
	return keys
}

func (k *keyboard) play(keys []input.Key) (events []input.Event) {
	for _, key := range keys {
		if key.Down {
			events = append(events, k.press(key.Sym)...)
		} else {
			events = append(events, k.release(key.Sym)...)
		}
	}
	return events
}

func TestTheKeysymDecidesTheCharacter(t *testing.T) {
	for _, test := range []struct{ name, viewer, seat string }{
		{"Shift that the character needs stays", "+shift A -shift", "+shift A -shift"},
		{"a German slash", "+shift / -shift", "+shift -shift /"},
		{"a lifted Shift comes back", "+shift 1 left -shift", "+shift -shift 1 +shift left -shift"},
		{"Caps Lock", "caps A +shift a -shift", "A +shift -shift a"},
		{"a shortcut under Caps Lock", "+ctrl C -ctrl", "+ctrl c -ctrl"},
		{"a shortcut with Shift", "+ctrl +shift t -shift -ctrl", "+ctrl +shift T -shift -ctrl"},
		{"AltGr", "+altgr @ -altgr", "@"},
		{"AltGr from Windows", "+ctrl +ralt € -ralt -ctrl", "+ctrl +ralt -ctrl -ralt €"},
		{"Meta and the keypad", "+meta kpleft -alt", "+alt left -alt"},
		{"a dead key", "acute e", "é"},
		{"a dead key and Shift", "+shift circumflex O -shift", "+shift -shift Ô"},
		{"two dead keys", "acute circumflex e", "ế"},
		{"a dead key alone", "circumflex space acute acute", "^ '"},
		{"a dead key that does not fit", "circumflex q", "^ q"},
		{"a dead key taken back", "acute back e", "e"},
		{"a dead key on an old keysym", "acute alpha", "acute alpha"},
		{"a key that comes up under another name", "+shift +! -shift -1", "+shift +! -shift -!"},
		{"keys that overlap", "+a +b -a -b", "+a +b -a -b"},
		{"a key that repeats", "+ctrl +ctrl +a +a -a", "+ctrl a a"},
		{"releases with no press", "-ctrl -a nul", ""},
	} {
		got := new(keyboard).play(strokes(test.viewer))
		if got, want := fmt.Sprint(got), fmt.Sprint(strokes(test.seat)); got != want {
			t.Errorf("%s: got %s, want %s", test.name, got, want)
		}
	}
}

func TestNoKeysLeaveOneDownOnceAllAreLetGo(t *testing.T) {
	sym := rapid.OneOf(
		rapid.SampledFrom(slices.Sorted(maps.Values(named))),
		rapid.Map(rapid.RuneFrom([]rune("aAé1!")), input.KeysymOf),
		rapid.Map(rapid.Uint32(), func(n uint32) input.Keysym { return input.Keysym(n) }),
	)
	key := rapid.Custom(func(t *rapid.T) input.Key {
		return input.Key{Sym: sym.Draw(t, "sym"), Down: rapid.Bool().Draw(t, "down")}
	})
	rapid.Check(t, func(t *rapid.T) {
		var k keyboard
		events := k.play(rapid.SliceOfN(key, 0, 200).Draw(t, "keys"))
		if len(k.held) > maxHeldKeys || len(k.dead) > maxDeadKeys {
			t.Fatalf("it keeps %+v", k)
		}
		down := map[input.Keysym]bool{}
		for _, e := range append(events, k.releaseWhere(func(heldKey) bool { return true })...) {
			down[e.(input.Key).Sym] = e.(input.Key).Down
		}
		if slices.Contains(slices.Collect(maps.Values(down)), true) {
			t.Fatalf("these are left: %v", down)
		}
	})
}
