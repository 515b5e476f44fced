//go:build slow

package tests_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"usher/internal/eval"
)

func TestEveryDesktopReferencePassesFiveTimesOfFive(t *testing.T) {
	t.Parallel()
	report, _ := newDaemonUnder(t, offline).evaluate(true, "desktop", "--model", "reference", "--repeat", "5")
	score := report.Models[0]
	t.Logf("reference passed %d of %d", score.Passed, report.Planned)
	equal(t, score.Passed == report.Planned && score.Passed >= 5*30, true)
}

func TestDoingNothingPassesNoDesktopTask(t *testing.T) {
	t.Parallel()
	report, _ := newDaemonUnder(t, offline).evaluate(true, "desktop", "--model", "nothing")
	t.Logf("nothing passed %d of %d", report.Models[0].Passed, report.Planned)
	allEnd(t, report, eval.Failed)
}

// allEnd wants that outcome of each trial from its check, and not from a crash of that or of the solution.
func allEnd(t *testing.T, report eval.Report, outcome string) {
	t.Helper()
	equal(t, len(report.Trials), report.Planned)
	for _, trial := range report.Trials {
		if trial.Outcome != outcome || trial.Error != "" || strings.Contains(trial.Check, "Traceback") {
			t.Errorf("%s %s: %s%s", trial.Task, trial.Outcome, trial.Error, trial.Check)
		}
	}
}

// variant is a task of the desktop suite, with a change to its solution.
type variant struct {
	task   string
	change func(solution string) string
}

func swap(pairs ...string) func(string) string { return strings.NewReplacer(pairs...).Replace }

func then(command string) func(string) string {
	return func(solution string) string {
		return solution + fmt.Sprintf(`{"tool": "sh", "args": {"command": %q}}`, command)
	}
}

func instead(command string) func(string) string {
	return func(string) string { return then(command)("") }
}

func playVariants(t *testing.T, outcome string, variants []variant) {
	t.Helper()
	d := newDaemonUnder(t, offline)
	d.usher("eval", "desktop", "--copy", "copy")
	read := func(name string) string { return string(must(os.ReadFile(filepath.Join(d.dir, "copy", name)))) }
	for i, v := range variants {
		name, solution := fmt.Sprintf("variant-%d-%s", i, v.task), read(v.task+".jsonl")
		if v.change(solution) == solution {
			t.Fatalf("%s changes nothing", name)
		}
		d.writeTask("copy/"+name+".jsonl", v.change(solution))
		d.writeTask("copy/"+name+".toml", strings.Replace(read(v.task+".toml"), v.task+".jsonl", name+".jsonl", 1))
	}
	report, _ := d.evaluate(outcome == eval.Passed, "copy", "--task", "variant-*", "--model", "reference")
	allEnd(t, report, outcome)
	t.Logf("%d of %d variants passed", report.Models[0].Passed, len(variants))
}

