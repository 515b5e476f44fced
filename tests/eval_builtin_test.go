package tests_test

import (
	"os"
	"path/filepath"
	"testing"
)

func TestABuiltInSuiteIsListedAndCopiedAndKeepsItsName(t *testing.T) {
	t.Parallel()
	d := newDaemon(t)
	refused := func(words string, args ...string) {
		t.Helper()
		_, stderr, err := d.try(append([]string{"eval"}, args...)...)
		equal(t, err != nil, true)
		contains(t, stderr, words)
	}
	list := d.usher("eval", "desktop", "--list")
	contains(t, list, "files-rename\n    In the open folder, rename")
	contains(t, d.usher("eval", "desktop", "--copy", "desktop"), "usher eval ./desktop")
	equal(t, d.usher("eval", "./desktop", "--list"), list)
	refused("desktop is there already", "desktop", "--copy", "desktop")
	refused("or a built-in suite: desktop", "desktp")

	d.writeTask("desktop/mine.toml", "version = 1\ninstruction = 'Mine.'\ncheck.script = 'true'\n")
	equal(t, d.usher("eval", "./desktop", "--list", "--json", "--task", "mi*"), `[{"task":"mine","instruction":"Mine."}]`+"\n")
	refused("write ./desktop", "desktop", "--list", "--task", "mine")
}

func TestAModelIsGivenItsInstructionAndNoWayToTheChecks(t *testing.T) {
	t.Parallel()
	d := newDaemon(t)
	d.writeTask("a.toml", "version = 1\ninstruction = 'Look.'\nsetup = 'touch hint'\ncheck.script = 'true'\n")
	d.writeTask("curious.sh", `head -n 1 > told
echo '{"calls": [{"tool": "sh", "args": {"command": "/run/usher/usher eval desktop --copy suite"}}]}'
head -n 1 > found; echo '{"text": "Done."}'`)
	d.evaluate(true, "a.toml", "--model", "exec:sh curious.sh")
	contains(t, string(must(os.ReadFile(filepath.Join(d.dir, "told")))), `"text":"Look."`)
	contains(t, string(must(os.ReadFile(filepath.Join(d.dir, "found")))), "a seat is not given the built-in suites")

	check(t, os.Symlink("/usr/bin/env", filepath.Join(d.dir, "shown")))
	contains(t, d.failsWith(2, "eval", "a.toml", "--model", "exec:true", "--out", "shown"), "every seat can read shown")
}

func TestAMissingProgramFailsTheSetUpWithItsCure(t *testing.T) {
	t.Parallel()
	d := newDaemon(t)
	d.writeTask("a.toml", "version = 1\ninstruction = 'Draw.'\nneeds = { bash = 'bash', \"it's-absent\" = 'paint brush' }\ncheck.script = 'true'\n")
	report, outcomes := d.evaluate(false, "a.toml", "--model", "nothing")
	equal(t, outcomes, "a nothing setup_failed apps\n")
	equal(t, report.Trials[0].Error, "the task needs it's-absent, which a seat does not find; on Debian, run sudo apt-get install brush paint")
}
