package steps

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
)

func TestAFileAsEditorsSaveItPlaysLikeACleanOne(t *testing.T) {
	calls, err := Parse("f", []byte("\ufeff\r\n{\"version\": 1}\r\n \r\n{\"tool\": \"see\"}\r\n{\"tool\":\"sh\",\"args\":{\"command\":\"ls\"}}"))
	if err != nil || len(calls) != 2 || calls[0].Line != 4 || calls[0].Tool != "see" || string(calls[1].Args) != `{"command":"ls"}` {
		t.Errorf("got %+v, %v", calls, err)
	}
}

func TestAFaultInAFileOfCallsIsNamedWithItsLine(t *testing.T) {
	const good = `{"tool": "see"}` + "\n"
	for text, want := range map[string]string{
		"\n":                              "f has no calls",
		`{"version": 2, "new": 1}`:        "line 1: the file has version 2",
		`{"version": "1"}`:                "line 1: the version is a number",
		`{"version": 1, "tool": "see"}`:   "line 1: the version stands alone",
		good + `{"version": 1}`:           "line 2: only the first line",
		good + `{"tool": "see"`:           "line 2: this is not valid JSON (unexpected end of JSON input); write each call on one line",
		good + `{"tool": "acr"}`:          `line 2: unknown tool "acr"; did you mean "act"`,
		good + `{"args": {}}`:             `line 2: "tool" is missing`,
		good + `{"tool": "sh"}`:           `line 2: sh needs a "command"`,
		good + `{"tool": "see", "ag": 1}`: `line 2: unknown field "ag"`,
		good + `{"tool": "act", "args": {"steps": [{"do": "clik"}]}}`:                  `did you mean "click"`,
		good + `{"tool": "act", "args": {"steps": [{"do": "key", "keys": "ctlr+s"}]}}`: `ctlr`,
		good + `{"tool": "act", "args": {"steps": [{"do": "click"}]}}`:                 `line 2: step 1: click needs "on"`,
		good + `{"tool": "act", "args": {"steps": [{"do": "up", "button": "rihgt"}]}}`: `line 2: step 1: unknown button`,
		good + `{"tool": "act", "args": {"steps": [{"do": "up"}, {"do": "wait"}]}}`:    `line 2: step 2: wait needs either`,
		good + `{"tool": "act", "args": {"steps": [{"do": "up", "text": "a"}]}}`:       `line 2: step 1: up does not take "text"`,
		good + `{"tool": "see", "exit": 1}`:                                            `line 2: only sh has an "exit"`,
	} {
		if _, err := Parse("f", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}

func TestPlayGoesOnAfterEveryOutcomeButHung(t *testing.T) {
	for outcome, stops := range map[string]bool{"changed": false, "no_effect": false, "busy": false, "hung": true} {
		if err := (Call{}).Fault([]byte(`{"outcome":"`+outcome+`"}`), nil); (err != nil) != stops {
			t.Errorf("%s gives %v", outcome, err)
		}
	}
}

func FuzzAFileOfCallsGivesValidCallsOrAnError(f *testing.F) {
	f.Add([]byte("{\"version\":1}\n{\"tool\":\"act\",\"args\":{\"steps\":[{\"do\":\"type\",\"text\":\"a\"}]}}"))
	f.Fuzz(func(t *testing.T, data []byte) {
		calls, _ := Parse("f", data)
		for _, call := range calls {
			inFile := call.Line >= 1 && call.Line <= 1+bytes.Count(data, []byte("\n"))
			if !inFile || call.Args != nil && !json.Valid(call.Args) {
				t.Errorf("%q gives %+v", data, call)
			}
		}
	})
}
