package steps

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"usher/protocols"
)

// Aim is what the ledger keeps of a step's targets, as the screen was when its turn came.
type Aim struct {
	// On and To stand for refs: a role and name that only that element had, or else a pixel of it.
	On string `json:"on,omitempty"`
	To string `json:"to,omitempty"`
	// Shown says that the target of a batch's first step was in view.
	Shown bool `json:"shown,omitempty"`
}

// Note tells of a place where a file may not repeat its run.
type Note struct {
	Line int    `json:"line"`
	Text string `json:"text"`
	// Missing says that the file does not play until that line is mended.
	Missing bool `json:"missing,omitempty"`
}

// record is the body of a call's intent or result.
type record struct {
	Tool string
	Args struct {
		protocols.ShRequest
		Steps []struct {
			protocols.Step
			Withheld int
		}
		For string
	}
	Reply struct {
		Done, Exit int
		Outcome    protocols.Outcome
		Text       string
		Windows    []protocols.Window
	}
	Error *protocols.Error
	Aims  []Aim
	// Event is that of a hold.
	Event string
}

// Exporter turns the entries of a run into a file.
type Exporter struct {
	calls []Call
	notes []Note
	// begun is the intent of the act or sh that has had no result yet.
	begun *record
	// labels has the role and name of each ref in a reply, for results that have no aims.
	labels map[string]string
	// left and seen are the titles of the focused window after the last act, and at a later see.
	left, seen string
}

// Add takes the next entry of the run, or of what others did in its seat meanwhile.
func (x *Exporter) Add(e protocols.LedgerEntry, ofRun bool) {
	var r record
	_ = json.Unmarshal(e.Body, &r) // a body that is gone, or of another kind, has no tool
	drives := r.Tool == "act" || r.Tool == "sh"
	switch {
	case e.Kind == "hold" && r.Event == "take":
		x.settle()
		x.add(Call{Missing: "a person took the seat here, and the ledger never has what they did; write that as calls"})
	case !ofRun && e.Kind == "intent" && drives:
		x.note("another caller used %s in the seat before this, which is left out", r.Tool)
	case !ofRun:
	case e.Kind == "intent" && drives:
		x.settle()
		x.begun = &r
	case e.Kind == "intent" && r.Tool == "ask" && r.Args.For != "":
		x.note("a request for %q before this is left out; give the seat what came of it, such as a host with --allow", r.Args.For)
	case e.Kind == "result":
		x.result(r)
	}
}

// File returns the file, and its notes.
func (x *Exporter) File() (data []byte, calls int, notes []Note) {
	x.settle()
	data = fmt.Appendf(nil, "{\"version\": %d}\n", version)
	for _, call := range x.calls {
		data = append(data, encode(call)...)
	}
	return data, len(x.calls), x.notes
}

func encode(value any) []byte {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // all of it came from JSON
	return data.Bytes()
}

// note is about the line that comes next.
func (x *Exporter) note(format string, args ...any) {
	x.notes = append(x.notes, Note{Line: len(x.calls) + 2, Text: fmt.Sprintf(format, args...)})
}

var secretMark = regexp.MustCompile(`\[secret:[^\]]+\]`)

func (x *Exporter) add(call Call) {
	if mark := secretMark.Find(call.Args); mark != nil {
		call.Missing = cmp.Or(call.Missing, fmt.Sprintf(`the ledger has %s in place of a secret; type it with "secret", or reword the call`, mark))
	}
	if call.Missing != "" {
		x.notes = append(x.notes, Note{Line: len(x.calls) + 2, Text: call.Missing, Missing: true})
	}
	x.calls = append(x.calls, call)
}

// settle writes a call of which only the intent is known.
func (x *Exporter) settle() {
	if x.begun == nil {
		return
	}
	call := Call{Tool: x.begun.Tool, Args: encode(x.begun.Args.ShRequest)}
	call.Missing = "this call's result has expired or was never stored, so the ledger has neither how it went nor what it typed; complete the call"
	if call.Tool == "act" {
		var request protocols.ActRequest
		for _, step := range x.begun.Args.Steps {
			request.Steps = append(request.Steps, step.Step)
		}
		call.Args = encode(request)
	}
	x.begun = nil
	x.add(call)
}

var outlineLine = regexp.MustCompile(`(?m)^[-+~ ]*([a-z]+)(?: ("(?:[^"\\\n]|\\.)*"))?(?: \[[^\]\n]*\])*? \[ref=(e\d+)\]`)

