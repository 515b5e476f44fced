package agentloop

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"usher/agent-loop/internal/model"
	"usher/client"
	"usher/protocols"
)

// How many characters a line of progress has at most, and a question to a person.
const (
	lineWidth     = 160
	questionWidth = 2000
)

// progress words a run for the person who watches it:
//
//	3  click e7 (button "Save")
//	   type 8 characters
//	   → changed, 41ms
//
// It never shows text that a step enters. Only the seat knows whether the field
// is a password's, and only once the step's turn has come.
type progress struct {
	show func(string)
	// mu guards turn and show, since a backend may have a note at any time.
	mu sync.Mutex
	// turn is the number that the next line starts with, if it is a turn's first.
	turn string
	// labels has the role and name of each ref that the model was shown.
	labels map[string]string
}

func newProgress(show func(string)) *progress {
	return &progress{show: show, labels: map[string]string{}}
}

func (p *progress) begin(turn int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.turn = strconv.Itoa(turn)
}

func (p *progress) note(text string) { p.line(text, lineWidth) }

func (p *progress) line(text string, width int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.show(fmt.Sprintf("%3s  %s", p.turn, clip(text, width)))
	p.turn = ""
}

// remark shows what the model said beside its calls.
func (p *progress) remark(text string) {
	if text != "" {
		p.note("# " + text)
	}
}

func (p *progress) waiting(item, seat string) {
	p.note("waiting for you; answer in another terminal with: usher inbox answer " + item + " TEXT")
	p.line(fmt.Sprintf("or do it yourself: usher watch %s, usher take %[1]s, and then usher release %[1]s", seat), questionWidth)
}

func (p *progress) waitingForApproval(item string) {
	p.line(fmt.Sprintf("waiting for you; in another terminal: usher inbox show %s, and then usher inbox approve %[1]s or usher inbox deny %[1]s", item), questionWidth)
}

func (p *progress) held(seat string) {
	p.line("a person holds the seat; the run waits until they hand it back with: usher release "+seat, questionWidth)
}

// heard shows what a person had to say in a reply.
func (p *progress) heard(text string) {
	for _, line := range fromPerson(text) {
		p.note("a person " + line)
	}
}

var outlineLine = regexp.MustCompile(`(?m)^[-+~ ]*([a-z]+(?: "(?:[^"\\\n]|\\.)*")?)(?: \[[^\]\n]*\])*? \[ref=(e\d+)\]`)

// learn notes the refs in a reply's text.
func (p *progress) learn(text string) {
	for _, match := range outlineLine.FindAllStringSubmatch(text, -1) {
		p.labels[strings.Clone(match[2])] = clip(match[1], lineWidth/3)
	}
}

func (p *progress) target(target string) string {
	if label, ok := p.labels[target]; ok {
		return target + " (" + label + ")"
	}
	return target
}

// call shows what is about to be done. Of arguments that do not parse it shows
// nothing, since there is no telling which part of them is a password.
func (p *progress) call(call model.Call) {
	switch call.Tool {
	case "act":
		steps := parse[protocols.ActRequest](call.Args).Steps
		for _, step := range steps {
			p.note(p.step(step))
		}
		if len(steps) == 0 {
			p.note("act")
		}
	case "see":
		p.note(p.look(parse[protocols.SeeRequest](call.Args)))
	case "sh":
		p.note("sh " + parse[protocols.ShRequest](call.Args).Command)
	case "ask":
		request := parse[protocols.AskRequest](call.Args)
		if request.Hosts != "" {
			request.Text = "for " + string(request.Hosts) + ": " + request.Text
		}
		if request.To != "" {
			request.Text = "to send to " + request.To + ": " + cmp.Or(request.Subject, request.Text)
		}
		if request.For == "wake" {
			request.Text = "to wake " + request.When + ": " + request.Text
		}
		p.line("ask "+cmp.Or(request.Text, request.ID), questionWidth)
	default:
		p.note(fmt.Sprintf("%.40q", call.Tool))
	}
}

func (p *progress) look(r protocols.SeeRequest) string {
	words := []string{"see", r.What, p.target(r.Find), r.Query}
	if r.Image || r.Marks {
		words = append(words, "with a screenshot")
	}
	return strings.Join(words, " ")
}

func (p *progress) step(s protocols.Step) string {
	words := []string{s.Do}
	add := func(applies bool, more ...string) {
		if applies {
			words = append(words, more...)
		}
	}
	if s.Text != nil {
		words = append(words, count(utf8.RuneCountInString(*s.Text), "character"))
	}
	add(s.Secret != "", "the secret", s.Secret)
	add(s.Do == "type" && s.On != "", "into")
	add(s.Do == "wait" && s.On != "", "for")
	words = append(words, p.target(s.On), strings.Join(s.Argv, " "), s.Keys, s.Button, s.State)
	add(s.To != "", "to", p.target(s.To))
	add(s.Gone, "to go")
	add(max(s.Count, s.Repeat) > 1, fmt.Sprintf("×%d", max(s.Count, s.Repeat)))
	add(s.DX != 0 || s.DY != 0, fmt.Sprintf("by %d,%d", s.DX, s.DY))
	add(s.MS > 0, fmt.Sprintf("%dms", s.MS))
	if s.Value != nil {
		add(*s.Value == "true" || *s.Value == "false", "to", string(*s.Value))
	}
	return strings.Join(words, " ")
}

// result shows how a call ended.
func (p *progress) result(tool string, result client.Result, took time.Duration) {
	var outcome string
	switch {
	case result.Error != nil:
		first, _, _ := strings.Cut(result.Error.Error(), "\n")
		p.note("→ " + first)
		return
	case tool == "act":
		outcome = string(parse[protocols.ActReply](result.JSON).Outcome)
	case tool == "sh":
		outcome = fmt.Sprintf("exit %d", parse[protocols.ShReply](result.JSON).Exit)
	case tool == "ask":
		reply := parse[protocols.AskReply](result.JSON)
		outcome = strings.TrimSuffix(fmt.Sprintf("%s, %s", reply.Status, reply.Result.State), ", ")
	default:
		outcome = count(strings.Count(strings.TrimSpace(result.Text), "\n")+1, "line")
	}
	p.note(fmt.Sprintf("→ %s, %v", outcome, took.Round(time.Millisecond)))
}

// parse returns as much of the JSON as fits T.
func parse[T any](data []byte) (value T) {
	_ = json.Unmarshal(data, &value)
	return value
}

// clip makes text one line of at most width characters.
func clip(text string, width int) string {
	text = strings.Join(strings.Fields(text), " ")
	if utf8.RuneCountInString(text) > width {
		return fmt.Sprintf("%.*s…", width-1, text)
	}
	return text
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
