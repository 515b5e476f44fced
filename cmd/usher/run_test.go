package main

import (
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	agentloop "usher/agent-loop"
	"usher/protocols"
)

func TestARunThatCannotWorkIsRefusedBeforeTheDaemonStarts(t *testing.T) {
	state := t.TempDir()
	t.Setenv("USHER_HOME", state)
	t.Setenv("USHER_FIREWALL", "off")
	t.Setenv("XDG_CONFIG_HOME", state)
	for _, name := range []string{"USHER_MODEL", "USHER_MAX_TURNS", "OPENAI_API_KEY", "OPENAI_BASE_URL", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "PATH"} {
		t.Setenv(name, "")
	}
	for want, args := range map[string][]string{
		"TASK is missing":       {},
		"the task is empty":     {" ", "--model", "openai:tiny"},
		"--model local:SOCKET":  {"task"},
		"set OPENAI_API_KEY":    {"task", "--model", "openai:tiny"},
		"no model server at":    {"task", "--model", "local:" + state + "/s"},
		"leave one out":         {"task", "--model", "local:s", "--base-url", "http://localhost"},
		"must be 1 or more":     {"task", "--max-turns", "0"},
		"not an http or https":  {"task", "--model", "openai:tiny", "--base-url", "localhost:8080"},
		"--work needs a folder": {"task", "--model", "openai:tiny", "--base-url", "http://localhost", "--work", state + "/missing"},
	} {
		var stdout, stderr strings.Builder
		status := (&app{stdout: &stdout, stderr: &stderr}).execute(t.Context(), append([]string{"run"}, args...))
		if status != statusUsage || stdout.Len() > 0 || !strings.Contains(stderr.String(), want) {
			t.Errorf("%q: status %d, %q and %q; want %q", args, status, &stdout, &stderr, want)
		}
	}
	if made, err := os.ReadDir(state); err != nil || len(made) > 0 {
		t.Errorf("the state folder has %v, %v", made, err)
	}
}

func showEndOfRun(t *testing.T, asJSON bool, summary agentloop.Summary, err error) (status int, stdout, stderr string) {
	var out, notes strings.Builder
	a := &app{stdout: &out, stderr: &notes, json: asJSON}
	status = a.finish(t.Context(), nil, a.endRun("a", modelFlags{spec: "openai:tiny", baseURL: "http://localhost"}, summary, err))
	return status, out.String(), notes.String()
}

func TestARunEndsWithItsAnswerOnStdoutAndItsCostOnStderr(t *testing.T) {
	summary := agentloop.Summary{
		Run: "r1", Reason: agentloop.Done, Answer: "Saved.\x1b[2J", Turns: 4, InputTokens: 900, OutputTokens: 80,
		Worked: 1500 * time.Millisecond, Waited: time.Minute,
	}
	status, stdout, stderr := showEndOfRun(t, false, summary, nil)
	want := "\n4 turns, 900 tokens in and 80 out, 1.5 s (and 60.0 s waiting for you).\n" + filesHint("a") + "\n"
	if status != 0 || stdout != `Saved.\x1b[2J`+"\n" || stderr != want {
		t.Errorf("status %d, %q and %q", status, stdout, stderr)
	}

	_, stdout, _ = showEndOfRun(t, true, summary, nil)
	want = `{"run":"r1","seat":"a","model":"openai:tiny","reason":"done","answer":"Saved.\u001b[2J","turns":4,"calls":0,` +
		`"input_tokens":900,"output_tokens":80,"seconds":1.5,"waited_seconds":60,"files":"a:/workspace"}` + "\n"
	if stdout != want {
		t.Errorf("got %swant %s", stdout, want)
	}
}

func TestEachEndOfARunHasItsStatusAndOneJSONObject(t *testing.T) {
	plain, refusal := errors.New("why"), protocols.Errorf(protocols.NoSeat, "why")
	for _, test := range []struct {
		reason agentloop.Reason
		err    error
		status int
		code   protocols.Code
	}{
		{agentloop.MaxTurns, plain, 3, protocols.Limit},
		{agentloop.MaxCost, plain, 3, protocols.Limit},
		{agentloop.NoProgress, plain, 3, protocols.Limit},
		{agentloop.Interrupted, plain, 130, protocols.Interrupted},
		{agentloop.Refused, plain, 1, codeFailed},
		{agentloop.Failed, plain, 1, codeFailed},
		{agentloop.Failed, refusal, 1, protocols.NoSeat},
	} {
		status, stdout, stderr := showEndOfRun(t, true, agentloop.Summary{Reason: test.reason, Turns: 1}, test.err)
		var report runReport
		if err := json.Unmarshal([]byte(stdout), &report); err != nil || report.Error == nil {
			t.Fatalf("%s: %v in %s", test.reason, err, stdout)
		}
		if status != test.status || report.Reason != test.reason || report.Error.Code != test.code ||
			!strings.Contains(stderr, "1 turn, ") || !strings.Contains(stderr, " --base-url URL [CORRECTION]") || !strings.HasSuffix(stderr, "why\n") {
			t.Errorf("%+v: status %d, %s and %q", test, status, stdout, stderr)
		}
	}
}

func TestADaemonThatOutlivedAnUpgradeIsNamed(t *testing.T) {
	refusal := protocols.Decode([]byte(`{"newer":1}`), new(protocols.RunRequest))
	if _, _, stderr := showEndOfRun(t, false, agentloop.Summary{Reason: agentloop.Failed}, refusal); !strings.Contains(stderr, "`usher stop`") {
		t.Errorf("got %q", stderr)
	}
}
