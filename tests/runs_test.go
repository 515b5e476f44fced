package tests_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"usher/client"
	"usher/protocols"
)

func TestADetachedRunOutlivesItsStarterAndCanBeAttachedTo(t *testing.T) {
	t.Parallel()
	d, model := withPuppet(t)
	starter := d.begin("run", "--detach", "--seat", "a", "--", "-Count")
	id := strings.TrimSpace(starter.exits(0))
	contains(t, starter.said(), "usher runs attach "+id)
	model.next().calls("sh", `{"command": "echo one"}`)
	second := model.next()
	contains(t, d.usher("runs"), id, "running", "-Count")

	leaving := d.begin("runs", "attach", id)
	leaving.says("→ exit 0")
	check(t, leaving.Process.Signal(os.Interrupt))
	leaving.exits(130)
	staying := d.begin("runs", "attach")
	staying.says("sh echo one")
	second.calls("sh", `{"command": "echo two"}`)
	staying.says("sh echo two")
	model.next().answers("Two.")
	equal(t, staying.exits(0), "Two.\n")
	equal(t, d.usher("runs", "attach", id), "Two.\n")

	run := d.latestRun()
	equal(t, [4]any{run.Running, run.Reason, run.Calls, run.Model}, [4]any{false, "done", 2, "openai:puppet"})
	log := filepath.Join(d.Home, "runs", id+".log")
	equal(t, must(os.Stat(log)).Mode(), 0o600)
	contains(t, string(must(os.ReadFile(log))), "sh echo one")
	lacks(t, d.stateFiles(), "sk-only-the-loop")

	d.usher("ledger", "export", "--html", "-o", "replay.html")
	page := string(must(os.ReadFile(filepath.Join(d.dir, "replay.html"))))
	contains(t, page, "<html", "echo two")
	equal(t, d.usher("ledger", "export", "--html", "--run", id), page)
	contains(t, d.failsWith(1, "ledger", "export", "--html", "run-none"), "there is no run")
}

func TestADetachedRunReportsItsOwnStartAndItsStatus(t *testing.T) {
	t.Parallel()
	d, model := withPuppet(t)
	contains(t, d.failsWith(2, "run", "x", "--detach", "--model", "opnai:x"), "openai")
	var started struct{ Run string }
	check(t, json.Unmarshal([]byte(d.usher("run", "x", "-d", "--json", "--max-turns", "1")), &started))
	model.next().calls("see", "{}")
	contains(t, d.failsWith(3, "runs", "attach", started.Run), "limit of 1 turn")

	check(t, os.Remove(filepath.Join(d.Home, "ledger.db")))
	contains(t, d.failsWith(1, "run", "x", "--detach", "--seat", "a"), "ledger_unavailable")
	equal(t, len(must(filepath.Glob(filepath.Join(d.Home, "runs", "[^.]*")))), 1)
}

func TestAStopEndsARunWhateverItIsDoing(t *testing.T) {
	t.Parallel()
	for doing, reach := range map[string]func(*daemon, *puppetRequest, *runningCommand){
		"a request to the model": func(*daemon, *puppetRequest, *runningCommand) {},
		"a call": func(d *daemon, r *puppetRequest, _ *runningCommand) {
			r.calls("sh", `{"command": "sleep 600", "timeout_s": 600}`)
			d.awaitIntent("sleep 600")
		},
		"a wait for help": func(_ *daemon, r *puppetRequest, run *runningCommand) {
			r.calls("ask", `{"for": "help", "text": "How?"}`)
			run.says("usher inbox answer")
		},
		"a wait for a release": func(d *daemon, r *puppetRequest, run *runningCommand) {
			d.usher("take", "a")
			r.calls("see", "{}")
			run.says("usher release a")
		},
	} {
		t.Run(doing, func(t *testing.T) {
			d, model := withPuppet(t)
			run := d.begin("run", "x", "--seat", "a", "--json")
			reach(d, model.next(), run)
			d.usher("runs", "stop", "a")
			stopped := d.latestRun()
			equal(t, [3]any{stopped.Running, stopped.Reason, stopped.Error}, [3]any{false, "stopped", client.ErrStopped.Error()})
			contains(t, run.exits(1), `"reason":"stopped"`)
			equal(t, d.usher("inbox", "--json"), "[]\n")
			contains(t, d.usher("runs", "stop", stopped.ID), "over already")

			d.usher("stop")
			d.start()
			result := must(d.Seat("a").Call(t.Context(), client.Call{Tool: "sh", Args: []byte(`{"command": "true"}`), Run: stopped.ID}))
			hasCode(t, result.Error, protocols.Denied)
		})
	}
}

func TestARunThatLostItsLoopOrItsDaemonIsOver(t *testing.T) {
	t.Parallel()
	d, model := withPuppet(t)
	run := d.begin("run", "x", "--seat", "a")
	model.next()
	check(t, run.Process.Kill())
	contains(t, d.failsWith(1, "runs", "attach"), "was lost")
	equal(t, d.latestRun().Reason, protocols.RunLost)

	run = d.begin("run", "y", "--seat", "a")
	model.next()
	d.crash()
	run.exits(1)
	contains(t, run.said(), "no answer from the daemon")
	d.start()
	lost := d.latestRun()
	equal(t, [3]any{lost.Task, lost.Running, lost.Reason}, [3]any{"y", false, protocols.RunLost})
	contains(t, d.failsWith(1, "runs", "attach"), "was lost")
}

func TestReplayIsTurnedOffByAFlagOrTheConfiguration(t *testing.T) {
	t.Parallel()
	d := newDaemon(t)
	check(t, os.WriteFile(filepath.Join(d.dir, "calls"), []byte(`{"tool": "act", "args": {"steps": [{"do": "open", "argv": ["foot"]}]}}`), 0o600))
	frames := func(flags ...string) (n int) {
		d.usher(append([]string{"play", "calls"}, flags...)...)
		for _, err := range d.Frames(t.Context(), d.latestRun().ID) {
			check(t, err)
			n++
		}
		return n
	}
	equal(t, frames(), 1)
	equal(t, frames("--no-replay"), 0)
	d.writeConfig("replay = false")
	equal(t, frames(), 0)
}
