//go:build slow

package tests_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"usher/internal/eval"
)

// solvedKinds are the kinds of MiniWoB++ task that testdata/miniwob has a solver for.
var solvedKinds = strings.Fields(`
	click-button click-button-sequence click-link click-checkboxes click-option click-dialog-2 choose-list click-scroll-list
	focus-text-2 enter-text enter-password login-user enter-date enter-time copy-paste scroll-text scroll-text-2 read-table read-table-2
	click-tab-2 click-collapsible click-collapsible-2 click-menu navigate-tree choose-date use-autocomplete
	use-slider use-spinner form-sequence drag-box drag-items drag-sort-numbers
	email-inbox search-engine social-media phone-book book-flight`)

// miniwobDaemon has no network, and finds the wheel in the user's own cache.
func miniwobDaemon(t *testing.T) *daemon {
	t.Helper()
	_, err := eval.Builtin(t.Context(), "miniwob", func(line string) { t.Log(line) })
	check(t, err)
	return newDaemonUnder(t, offline, "XDG_CACHE_HOME="+must(os.UserCacheDir()))
}

func onSolvedKinds(args ...string) []string {
	for _, kind := range solvedKinds {
		args = append(args, "--task", kind)
	}
	return args
}

func TestSolversThatOnlySeeAndActEarnMiniWoBsReward(t *testing.T) {
	solvers := "exec:python3 -B '" + must(filepath.Abs("testdata/miniwob/solve.py")) + "'"
	report, _ := miniwobDaemon(t).evaluate(true, onSolvedKinds("miniwob", "--model", solvers, "--jobs", "4")...)
	for _, trial := range report.Trials {
		if !trial.Passed {
			t.Logf("missed %s: %s; %s%s", trial.Title(), trial.Check, trial.Answer, trial.Error)
		}
	}
	score := report.Models[0]
	t.Logf("%d of %d trials in %d kinds earned the whole reward", score.Passed, score.Judged, len(solvedKinds))
	if equal(t, score.Judged, 5*len(solvedKinds)); *score.Success < 0.95 {
		t.Error("that is under 95%")
	}
}

func TestDoingNothingEarnsNoRewardInMiniWoB(t *testing.T) {
	d := miniwobDaemon(t)
	d.usher("eval", "miniwob", "--copy", "copy")
	for _, kind := range solvedKinds { // one seed of each
		name := filepath.Join("copy", kind+".toml")
		d.writeTask(name, regexp.MustCompile(`seeds = .*`).ReplaceAllString(string(must(os.ReadFile(filepath.Join(d.dir, name)))), "seeds = [1]"))
	}
	report, _ := d.evaluate(true, onSolvedKinds("copy", "--model", eval.Nothing)...)
	equal(t, len(report.Trials), len(solvedKinds))
	for _, trial := range report.Trials {
		equal(t, fmt.Sprintf("%s, %v: %s", trial.Outcome, *trial.Reward, trial.Check), "failed, 0: the episode was not finished")
	}
}

func TestAnEpisodeOfMiniWoBIsOneTry(t *testing.T) {
	d := miniwobDaemon(t)
	d.writeTask("wrong.sh", `read -r task
echo '{"calls": [{"tool": "act", "args": {"steps": [{"do": "click", "on": "button:Submit"}, {"do": "key", "keys": "F5"}]}},
{"tool": "act", "args": {"steps": [{"do": "wait", "on": "The task is over"}]}}]}' | tr -d '\n'
echo; read -r results; echo "$results" > results; echo '{"text": "Done."}'`)
	report, _ := d.evaluate(true, "miniwob", "--task", "enter-text", "--shard", "0/5", "--model", "exec:sh wrong.sh")
	equal(t, fmt.Sprintf("%s, %v", report.Trials[0].Outcome, *report.Trials[0].Reward), "failed, -1")
	lacks(t, string(must(os.ReadFile(filepath.Join(d.dir, "results")))), `"is_error":true`)
}