func (x *Exporter) result(r record) {
	switch r.Tool {
	case "sh":
		x.begun = nil
		x.command(r)
	case "act":
		x.begun = nil
		x.batch(r)
		x.left, x.seen = focused(r.Reply.Windows), ""
	case "see":
		x.seen = focused(r.Reply.Windows)
	}
	if x.labels == nil {
		x.labels = map[string]string{}
	}
	for _, match := range outlineLine.FindAllStringSubmatch(r.Reply.Text, -1) {
		name, _ := strconv.Unquote(match[2]) // without a name, the role alone is the target
		x.labels[strings.Clone(match[3])] = strings.TrimSuffix(match[1]+":"+name, ":")
	}
}

func focused(windows []protocols.Window) string {
	if i := slices.IndexFunc(windows, func(w protocols.Window) bool { return w.Focused }); i >= 0 {
		return windows[i].Title
	}
	return ""
}

// command keeps one that failed too, as it may have done something first.
func (x *Exporter) command(r record) {
	call := Call{Tool: "sh", Args: encode(r.Args.ShRequest), Exit: r.Reply.Exit}
	if r.Error != nil {
		call.Missing = fmt.Sprintf("this command did not run to its end (%s); see whether it is needed", r.Error.Code)
	}
	x.add(call)
}

// batch keeps the steps that were carried out.
func (x *Exporter) batch(r record) {
	done := r.Args.Steps[:max(min(r.Reply.Done, len(r.Args.Steps)), 0)]
	if len(done) < len(r.Args.Steps) && (r.Error == nil || !slices.Contains(didNothing, r.Error.Code)) {
		x.note("a step (%s) that did not finish is left out, and may have done a part of its work", r.Args.Steps[len(done)].Do)
	}
	call, request := Call{Tool: "act"}, protocols.ActRequest{}
	for i, recorded := range done {
		step, aim := recorded.Step, Aim{}
		if i < len(r.Aims) {
			aim = r.Aims[i]
		}
		on, to := x.lasting(step.On, aim.On, r.Aims != nil), x.lasting(step.To, aim.To, r.Aims != nil)
		switch {
		case step.Do == "wait" && (ref.MatchString(on) || on != step.On && pixel.MatchString(on)):
			x.note("a wait for %s, which has no name of its own, is left out", step.On)
			continue
		case ref.MatchString(on) || ref.MatchString(to):
			call.Missing = "a ref here stood for an element that had no name of its own and was out of view; put a target in its place"
		case recorded.Withheld > 0:
			call.Missing = fmt.Sprintf(`the ledger withheld the %d characters of a %s step, as it does for a password or the clipboard; give the step its %s`,
				recorded.Withheld, step.Do, cmp.Or(withheldField[step.Do], `"keys"`))
		case on != step.On && pixel.MatchString(on), to != step.To && pixel.MatchString(to):
			x.note("a %s step goes by pixels, as its element had no name of its own; play it on a screen of the same size", step.Do)
		}
		if step.On, step.To = on, to; i == 0 {
			request.Steps = x.catchUp(step, aim)
		}
		request.Steps = append(request.Steps, step)
	}
	if len(request.Steps) > 0 {
		call.Args = encode(request)
		x.add(call)
	}
}

var (
	ref   = regexp.MustCompile(`^\s*\[?(?:ref=)?(e[1-9][0-9]*)\]?\s*$`)
	pixel = regexp.MustCompile(`^\s*-?[0-9]+ *, *-?[0-9]+\s*$`)

	didNothing    = []protocols.Code{protocols.NotFound, protocols.Ambiguous, protocols.StaleRef, protocols.Covered, protocols.Disabled, protocols.BadRequest}
	withheldField = map[string]string{"type": `"text", or the name of a "secret"`, "clipboard": `"text"`, "set": `"value"`}
)

// lasting returns what to write for a target. A ref stays if nothing can stand for it.
func (x *Exporter) lasting(target, aimed string, hasAims bool) string {
	match := ref.FindStringSubmatch(target)
	if match == nil || hasAims {
		return cmp.Or(aimed, target)
	}
	label := x.labels[match[1]]
	if label != "" {
		x.note("%q is taken from an outline, as the run is older than the ledger's names, and may match several elements", label)
	}
	return cmp.Or(label, target)
}

// catchUp waits for what may have come up while the model was thinking, which play does not spend time on.
func (x *Exporter) catchUp(first protocols.Step, aim Aim) []protocols.Step {
	switch {
	case first.Do == "wait" || first.Do == "open":
	case aim.Shown && !pixel.MatchString(first.On):
		return []protocols.Step{{Do: "wait", On: first.On}}
	case x.seen != "" && x.seen != x.left:
		return []protocols.Step{{Do: "wait", On: "window:" + x.seen}}
	}
	return nil
}
