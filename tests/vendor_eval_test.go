//go:build slow

package tests_test

import (
	"encoding/json"
	"testing"

	"usher/internal/eval"
)

func TestAVendorsCLIIsEvaluatedLikeAnyModel(t *testing.T) {
	withVendors(t, func(t *testing.T, vendor string, d *daemon, m *maker) {
		d.writeTask("a.toml", "version = 1\ninstruction = 'Make a file.'\ncheck.script = 'test -e /workspace/made'\n")
		command := d.begin("eval", "a.toml", "--model", vendor, "--json")
		m.next().calls(usherTool+"ask", `{"for": "help", "text": "Which?"}`)
		r := m.next()
		contains(t, r.lastResult(), "Nobody attends")
		r.calls(usherTool+"sh", `{"command": "touch made"}`)
		m.next().answers("Made.")
		var report eval.Report
		check(t, json.Unmarshal([]byte(command.exits(0)), &report))
		equal(t, report.Trials[0].Outcome+" "+report.Trials[0].Answer, "passed Made.")
	})
}
