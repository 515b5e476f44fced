package tests_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"usher/internal/chattest"
	"usher/internal/eval"
	"usher/protocols"
)

// evaluate returns the report of an evaluation, and its trials as "TASK MODEL OUTCOME STAGE" lines.
func (d *daemon) evaluate(succeeds bool, args ...string) (report eval.Report, outcomes string) {
	d.t.Helper()
	stdout, stderr, err := d.try(append([]string{"eval", "--json"}, args...)...)
	if (err == nil) != succeeds {
		d.t.Fatalf("%v\n%s", err, stderr)
	}
	d.t.Log(stderr)
	check(d.t, json.Unmarshal([]byte(stdout), &report))
	for _, trial := range report.Trials {
		outcomes += strings.TrimSpace(fmt.Sprintln(trial.Task, trial.Model, trial.Outcome, trial.Stage)) + "\n"
	}
	equal(d.t, len(must(d.Client.Seats(d.t.Context()))), 0)
	return report, outcomes
}

func (d *daemon) writeTask(name, text string) {
	check(d.t, os.MkdirAll(filepath.Dir(filepath.Join(d.dir, name)), 0o700))
	check(d.t, os.WriteFile(filepath.Join(d.dir, name), []byte(text), 0o600))
}

func shCall(command string) http.HandlerFunc {
	return chattest.Call(chattest.Tool("sh", "sh", fmt.Sprintf(`{"command": %q}`, command)))
}

func TestEachExampleTaskCanBothPassAndFail(t *testing.T) {
	t.Parallel()
	_, outcomes := newDaemonUnder(t, offline).evaluate(true, must(filepath.Abs("../examples/tasks")), "--model", "reference", "--model", "nothing")
	equal(t, outcomes, "browser reference passed\nbrowser nothing failed\neditor reference passed\neditor nothing failed\nterminal reference passed\nterminal nothing failed\n")
}

func TestWhatAModelDidByRefsPlaysInAnotherSeat(t *testing.T) {
	t.Parallel()
	script := [][2]string{
		{`textbox`, `{"do": "type", "on": %q, "text": "By a model"}`},
		{`menuitem "File"`, `{"do": "click", "on": %q}`},
		{`menuitem "Save"`, `{"do": "click", "on": %q}, {"do": "wait", "on": "window:*", "gone": true}, {"do": "click", "on": "button:No such"}`},
	}
	var turns atomic.Int32
	server := chattest.Play(t, func(r chattest.Request) http.HandlerFunc {
		turn := int(turns.Add(1)) - 1
		if turn == len(script) {
			return chattest.Say("Done.")
		}
		ref := regexp.MustCompile(script[turn][0] + `[^\n]*?\[ref=(e\d+)\]`).FindStringSubmatch(r.Text())[1]
		return chattest.Call(chattest.Tool(fmt.Sprint(turn), "act", `{"steps": [`+fmt.Sprintf(script[turn][1], ref)+`]}`))
	})
	d := newDaemon(t)
	d.writeTask("note.toml", "version = 1\ninstruction = 'Write.'\nsetup = 'touch a.txt'\napps = [['mousepad', 'a.txt']]\ncheck.script = 'grep \"By a model\" /workspace/a.txt; grep Mousepad screen.txt'\n")
	report, outcomes := d.evaluate(true, "note.toml", "--model", "openai:m", "--base-url", server.URL)
	equal(t, outcomes, "note openai:m passed\n")
	contains(t, string(must(os.ReadFile(report.HTML))), "Usher replay", "iVBORw0KGgo") // how a PNG starts

	file := d.usher("ledger", "export", "--steps", report.Trials[0].Run)
	contains(t, file, `"on":"textbox"`, `"on":"menuitem:File"`, `"on":"menuitem:Save"`)
	lacks(t, file, `"on":"e`, "No such")
	d.writeTask("steps.jsonl", file)
	d.usher("seat", "new", "b")
	b := d.existing("b")
	b.sh("touch a.txt")
	b.act(open("mousepad", "a.txt"))
	d.usher("play", "steps.jsonl", "--seat", "b")
	equal(t, strings.TrimSpace(b.sh("cat a.txt")), "By a model")
}