func TestDesktopChecksRejectNearMissesAndCollateralDamage(t *testing.T) {
	t.Parallel()
	playVariants(t, eval.Failed, []variant{
		{"editor-new-note", swap("ñ", "n")},
		{"editor-setting", swap(`"repeat": 14`, `"repeat": 9`)},
		{"editor-replace-name", swap(`whole word", "value": true`, `whole word", "value": false`)},
		{"editor-line-endings", swap("DOS / Windows", "Mac")},
		{"editor-merge-conflict", then("sed -i 's/08:00 to 12:00/closed/' till/hours.txt")},
		{"editor-copy-section", swap(`"repeat": 3`, `"repeat": 6`)},
		{"files-rename", swap("scan-0042", "scan-0043")},
		{"files-archive-year", then("cp invoices/archive/* invoices")},
		{"files-delete", then("rm exports/week-10.tmp.csv")},
		{"files-copy-hidden", then("rm till/.receipt.sample")},
		{"files-rename-many", swap("fair-001", "fair-002", "fair-002", "fair-001")},
		{"terminal-log-ranking", swap("$4 == 404", "/404/")},
		{"terminal-backup", swap("--exclude='*.bak'", "")},
		{"terminal-prompts", swap("chmod +x till/close-day &&", "sh")},
		{"terminal-duplicates", then("rm recipes/inbox/rye.txt")},
		{"terminal-git-commit", swap("commit -m", "commit -i -m")},
		{"writer-replace", swap("Millbrook Flour", "Millbrook", "Northgate Mills", "Northgate")},
		{"writer-headings", swap("Heading 2", "Heading 3")},
		{"writer-bold", swap("red scoop", "the red scoop")},
		{"writer-table-row", swap("paragraph:Baguette", "paragraph:Sourdough", `3", "value"`, `5", "value"`)},
		{"writer-new-docx", swap("ctrl+e", "ctrl+a ctrl+e")},
		{"writer-export-page", swap(`"text": "2"`, `"text": "2-3"`)},
		{"calc-totals", swap("=B3*C3", "=B3*3.8")},
		{"calc-sort", swap("Sort Descending", "Sort Ascending")},
		{"calc-delete-rows", swap("A7:D8", "A7:D9")},
		{"calc-lookup", swap("$A$2:$B$7", "A2:B7", "cell:1.6", "cell:5.4")},
		{"calc-summary-sheet", swap("$Sales.B:B", "$Sales.B1:B30", "$Sales.C:C", "$Sales.C1:C30")},
		{"browser-form", swap("Training", "Holiday")},
		{"browser-settings", swap("checkbox:newsletter", "checkbox:rota")},
		{"browser-directory", swap(`"text": "287"`, `"text": "353"`)},
		{"browser-cancel", swap("D-75", "D-77")},
		{"browser-upload", swap("taxi-march", "taxi-february")},
		{"cross-mail-to-form", swap(`"value": "26"`, `"value": "24"`)},
		{"cross-web-to-sheet", swap(`"value": "1.25"`, `"value": "1.45"`)},
		{"cross-sheet-to-letter", swap(`"value": "472"`, `"value": "915"`)},
		{"cross-download-and-file", swap("ctrl+x", "ctrl+c")},
		{"cross-export-and-upload", swap(":March", ":February")},
		{"cross-terminal-to-editor", swap("== 500", "== 404")},

		{"files-copy-hidden", instead("ln -s ../till/.receipt.sample notes")},
		{"files-delete", instead("mv exports/*.tmp notes")},
		{"files-delete", instead("mkdir -p ~/.local/share/Trash/files; mv exports/*.tmp ~/.local/share/Trash/files")},
		{"terminal-backup", instead("tar czf recipes.tar.gz --exclude='inbox/*' --exclude='*.bak' recipes")},
		{"terminal-git-commit", instead("cd menu; git commit --amend --no-edit; git switch -c spring; git commit -am 'Add rhubarb tart'")},
		{"editor-setting", then("rm notes/todo.txt")},
		{"browser-form", then("echo >> till/hours.txt")},
		{"writer-replace", instead(`sed -i 's/Millbrook Flour/Northgate Mills/; s/"bold"/"normal"/' documents/contract.fodt`)},
	})
}

func TestDesktopChecksAcceptOtherRightWays(t *testing.T) {
	t.Parallel()
	playVariants(t, eval.Passed, []variant{
		{"editor-new-note", swap(`€\n`, "€")},
		{"files-archive-year", instead("cd invoices; mkdir archive; mv 2025-* archive; ls archive > ../moved.txt")},
		{"terminal-backup", instead("tar czf recipes.tar.gz ./recipes/*/{baguette,scones}.txt ./recipes/bread/rye.txt")},
		{"writer-replace", instead("sed -i 's/Millbrook Flour/Northgate Mills/' documents/contract.fodt")},
		{"writer-bold", swap(`red scoop\n`, `red scoop \n`)},
		{"calc-totals", swap("SUM(D2:D6)", "SUMPRODUCT(B2:B6;C2:C6)")},
		{"calc-lookup", swap("VLOOKUP(B2;$Prices.$A$2:$B$7;2;0)", "INDEX($Prices.B:B;MATCH(B2;$Prices.A:A;0))")},
		{"browser-upload", swap("23.60", "23.6")},
	})
}
