package input

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestKeysAreReadAsPeopleWriteThem(t *testing.T) {
	for text, want := range map[string][]Chord{
		"ctrl+s":        {{ControlL, 's'}},
		"Ctrl+S":        {{ControlL, 's'}},
		"Ctrl + S":      {{ControlL, 's'}},
		"ctrl+shift+F4": {{ControlL, ShiftL, F1 + 3}},
		"S":             {{'S'}},
		"enter":         {{Return}},
		"PAGEDOWN":      {{PageDown}},
		"ctrl++":        {{ControlL, '+'}},
		"+":             {{'+'}},
		"_":             {{'_'}},
		"é ж":           {{0xe9}, {0x01000436}},
		"ctrl+a Delete": {{ControlL, 'a'}, {Delete}},
	} {
		got, err := ParseChords(text)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%q: %v %s", text, err, diff)
		}
	}
}

func TestAnUnknownKeyNamesTheNearestOne(t *testing.T) {
	for text, want := range map[string]string{
		"Retrun": `"Return"`, "ctlr+s": `"ctrl"`, "ctrl-s": `"ctrl+s"`, " ": `"space"`, "ctrl+": "unknown key",
	} {
		if _, err := ParseChords(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want a mention of %s", text, err, want)
		}
	}
}

func FuzzParseChords(f *testing.F) {
	f.Add("ctrl+shift++ a-b")
	f.Fuzz(func(t *testing.T, text string) {
		if chords, err := ParseChords(text); err == nil && (len(chords) == 0 || len(chords[0]) == 0) {
			t.Errorf("%q gave no keys and no error", text)
		}
	})
}
