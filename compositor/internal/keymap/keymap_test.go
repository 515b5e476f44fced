package keymap

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"usher/internal/input"
)

func TestTheUSKeymapHasEveryNamedKeyAndAllOfASCII(t *testing.T) {
	chords, err := input.ParseChords("BackSpace Tab Return Pause Scroll_Lock Escape Home Left Up Right Down Page_Up " +
		"Page_Down End Print Insert Menu Num_Lock KP_Enter KP_Multiply KP_Add KP_Subtract KP_Decimal KP_Divide KP_0 KP_9 " +
		"F1 F12 F13 F24 Shift_L Shift_R Control_L Control_R Caps_Lock Alt_L Alt_R Super_L Super_R Delete")
	if err != nil {
		t.Fatal(err)
	}
	syms := slices.Concat(chords...)
	for sym := input.Keysym(' '); sym <= '~'; sym++ {
		syms = append(syms, sym)
	}
	seen := map[Stroke]bool{}
	for _, sym := range syms {
		stroke, ok := (*Map)(nil).Find(sym)
		if !ok || seen[stroke] {
			t.Errorf("keysym %#x has no stroke of its own: %+v", sym, stroke)
		}
		seen[stroke] = true
	}
}

func TestXKBCompilesAKeymapWithoutComplaintOrItsDataFiles(t *testing.T) {
	m, _ := Plan([]input.Keysym{input.KeysymOf('é'), input.KeysymOf('😀')}, nil)
	cmd := exec.Command("xkbcli", "compile-keymap", "--include", t.TempDir(), "--from-xkb")
	var complaints strings.Builder
	cmd.Env, cmd.Stdin, cmd.Stderr = []string{"XKB_LOG_LEVEL=warning"}, strings.NewReader(m.Text()), &complaints
	out, err := cmd.Output()
	if len(out) == 0 || complaints.Len() > 0 { // the exit status of xkbcli 1.5 means nothing
		t.Fatalf("%v: %s", err, &complaints)
	}
	for _, want := range []string{`<K2>[^}]*eacute`, `<K3>[^}]*U0*1F600`, `<K30>[^}]*a, +A`, `Mod1 \{[^}]*<K56>`, `<K30> += 38`} {
		if !regexp.MustCompile(want).Match(out) {
			t.Errorf("no %s in:\n%s", want, out)
		}
	}
}

func TestAPlanMakesItsKeysymsOnPrintingKeysThatAreFree(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var syms []input.Keysym
		for _, r := range rapid.SliceOfN(rapid.Int32Range(' ', 400), 1, 200).Draw(t, "text") {
			syms = append(syms, input.KeysymOf(r))
		}
		held := rapid.SliceOfN(rapid.SampledFrom(spare), 0, 3).Draw(t, "held")
		m, n := Plan(syms, held)
		if n < min(len(syms), len(spare)-len(held)) {
			t.Fatalf("only %d of %d were planned", n, len(syms))
		}
		makes := map[Stroke]input.Keysym{}
		for _, sym := range syms[:n] {
			stroke, ok := m.Find(sym)
			if other, taken := makes[stroke]; !ok || taken && other != sym {
				t.Fatalf("keysym %#x has no stroke of its own", sym)
			}
			if _, plain := us[sym]; !plain && (!slices.Contains(spare, stroke.Code) || slices.Contains(held, stroke.Code)) {
				t.Fatalf("keysym %#x is on key %d", sym, stroke.Code)
			}
			makes[stroke] = sym
		}
	})
}
