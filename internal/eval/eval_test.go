package eval

import (
	"encoding/csv"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"usher/protocols"
)

const (
	head = "version = 1\ninstruction = \"Do it.\"\n"
	foot = "[check]\nscript = \"\"\"\ntrue\ntrue\n\"\"\"\n"
)

func loadText(text string) ([]*Task, error) {
	return Load(fstest.MapFS{
		"s/a.toml": {Data: []byte(text)}, "s/in/x": {}, "s/in/want/y": {}, "s/bad.jsonl": {Data: []byte("\n{\"tool\": \"sea\"}")},
		"s/seeded.jsonl": {Data: []byte(`{"tool": "act", "args": {"steps": [{"do": "scroll", "dy": {{seed}}}]}}`)},
	}, "s", "my/suite")
}

func TestATaskAsEditorsSaveItIsLikeACleanOne(t *testing.T) {
	const text = head + "\nfiles = \"in\"\n" + foot
	clean, err := loadText(text)
	saved, savedErr := loadText("\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"))
	if err != nil || savedErr != nil || !reflect.DeepEqual(clean, saved) || saved[0].Name != "a" || saved[0].check.script != "true\ntrue\n" {
		t.Errorf("got %+v, %v, %v", saved, err, savedErr)
	}
}

func TestAMistakeInATaskIsNamedWithItsLineAndCure(t *testing.T) {
	for _, test := range [][2]string{
		{foot, "my/suite/a.toml, line 1: the version is missing"},
		{"\nversion = 2\nnew = 1", "line 2: the task has version 2"},
		{`version = "1"`, "line 1: version cannot have that value; write it like version = 1"},
		{head + "apps = [", "line 3: "},
		{head, "the task has no check"},
		{head + "\nsetpu = \"\"\"\na\nb\"\"\"\n" + foot, `line 4: unknown key "setpu"; did you mean "setup"`},
		{head + "apps = [\"mousepad\"]\n" + foot, `line 3: apps cannot have that value; write it like apps = [["mousepad"`},
		{head + "needs = [\"foot\"]\n" + foot, `line 3: needs gives each program its packages; write it like needs = { localc`},
		{head + "max_turns = 3\n" + foot, "line 3: max_turns belongs below a line [budgets]"},
		{head + "[budgets]\nmax_turns = -1\n" + foot, "line 4: max_turns cannot have"},
		{head + foot + "files = \"none\"", "line 8: cannot read none"},
		{head + foot + "apps = []", "line 8: apps is no key of [check]; move it above"},
		{head + "check = \"true\"", "line 3: check is a table"},
		{head + "[check]\nscript = '''\ntrue\nfi\ntrue\n'''", "line 6: bash cannot read check.script"},
		{head + "instruction_script = \"fi\"\n" + foot, "line 3: bash cannot read instruction_script"},
		{head + "setup = \"echo {{seed}}\"\n" + foot, "line 3: {{seed}} has no value"},
		{head + "allow = [\"a b\"]\n" + foot, "line 3: "},
		{head + "solution = \"bad.jsonl\"\n" + foot, `my/suite/bad.jsonl, line 2: unknown tool "sea"`},
		{head + "solution = \"seeded.jsonl\"\n" + foot, "line 3: {{seed}} in seeded.jsonl has no value"},
		{head + "files = \".\"\n" + foot, "line 3: the starting files hold my/suite/a.toml"},
		{head + "files = \"in\"\n" + foot + "files = \"in/want\"", "line 3: the starting files hold my/suite/in/want"},
	} {
		if _, err := loadText(test[0]); err == nil || !strings.Contains(err.Error(), test[1]) {
			t.Errorf("%q gives %v, want %q", test[0], err, test[1])
		}
	}
}

func TestASeedCanBeANumberInASolution(t *testing.T) {
	if _, err := loadText(head + "seeds = [2]\nsolution = \"seeded.jsonl\"\n" + foot); err != nil {
		t.Error(err)
	}
}

func FuzzATaskGivesAnInstructionAndACheckOrALine(f *testing.F) {
	f.Add(head + foot)
	f.Fuzz(func(t *testing.T, text string) {
		task, err := parseTask("f", text)
		if (err == nil && (task.instruction == "" || task.check.script == "")) || (err != nil && !strings.HasPrefix(err.Error(), "f, line ")) {
			t.Errorf("%q gives %+v, %v", text, task, err)
		}
	})
}

