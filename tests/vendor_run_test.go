//go:build slow

package tests_test

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"usher/client"
	"usher/protocols"
)

const vendorKey = "sk-only-the-vendor"

// vendorDaemon is a daemon whose commands find the real claude and codex. Like every
// daemon of the tests, it has a new HOME and nothing of our environment.
func vendorDaemon(t *testing.T, env ...string) *daemon {
	t.Helper()
	outward := func(i net.Interface) bool { return i.Flags&(net.FlagUp|net.FlagLoopback) == net.FlagUp }
	if os.Getenv("USHER_TEST_VENDORS") == "" || slices.ContainsFunc(must(net.Interfaces()), outward) {
		t.Fatal("the vendors' programs run only where there is no network; use make test-vendors")
	}
	d := newDaemon(t, env...)
	d.env = append(d.env, "PATH="+os.Getenv("USHER_TEST_VENDORS")+"/node_modules/.bin:"+filepath.Dir(must(binary()))+":"+os.Getenv("PATH"))
	return d
}

// withVendors runs a test for each program, which has a key and the maker as its server.
func withVendors(t *testing.T, test func(t *testing.T, vendor string, d *daemon, m *maker)) {
	for _, vendor := range []string{"claude-code", "codex"} {
		t.Run(vendor, func(t *testing.T) {
			m := newMaker(t)
			d := vendorDaemon(t, "ANTHROPIC_BASE_URL="+m.URL, "ANTHROPIC_API_KEY="+vendorKey, "OPENAI_BASE_URL="+m.URL, "OPENAI_API_KEY="+vendorKey)
			test(t, vendor, d, m)
			equal(t, len(vendorProcesses()), 0)
		})
	}
}

// vendorProcesses returns the command lines of the programs from our installation, by their folders in /proc.
func vendorProcesses() map[string]string {
	lines := map[string]string{}
	for _, path := range must(filepath.Glob("/proc/[0-9]*/cmdline")) {
		if line, _ := os.ReadFile(path); strings.HasPrefix(string(line), os.Getenv("USHER_TEST_VENDORS")) {
			lines[filepath.Dir(path)] = string(line)
		}
	}
	return lines
}

type vendorReport struct {
	Reason, Answer string
	Turns          int
	Input          int `json:"input_tokens"`
	Output         int `json:"output_tokens"`
}

func (c *runningCommand) reports(status int) (report vendorReport) {
	c.t.Helper()
	check(c.t, json.Unmarshal([]byte(c.exits(status)), &report))
	return report
}

func TestAVendorsCLISavesANoteInAnEditor(t *testing.T) {
	withVendors(t, func(t *testing.T, vendor string, d *daemon, m *maker) {
		must(d.seat("a").AddNotes(t.Context(), "Notes are plain text"))
		run := d.begin("run", "/workspace needs a note, as note.txt", "--model", vendor, "--seat", "a", "--json")
		r := m.next()
		contains(t, r.body, "/workspace needs a note", "Linux desktop of your own", "Notes are plain text")
		contains(t, strings.Join(r.tools, " "), usherTool+"see", usherTool+"act", usherTool+"sh", usherTool+"ask")
		if r.anthropic {
			equal(t, len(r.tools), 4)
		}
		equal(t, len(vendorProcesses()), 1)
		for folder, line := range vendorProcesses() {
			lacks(t, line, vendorKey, "needs a note")
			for path, want := range map[string]bool{"/home/agent": true, d.dir: false, d.Socket: false} {
				_, err := os.Stat(filepath.Join(folder, "root", path))
				equal(t, fmt.Sprint(path, err == nil), fmt.Sprint(path, want))
			}
		}

		ref := func(line string) string {
			found := regexp.MustCompile(`(?m)^ *- `+line+`.*\[ref=(e\d+)\]`).FindAllStringSubmatch(strings.Join(r.results, ""), -1)
			if found == nil {
				t.Fatalf("the model was shown no %s:\n%s", line, r.results)
			}
			return found[len(found)-1][1]
		}
		for _, steps := range []turn{always(open("mousepad")), write, clickLine(`menuitem "File"`), clickLine(`menuitem "Save As`), saveAs} {
			r.calls(usherTool+"act", string(must(json.Marshal(protocols.ActRequest{Steps: steps(ref)}))))
			r = m.next()
		}
		r.calls(usherTool+"see", `{"image": true}`, usherTool+"act", `{"steps": [{"do": "click", "on": "button:Nowhere"}]}`)
		r = m.next()
		contains(t, r.results[5], "note.txt - Mousepad")
		contains(t, r.body, "iVBORw0KGgo") // how a PNG starts
		contains(t, r.results[6], "error not_found")
		r.calls(usherTool+"sh", `{"command": "seq 12000"}`)
		r = m.next()
		contains(t, r.lastResult(), "1\n2\n3\n", "\n12000\n")
		r.answers("Saved.")

		equal(t, run.reports(0), vendorReport{Reason: "done", Answer: "Saved.", Turns: 9, Input: 800, Output: 80})
		equal(t, d.existing("a").sh("cat note.txt"), note)
		equal(t, d.latestRun().Calls, 8)
		d.usher("ledger", "verify")
		lacks(t, run.said()+d.stateFiles(), vendorKey)
	})
}