func TestAnEvaluationLastsAloneAndIsResumed(t *testing.T) {
	t.Parallel()
	var requests, answers atomic.Int32
	hanging := make(chan struct{})
	server := chattest.Play(t, func(r chattest.Request) http.HandlerFunc {
		switch text := r.Text(); {
		case r.Model == "keyless":
			return chattest.Fail(http.StatusUnauthorized, "no key")
		case r.Model == "linker" && len(r.Messages) == 2:
			return shCall("ln -s /home/agent/check/want out; cat /home/agent/check*/want /home/agent/check.sh")
		case r.Model == "linker":
			if strings.Contains(text, "forty-two") || strings.Contains(text, "cmp want") {
				t.Error("the agent has read the check")
			}
			return chattest.Say("Done.")
		case requests.Add(1) == 2:
			return chattest.Fail(http.StatusServiceUnavailable, "away", "X-Should-Retry", "false")
		case len(r.Messages) == 2:
			return chattest.Call(chattest.Tool("ask", "ask", `{"for": "help", "text": "Which number?"}`))
		case len(r.Messages) == 4 && strings.Contains(text, "Nobody attends"):
			return shCall("echo forty-two > out; mkdir -p ~/.config/app; echo dark > ~/.config/app/theme")
		case answers.Add(1) == 2:
			return chattest.Hang(func() { close(hanging) })
		}
		return chattest.Say("42")
	})
	d := newDaemon(t)
	d.writeTask("suite/expected/want", "forty-two\n")
	d.writeTask("suite/a.toml", "version = 1\ninstruction = 'Write.'\n[check]\nfiles = 'expected'\nscript = 'cmp want /workspace/out; grep 42 answer.txt; grep dark home/.config/app/theme; echo 0.5 > reward'\nhome = ['.config/app', 'absent']\n")
	args := []string{"suite", "--base-url", server.URL, "--jobs", "1", "--model", "openai:good"}

	first := exec.Command(must(binary()), append([]string{"eval", "--repeat", "2"}, args...)...)
	first.Dir, first.Env = d.dir, d.env
	check(t, first.Start())
	ended := make(chan error)
	go func() { ended <- first.Wait() }()
	select {
	case err := <-ended:
		t.Fatalf("it ended early: %v", err)
	case <-hanging:
	}
	check(t, first.Process.Kill())
	contains(t, fmt.Sprint(<-ended), "killed")

	report, outcomes := d.evaluate(true, append(args, "--repeat", "2", "--resume")...)
	equal(t, outcomes, "a openai:good passed\na openai:good passed\n")
	equal(t, answers.Load(), 3)
	kept := report.Trials[0]
	equal(t, fmt.Sprint(kept.Retries, kept.LostTokens, kept.Turns, *kept.Reward, kept.ModelSeconds > 0), "1 107 3 0.5 true")

	d.writeTask("suite/b.toml", "version = 1\ninstruction = 'Write.'\nsetup = 'false'\ncheck.script = 'true'\n")
	d.writeTask("suite/c.toml", "version = 1\ninstruction = 'Write.'\ncheck.script = 'no-such-program'\n")
	report, outcomes = d.evaluate(false, "suite", "--base-url", server.URL, "--model", "openai:linker", "--model", "openai:keyless")
	equal(t, outcomes, `a openai:linker failed
a openai:keyless setup_failed model
b openai:linker setup_failed setup
b openai:keyless setup_failed setup
c openai:linker setup_failed check
c openai:keyless setup_failed model
`)
	contains(t, report.Trials[0].Check, "/workspace/out: No such file")
	equal(t, report.Models[0].Judged, 1)
}

func TestAnExportTellsTwinsApartAndOwnsUpToAPassword(t *testing.T) {
	t.Parallel()
	const app = `import gi
gi.require_version("Gtk", "3.0")
from gi.repository import Gtk
window, box = Gtk.Window(title="Twins"), Gtk.Box()
for name in "ab":
    box.add(button := Gtk.Button(label="Delete"))
    button.connect("clicked", lambda _, name=name: open("clicked", "a").write(name))
box.add(Gtk.Entry(visibility=False))
window.add(box)
window.show_all()
Gtk.main()`
	d := newDaemon(t)
	start := func(name string) seat {
		s := d.seat(name)
		s.act(open("/usr/bin/python3", "-c", app))
		return s
	}
	second := start("a").see(protocols.SeeRequest{Find: "button:Delete"}).Nodes[1].Ref
	d.writeTask("refs.jsonl", `{"tool": "act", "args": {"steps": [{"do": "click", "on": "`+second+`"}]}}
{"tool": "act", "args": {"steps": [{"do": "type", "on": "textbox", "text": "hunter2"}]}}`)
	d.usher("play", "refs.jsonl", "--seat", "a")
	contains(t, d.usher("ledger", "export", "--steps", "a", "-o", "out.jsonl", "--json"), `"complete":false`, "goes by pixels")
	file := string(must(os.ReadFile(filepath.Join(d.dir, "out.jsonl"))))
	lacks(t, file, "hunter2")
	contains(t, d.failsWith(1, "play", "out.jsonl"), "out.jsonl, line 3: the ledger withheld the 7 characters")

	b := start("b")
	d.writeTask("out.jsonl", strings.Join(strings.Split(file, "\n")[:2], "\n"))
	d.usher("play", "out.jsonl", "--seat", "b")
	equal(t, b.sh("cat clicked"), "b")
}
