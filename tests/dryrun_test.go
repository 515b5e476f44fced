package tests_test

import (
	"os"
	"slices"
	"testing"
)

func TestADryRunPrintsThePlanAndLeavesNoTrace(t *testing.T) {
	t.Parallel()
	d, model := withPuppet(t)
	check(t, os.MkdirAll(d.dir+"/site/skip", 0o755))
	check(t, os.WriteFile(d.dir+"/site/a", []byte("12345"), 0o644))
	check(t, os.WriteFile(d.dir+"/site/skip/b", []byte("12345"), 0o644))
	before := d.usher("ledger", "export") + d.usher("seat", "ls")
	contains(t, d.usher("run", "Task", "--dry-run", "--detach", "--seat", "b", "--work", "site", "--exclude", "skip", "--mount", "site/skip",
		"--allow", "example.com", "--forward", "8123", "--max-turns", "3", "--max-time", "90s", "--tmp", "8M"),
		"openai:puppet at http://127.0.0.1:", "b, a new one, 1280x800", d.dir+"/site: 1 file (5 B)", d.dir+"/site/skip",
		"example.com", "8123", "8.0 MiB in /tmp", "3 turns, 1m30s at work")
	contains(t, d.usher("run", "Task", "--dry-run", "--seat", "a", "--json"),
		`"model":"openai:puppet"`, `"seat":"a","exists":true`, `"allow":[]`, `"budgets":{"max_turns":50,`)
	equal(t, d.usher("ledger", "export")+d.usher("seat", "ls"), before)
	equal(t, len(model.requests), 0)
	contains(t, d.failsWith(2, "run", "Task", "--dry-run", "--seat", "a", "--strict"), "the seat a has none")

	d.usher("seat", "new", "b", "--work", "site")
	contains(t, d.usher("contract", "--seat", "b"), "write to "+d.dir+"/site, of which it has a copy", "that its changes go to "+d.dir+"/site")
}

func TestADryRunFailsAsTheRunWould(t *testing.T) {
	t.Parallel()
	d, model := withPuppet(t)
	check(t, os.Mkdir(d.dir+"/site", 0o755))
	d.seat("kept").sh("touch file")
	d.usher("seat", "rm", "kept")
	for _, c := range []struct {
		status int
		flags  []string
	}{
		{2, []string{"--model", "anthropic:any"}}, // its key is missing
		{2, []string{"--model", "opnai:any"}},
		{2, []string{"--max-cost", "1"}},
		{2, []string{"--work", "missing"}},
		{2, []string{"--allow", "a b/"}},
		{2, []string{"--seat", "a", "--allow", "example.com"}},
		{1, []string{"--seat", "not a name"}},
		{1, []string{"--size", "10x10"}},
		{1, []string{"--memory", "1M"}},
		{1, []string{"--env", "WAYLAND_DISPLAY=x"}},
		{1, []string{"--seat", "kept", "--work", "site"}},
		{1, []string{"--work", "site", "--exclude", "["}},
	} {
		run := slices.Concat([]string{"run", "Task", "--model", "openai:puppet"}, c.flags)
		equal(t, d.failsWith(c.status, append(run, "--dry-run")...), d.failsWith(c.status, run...))
	}
	equal(t, len(model.requests), 0)
}