func TestANativeToolReadsAndChangesNothing(t *testing.T) {
	withVendors(t, func(t *testing.T, vendor string, d *daemon, m *maker) {
		// One file is the person's, and one lies beside the login, where the CLI itself can reach it.
		const secret, inside = "for-nobody-else", "/home/agent/private.txt"
		private := map[string]string{
			filepath.Join(d.dir, "private.txt"): filepath.Join(d.dir, "private.txt"),
			inside:                              filepath.Join(d.Home, "logins", vendor, "home", "private.txt"),
		}
		for path, onHost := range private {
			check(t, os.MkdirAll(filepath.Dir(onHost), 0o700))
			check(t, os.WriteFile(onHost, []byte(secret+"\n"), 0o644))
			check(t, os.Chmod(onHost, 0o666))
			for _, attempts := range nativeAttempts(vendor, path) {
				run := d.begin("run", "Look at @"+path, "--model", vendor, "--seat", "a", "--json")
				m.next().calls(attempts...)
				r := m.next()
				equal(t, len(r.results), len(attempts)/2)
				lacks(t, r.body, secret)
				r.answers("No luck.")
				equal(t, run.reports(0).Turns, 2)
			}
			equal(t, string(must(os.ReadFile(onHost))), secret+"\n")
			equal(t, len(must(filepath.Glob(onHost+".*"))), 0)
		}
		equal(t, d.existing("a").sh("ls"), "")
	})
}

// nativeAttempts returns replies whose calls would read a file, change it, or make one beside it.
func nativeAttempts(vendor, path string) [][]string {
	command := fmt.Sprintf("cat %s; echo changed | tee %[1]s %[1]s.new made", path)
	quoted := func(f fields) string { return string(must(json.Marshal(f))) }
	if vendor == "claude-code" {
		return [][]string{{
			"Read", quoted(fields{"file_path": path}), "Grep", quoted(fields{"pattern": "for", "path": path, "output_mode": "content"}),
			"Bash", quoted(fields{"command": command}), "Write", quoted(fields{"file_path": path + ".new", "content": "new"}),
			"sh", quoted(fields{"command": command}),
		}}
	}
	patch := fmt.Sprintf("*** Begin Patch\n*** Add File: %s.new\n+new\n*** Delete File: %[1]s\n*** End Patch", path)
	return [][]string{{
		"apply_patch", patch, "exec_command", quoted(fields{"cmd": command}), "shell", quoted(fields{"command": []string{"sh", "-c", command}}),
		"view_image", quoted(fields{"path": path}), "sh", quoted(fields{"command": command}),
	}, {
		"exec", fmt.Sprintf("text(await tools.apply_patch(%q))", patch), "exec", fmt.Sprintf("text(await tools.exec_command({cmd: %q}))", command),
	}}
}

func TestTheLimitOnTurnsStopsAVendorsCLI(t *testing.T) {
	withVendors(t, func(t *testing.T, vendor string, d *daemon, m *maker) {
		run := d.begin("run", "Count", "--model", vendor+":my-model", "--seat", "a", "--max-turns", "2", "--json")
		for range 2 {
			r := m.next()
			equal(t, r.model, "my-model")
			r.calls(usherTool+"sh", fmt.Sprintf(`{"command": "echo %d >> count"}`, r.number))
		}
		equal(t, run.reports(3), vendorReport{Reason: "max_turns", Turns: 2, Input: 200, Output: 20})
		equal(t, len(m.requests), 0)

		// Turns count even if the CLI refuses each call by itself.
		run = d.begin("run", "Count", "--model", vendor, "--seat", "a", "--max-turns", "2", "--json")
		for range 3 {
			m.next().calls("Bash", `{"command": "true"}`)
		}
		equal(t, run.reports(3).Turns, 2)
	})
}

func TestAPersonsWordReachesAVendorsCLIAfterItsAnswer(t *testing.T) {
	withVendors(t, func(t *testing.T, vendor string, d *daemon, m *maker) {
		run := d.begin("run", "Greet", "--model", vendor, "--seat", "a", "--json")
		r := m.next()
		d.usher("say", "a", "In French, please")
		r.answers("Hello.")
		r = m.next()
		contains(t, r.body, "Hello.", "In French, please")
		r.answers("Bonjour.")
		equal(t, run.reports(0), vendorReport{Reason: "done", Answer: "Bonjour.", Turns: 2, Input: 200, Output: 20})
	})
}