func TestOnlyLinksThatStayAmongTheAgentsFilesReachTheCheck(t *testing.T) {
	for link, want := range map[string]bool{
		"a b": false, "d/a ../b": false, "a /workspace/b": false, "a .": false,
		"a ../home": true, "d/a ../../home": true, "d/a b/../..": true, "a /home/agent": true, "d/a /workspace/../home": true, "a /workspaces": true,
	} {
		if name, target, _ := strings.Cut(link, " "); escapes(name, target) != want {
			t.Errorf("%s: want %v", link, want)
		}
	}
}

func TestACheckThatCrashesFailsTheAgentUnlessItLackedAProgram(t *testing.T) {
	var crashed, lacking try
	if err := crashed.verdict(protocols.ShReply{Exit: 127, Stdout: "0.9|jq\n\n-1|"}); err != nil || crashed.Outcome != Failed || *crashed.Reward != -1 {
		t.Errorf("got %+v, %v", crashed.Trial, err)
	}
	if err := lacking.verdict(protocols.ShReply{Stdout: "\n|jq"}); err == nil {
		t.Error("a check without its program gave a verdict")
	}
}

func TestAScoreLeavesFailuresOfTheSetUpOut(t *testing.T) {
	trials := []Trial{{Model: "m", Outcome: SetupFailed, Turns: 50}, {Model: "other", Outcome: Failed}}
	for i := range 10 {
		trials = append(trials, Trial{Model: "m", Passed: i < 8, Turns: 2, Cost: new(0.5)})
	}
	if s := scoreOf("m", trials); *s.Success != 0.8 || *s.Interval != [2]float64{0.4902, 0.9433} || s.SetupFailed != 1 || s.Turns != 20 || *s.Cost != 5 {
		t.Errorf("got %+v, %v", s, *s.Interval)
	}
}

func TestNamesAndAnswersStayTextInCSVAndHTML(t *testing.T) {
	const name, answer = `=1+1<img src=x>`, " @SUM(1),\"\n</dd><script>alert(1)</script>"
	trials := []Trial{{Task: name, Model: "m", Outcome: Failed, Answer: answer}}
	r := &Report{Suite: name, Trials: trials, Models: []Score{scoreOf("m", trials)}}
	var table, page strings.Builder
	if err, pageErr := r.writeCSV(&table), r.writePage(&page); err != nil || pageErr != nil {
		t.Fatal(err, pageErr)
	}
	if rows, err := csv.NewReader(strings.NewReader(table.String())).ReadAll(); err != nil || rows[1][0] != "'"+name || rows[1][21] != "'"+answer {
		t.Errorf("got %q, %v", rows, err)
	}
	if html := page.String(); strings.Contains(html, "<img") || strings.Contains(html, "<script>alert") || !strings.Contains(html, "&lt;script&gt;alert") {
		t.Error(html)
	}
}

func TestAJournalOutlivesATornLineAndHasOneWriter(t *testing.T) {
	dir := t.TempDir()
	_ = os.WriteFile(filepath.Join(dir, journalName), []byte("{\"version\":1,\"id\":\"x\"}\n{\"key\":\"a\"}\n{\"key\":\"b"), 0o600)
	j, err := openJournal(dir)
	if err != nil || j.add(Trial{Key: "c"}) != nil {
		t.Fatal(err)
	}
	if _, err := openJournal(dir); err == nil {
		t.Error("it was opened twice")
	}
	j.close()
	if j, err = openJournal(dir); err != nil || len(j.trials) != 2 || j.trials["c"].Key != "c" || j.seatPrefix != "eval-x-" {
		t.Fatalf("got %+v, %v", j, err)
	}
	j.close()
}

func TestAServerThatStaysOutEndsOnlyItsOwnTrials(t *testing.T) {
	j, err := openJournal(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer j.close()
	first := &job{Trial: Trial{Model: "a"}}
	s := newScheduler(&Evaluation{
		Options: Options{Models: []string{"a", "b"}, Patience: time.Hour, Progress: func(Progress) {}, Note: func(string) {}},
		journal: j, jobs: []*job{{Trial: Trial{Model: "a"}}, {Trial: Trial{Model: "b"}}},
	})
	outage := ending{first, &try{Trial: Trial{Model: "a", Outcome: SetupFailed}, outage: true}, time.Now()}
	if err := s.take(outage); err != nil || len(s.queue) != 3 || first.Retries != 1 {
		t.Fatalf("got %+v, %v", s.queue, err)
	}
	s.queue, s.servers["a"].down = s.queue[1:], time.Now().Add(-firstPatience)
	if err := s.take(outage); err != nil || len(s.queue) != 1 || s.queue[0].Model != "b" || s.progress.SetupFailed != 2 {
		t.Errorf("got %+v, %v", s.progress, err)
	}
}
