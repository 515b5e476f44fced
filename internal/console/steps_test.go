package console

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"usher/protocols"
)

var wordings = []struct{ kind, body, want string }{
	{"intent", `{"tool": "see", "args": {"find": ":Save"}}`, "see|look for “Save”|"},
	{"result", `{"tool": "see", "args": {"what": "log"}}`, "see|read the log|"},
	{"result", `{"tool": "sh", "args": {"command": "ls  -l"}, "reply": {"exit": 2}}`, "sh|ls  -l|exit 2"},
	{"result", `{"tool": "ask", "args": {"for": "help", "text": "Who?"}, "reply": {"status": "pending"}}`, "ask|ask for help: “Who?”|"},
	{"result", `{"tool": "act", "args": {"steps": [{"do": "click", "on": "e3", "count": 2}, {"do": "key", "keys": "ctrl+s"}]},
		"reply": {"outcome": "no_effect"}}`, "act|double click e3, then press ctrl+s|no effect"},
	{"result", `{"tool": "act", "args": {"steps": [{"do": "type", "on": "textbox:PIN", "withheld": 4}]},
		"error": {"code": "seat_held"}}`, "act|type 4 characters into textbox “PIN”|seat held"},
	{"intent", `{"tool": "act", "args": {"steps": [{"do": "set", "on": "slider", "value": 3}, {"do": "wait", "on": "dialog", "gone": true},
		{"do": "wait", "ms": 5}, {"do": "clipboard"}]}}`, "act|set slider to “3”, then wait until dialog is gone, then wait 5 ms, then read the clipboard|"},
	{"result", `null`, "call|a call whose record was purged|"},
	{"hold", `{"event": "take", "via": "vnc"}`, "person|Took the seat in a VNC viewer|"},
	{"hold", `{"event": "release"}`, "person|Handed the seat back|"},
	{"inbox", `{"status": "denied", "answer": "No"}`, "person|Denied the request: “No”|"},
	{"end", `{"reason": "max_turns", "error": "out of turns"}`, "end|out of turns|max turns"},
	{"result", `{"tool": "ask", "args": {"id": "q1"}}`, ""},
	{"usage", `{}`, ""},
}

func TestEntriesArePutIntoWords(t *testing.T) {
	for _, test := range wordings {
		got := ""
		if s := stepOf(protocols.LedgerEntry{Kind: test.kind, Body: []byte(test.body)}); s != nil {
			got = s.Label + "|" + s.Words + "|" + s.Outcome
		}
		if got != test.want {
			t.Errorf("%s: got %q, want %q", test.body, got, test.want)
		}
	}
}

func TestAFrameFindsItsCallWithOrWithoutAnID(t *testing.T) {
	call := func(tool, id string, second int64) *step {
		return &step{Kind: "result", Label: tool, Call: id, Time: time.Unix(second, 0)}
	}
	r := replay{
		Steps:  []*step{call("act", "", 1), call("see", "", 2), call("sh", "", 4), call("act", "x", 5), call("act", "", 7)},
		Frames: []protocols.Frame{{Time: time.Unix(3, 0)}, {Call: "x", Time: time.Unix(6, 0)}, {Time: time.Unix(8, 0)}},
	}
	r.matchFrames()
	for i, want := range []*int{new(0), nil, nil, new(1), new(2)} {
		if diff := cmp.Diff(want, r.Steps[i].Frame); diff != "" {
			t.Errorf("step %d: %s", i, diff)
		}
	}
}

// Whatever an entry holds, it stays inside the exported file's data.
func FuzzExport(f *testing.F) {
	for _, test := range wordings {
		f.Add(test.kind, test.body)
	}
	f.Add("say", `{"text": "</script><!--<script>%s"}`)
	f.Fuzz(func(t *testing.T, kind, body string) {
		var page strings.Builder
		steps := stepsOf([]protocols.LedgerEntry{{Kind: kind, Body: []byte(body)}})
		if err := (replay{Run: protocols.Run{Task: body}, Steps: steps}).writePage(&page); err != nil {
			t.Fatal(err)
		}
		_, rest, _ := strings.Cut(page.String(), `id="data">`)
		data, _, _ := strings.Cut(rest, "<")
		var back replay
		if err := json.Unmarshal([]byte(data), &back); err != nil || len(back.Steps) != len(steps) {
			t.Errorf("the data is cut short: %v", err)
		}
	})
}
