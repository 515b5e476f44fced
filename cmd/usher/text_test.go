package main

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/sys/unix"
)

func TestTextThatCouldSteerATerminalIsSpelledOut(t *testing.T) {
	for text, want := range map[string]string{
		"a\tb\r\nc\n":            "a\tb\nc\n",
		"\x1b]52;c;eA==\a":       `\x1b]52;c;eA==\x07`,
		"safe\rEVIL\b\x7f":       `safe\x0dEVIL\x08\x7f`,
		"\u009b2J \x9b2J":        `\u009b2J \x9b2J`,
		"a\u202eb\u2066c\u2028":  `a\u202eb\u2066c\u2028`,
		"שלום 👩\u200d💻 é \ufffd": "שלום 👩\u200d💻 é \ufffd",
	} {
		if got := safe(text); got != want {
			t.Errorf("safe(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestACommandsOutputIsMadeSafeForATerminalAndOnlyForThat(t *testing.T) {
	master, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = master.Close() }()
	if got := outputFor(master, "\x1b[2J"); got != `\x1b[2J` {
		t.Errorf("a terminal gets %q", got)
	}
	if got := outputFor(new(strings.Builder), "\x1b[2J"); got != "\x1b[2J" {
		t.Errorf("a pipe gets %q", got)
	}
}

func FuzzPrintedTextIsHarmlessAndJSONKeepsItsValue(f *testing.F) {
	f.Add("a\x1b[2J\u202e\u009b\x7f\\\n\xff")
	f.Fuzz(func(t *testing.T, text string) {
		var out strings.Builder
		(&app{stdout: &out, json: true}).report(text, "")
		for _, printed := range []string{safe(text), out.String()} {
			if !utf8.ValidString(printed) || strings.ContainsFunc(printed, harmful) {
				t.Errorf("%q is printed as %q", text, printed)
			}
		}
		var back string
		if err := json.Unmarshal([]byte(out.String()), &back); err != nil || back != string([]rune(text)) {
			t.Errorf("%q comes back as %q, %v", text, back, err)
		}
		if line := oneLine(text, 10); strings.ContainsAny(line, "\n\t") {
			t.Errorf("%q is not one line", line)
		}
	})
}

func TestOutputThatCannotBeWrittenFailsTheCommand(t *testing.T) {
	t.Setenv("USHER_HOME", t.TempDir())
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = full.Close() }()
	var stderr strings.Builder
	if status := (&app{stdout: full, stderr: &stderr}).execute(t.Context(), []string{"stop"}); status != statusFailed {
		t.Errorf("status %d: %s", status, &stderr)
	}
}

func TestASeatGetsATimeZoneThatNeedsNoFileOfItsMaker(t *testing.T) {
	for zone, want := range map[string]string{
		"Asia/Tokyo": "Asia/Tokyo", ":Asia/Tokyo": "Asia/Tokyo", "": "UTC", "EST5EDT": "EST5EDT",
		":/usr/share/zoneinfo/Europe/Lisbon": "Europe/Lisbon",
	} {
		t.Setenv("TZ", zone)
		if got := timeZone(); got != want {
			t.Errorf("TZ=%s gives %q, want %q", zone, got, want)
		}
	}
}
