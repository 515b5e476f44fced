package steps

import (
	"strings"
	"testing"

	"usher/protocols"
)

// export takes entries as "KIND BODY". Holds, and those with a * before their kind, are of no run.
func export(entries ...string) (file string, notes string) {
	var x Exporter
	for _, entry := range entries {
		kind, body, _ := strings.Cut(entry, " ")
		kind, foreign := strings.CutPrefix(kind, "*")
		x.Add(protocols.LedgerEntry{Kind: kind, Body: []byte(body)}, !foreign && kind != "hold")
	}
	data, _, all := x.File()
	for _, note := range all {
		notes += note.Text + "\n"
	}
	return string(data), notes
}

func TestAnExportKeepsWhatWasCarriedOutAndNamesItsTargets(t *testing.T) {
	file, notes := export(
		`result {"tool":"see","reply":{"text":"- button \"Old\" [ref=e9]","windows":[{"title":"Late","focused":true}]}}`,
		`result {"tool":"act","args":{"steps":[{"do":"key","keys":"ctrl+a"},{"do":"click","on":"e9"}]},"reply":{"done":2}}`,
		`result {"tool":"act","args":{"steps":[{"do":"drag","on":"e1","to":"e2"},{"do":"wait","on":"e4"},{"do":"click","on":"e3"}]},
			"aims":[{"on":"listitem:A","to":"5,6","shown":true},{},{}],"reply":{"done":2},"error":{"code":"stale_ref"}}`,
		`*intent {"tool":"sh"}`, `intent {"tool":"ask","args":{"for":"host"}}`,
		`intent {"tool":"sh"}`, `result {"tool":"sh","args":{"command":"touch a; false"},"reply":{"exit":1}}`)
	const want = `{"version": 1}
{"tool":"act","args":{"steps":[{"do":"wait","on":"window:Late"},{"do":"key","keys":"ctrl+a"},{"do":"click","on":"button:Old"}]}}
{"tool":"act","args":{"steps":[{"do":"wait","on":"listitem:A"},{"do":"drag","on":"listitem:A","to":"5,6"}]}}
{"tool":"sh","args":{"command":"touch a; false"},"exit":1}
`
	calls, err := Parse("f", []byte(file))
	if file != want || err != nil {
		t.Fatalf("got %s%v", file, err)
	}
	for _, words := range []string{"may match several", "goes by pixels", "a wait for e4", "another caller", `request for "host"`} {
		if !strings.Contains(notes, words) {
			t.Errorf("%q is not in %s", words, notes)
		}
	}
	for reply, stops := range map[string]bool{`{"exit":0}`: false, `{"exit":1}`: false, `{"exit":2}`: true} {
		if err := calls[2].Fault([]byte(reply), nil); (err != nil) != stops {
			t.Errorf("%s gives %v", reply, err)
		}
	}
}

func TestWhatTheLedgerLacksKeepsAnExportFromPlaying(t *testing.T) {
	for want, entries := range map[string][]string{
		"withheld the 7 characters": {`result {"tool":"act","args":{"steps":[{"do":"type","withheld":7}]},"aims":[{}],"reply":{"done":1}}`},
		"[secret:pin] in place":     {`result {"tool":"sh","args":{"command":"echo [secret:pin]"}}`},
		"has expired":               {`intent {"tool":"sh","args":{"command":"ls"}}`, `result null`, `intent {"tool":"sh"}`, `result {"tool":"sh","args":{"command":"ls"}}`},
		"a person took the seat":    {`hold {"event":"take"}`},
		"no name of its own":        {`result {"tool":"act","args":{"steps":[{"do":"click","on":"e5"}]},"aims":[{}],"reply":{"done":1}}`},
		"did not run to its end":    {`result {"tool":"sh","args":{"command":"ls"},"error":{"code":"interrupted"}}`},
	} {
		file, notes := export(entries...)
		_, err := Parse("f", []byte(file))
		if err == nil || !strings.Contains(err.Error(), "f, line 2: ") || !strings.Contains(err.Error(), want) || !strings.Contains(notes, want) {
			t.Errorf("%s gives %v and %q, want %q", file, err, notes, want)
		}
	}
}
