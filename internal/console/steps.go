package console

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"usher/protocols"
)

// A step is a ledger entry in words.
type step struct {
	Seq  int64     `json:"seq"`
	Time time.Time `json:"time"`
	Seat string    `json:"seat"`
	Run  string    `json:"run"`
	Call string    `json:"call"`
	// Kind is the entry's. An intent's step stands in until its result's comes.
	Kind string `json:"kind"`
	// Label is the tool, or who else acted.
	Label   string `json:"label"`
	Words   string `json:"words"`
	Outcome string `json:"outcome,omitempty"`
	Failed  bool   `json:"failed,omitempty"`
	MS      int64  `json:"ms,omitempty"`
	// Detail is the reply, as the model read it.
	Detail string `json:"detail,omitempty"`
	// Windows is nil if the entry says nothing of them.
	Windows []protocols.Window `json:"windows,omitzero"`
	// Frame is, in a replay, the index of the screen after the call.
	Frame *int `json:"frame,omitempty"`
}

// body has the fields of every kind of entry that makes a step.
type body struct {
	Tool  string
	Args  arguments
	MS    int64
	Error json.RawMessage // of a result an object, of a run's end a string
	Reply struct {
		Text, Outcome, Status string
		Exit                  *int
		Windows               []protocols.Window
	}
	Result protocols.Result

	Event, Via, Note, Text, Task, Status, Answer, Reason string
}

func stepsOf(entries []protocols.LedgerEntry) []*step {
	steps := []*step{}
	for _, entry := range entries {
		if s := stepOf(entry); s != nil {
			steps = append(steps, s)
		}
	}
	return steps
}

// stepOf returns nil for an entry that is of no interest to a watcher.
func stepOf(e protocols.LedgerEntry) *step {
	var b body
	_ = json.Unmarshal(e.Body, &b) // a purged or altered body gives fewer words
	s := &step{Seq: e.Seq, Time: e.Time, Seat: e.Seat, Run: e.Run, Call: e.Call, Kind: e.Kind, Label: "person"}
	switch e.Kind {
	case "intent", "result":
		if b.Tool == "ask" && b.Args.ID != "" {
			return nil // a loop asks after its request again and again
		}
		s.Label, s.Words = cmp.Or(b.Tool, "call"), describeCall(b.Tool, b.Args)
		s.takeResult(b)
	case "hold":
		s.Words = describeHold(b)
	case "say":
		s.Words = "Said " + quote(b.Text)
	case "inbox":
		s.Words, s.Detail = describeDecision(b), b.Text
		if state := b.Result.State; e.Actor == "usher" && state != "" {
			s.Label, s.Words = "usher", cmp.Or(b.Result.Text, "Carried the request out")
			s.Outcome, s.Failed = string(state), state != protocols.ResultDone
		}
	case "run":
		s.Label, s.Words = "task", b.Task
	case "end":
		var failure string
		_ = json.Unmarshal(b.Error, &failure) // most runs have none
		s.Label, s.Words = "end", cmp.Or(b.Answer, failure, "The run ended")
		s.Outcome, s.Failed = spaced(b.Reason), b.Reason != "done"
	default:
		return nil
	}
	return s
}

func (s *step) takeResult(b body) {
	s.MS, s.Detail, s.Windows = b.MS, b.Reply.Text, b.Reply.Windows
	var failure protocols.Error
	switch {
	case json.Unmarshal(b.Error, &failure) == nil && failure.Code != "":
		s.Outcome, s.Failed = spaced(string(failure.Code)), true
		s.Detail = strings.TrimSpace(failure.Message + "\n" + s.Detail)
	case b.Reply.Exit != nil:
		s.Outcome, s.Failed = fmt.Sprint("exit ", *b.Reply.Exit), *b.Reply.Exit != 0
	case b.Reply.Status != string(protocols.StatusPending):
		s.Outcome = spaced(cmp.Or(b.Reply.Outcome, b.Reply.Status))
	}
}

func describeHold(b body) string {
	if b.Event == "take" {
		return "Took the seat" + map[string]string{"cli": " in a terminal", "console": " in the console", "vnc": " in a VNC viewer"}[b.Via]
	}
	return withWords("Handed the seat back", b.Note)
}

func describeDecision(b body) string {
	if b.Result.State == protocols.ResultDropped {
		return "Dropped the message"
	}
	verb := map[string]string{"denied": "Denied the request", "approved": "Approved the request"}[b.Status]
	return withWords(cmp.Or(verb, "Answered the request"), b.Answer)
}

func withWords(deed, words string) string {
	if words == "" {
		return deed
	}
	return deed + ": " + quote(words)
}

func quote(text string) string { return "“" + text + "”" }

func spaced(code string) string { return strings.ReplaceAll(code, "_", " ") }