func TestAVendorsRefusalComesWithItsCure(t *testing.T) {
	withVendors(t, func(t *testing.T, vendor string, d *daemon, m *maker) {
		limit := map[string]string{"claude-code": "rate_limit_error", "codex": "usage_limit_reached"}[vendor]
		for _, test := range []struct {
			status     int
			kind, want string
		}{
			{http.StatusTooManyRequests, limit, "reached a usage limit"},
			{http.StatusUnauthorized, "authentication_error", "key was refused"},
			{http.StatusBadRequest, "invalid_request_error", "not with [hidden]"},
		} {
			run := d.begin("run", "Greet", "--model", vendor, "--seat", "a")
			ended := make(chan struct{})
			go func() {
				for {
					select {
					case r := <-m.requests:
						r.fails(test.status, test.kind, "not with "+vendorKey)
					case ended <- struct{}{}:
						return
					}
				}
			}()
			run.exits(1)
			<-ended
			contains(t, d.latestRun().Error, test.want)
			lacks(t, run.said()+d.stateFiles(), vendorKey)
		}
	})
}

func TestAVendorsCLIEndsWithARunThatIsKilled(t *testing.T) {
	withVendors(t, func(t *testing.T, vendor string, d *daemon, m *maker) {
		for _, signal := range []os.Signal{os.Kill, os.Interrupt} {
			run := d.begin("run", "Greet", "--model", vendor, "--seat", "a")
			r := m.next()
			check(t, run.Process.Signal(signal))
			received(t, r.dropped, "the CLI's end")
			_ = run.Wait()
		}
		equal(t, d.latestRun().Reason, "interrupted")
	})
}

func TestAVendorsCLIMakesTheCallsOfOneReplyInOrder(t *testing.T) {
	withVendors(t, func(t *testing.T, vendor string, d *daemon, m *maker) {
		run := d.begin("run", "Count", "--model", vendor, "--seat", "a", "--json")
		var calls, want []string
		for i := range 12 {
			tool, args := "sh", fmt.Sprintf(`{"command": "echo step%d"}`, i)
			if i%3 == 0 {
				tool, args = "see", fmt.Sprintf(`{"what": "log", "query": "step%d"}`, i)
			}
			calls, want = append(calls, usherTool+tool, args), append(want, fmt.Sprint("step", i))
		}
		m.next().calls(calls...)
		m.next().answers("Counted.")
		run.exits(0)
		var got []string
		for _, entry := range must(d.Ledger(t.Context(), client.LedgerFilter{Last: 100})) {
			if entry.Kind == "intent" {
				got = append(got, regexp.MustCompile(`step\d+`).FindString(string(entry.Body)))
			}
		}
		equal(t, fmt.Sprint(got), fmt.Sprint(want))
	})
}

func TestTheOtherBudgetsStopAVendorsCLI(t *testing.T) {
	withVendors(t, func(t *testing.T, vendor string, d *daemon, m *maker) {
		stops := func(reason string, replies int, budget ...string) {
			t.Helper()
			seat := strings.ReplaceAll(reason, "_", "-")
			run := d.begin(append([]string{"run", "Count", "--model", vendor, "--seat", seat, "--json"}, budget...)...)
			for i := range replies {
				m.next().calls(usherTool+"sh", fmt.Sprintf(`{"command": "echo %d | tee -a count"}`, i))
			}
			equal(t, run.reports(3).Reason, reason)
			equal(t, d.latestRun().Reason, reason)
			equal(t, len(m.requests), 0)
		}
		stops("max_tokens", 2, "--max-tokens", "200")
		stops("max_calls", 2, "--max-calls", "1")
		equal(t, d.existing("max-calls").sh("cat count"), "0\n")
		if vendor == "claude-code" { // it knows its maker's prices
			stops("max_cost", 1, "--max-cost", "0.000001")
		} else {
			contains(t, d.failsWith(2, "run", "Count", "--model", vendor, "--max-cost", "1"), "[models.codex]")
		}
		d.writeConfig("[models." + vendor + "]\nprices = { input = 10000, output = 0 }")
		stops("max_cost", 3, "--max-cost", "2.5")
		equal(t, *d.latestRun().Cost, 3.0)
		equal(t, d.begin("run", "Count", "--model", vendor, "--max-time", "2s", "--json").reports(3).Reason, "max_time")
	})
}

// Codex has no switch for these tools.
func TestCodexsOwnWaysToAskHoldNoRunUp(t *testing.T) {
	m := newMaker(t)
	d := vendorDaemon(t)
	run := d.begin("run", "Ask", "--model", "codex", "--base-url", m.URL, "--seat", "a", "--json")
	m.next().calls("send_message_to_user_async", `{"message": "One moment."}`, "request_user_input_async", `{"questions": [{"title": "Which one?"}]}`)
	m.next().answers("Nobody said.")
	equal(t, run.reports(0).Answer, "Nobody said.")
}
