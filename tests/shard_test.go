package tests_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"usher/internal/eval"
)

// sameReport passes over what differs between any two evaluations: times, the ids of runs, and the folder.
func sameReport(t *testing.T, got, want eval.Report) {
	t.Helper()
	if diff := cmp.Diff(want, got,
		cmpopts.IgnoreFields(eval.Report{}, "Folder", "JSON", "CSV", "HTML"),
		cmpopts.IgnoreFields(eval.Score{}, "Seconds", "ModelSeconds"),
		cmpopts.IgnoreFields(eval.Trial{}, "Run", "Seconds", "ModelSeconds"),
	); diff != "" {
		t.Fatalf("-one evaluation +merged:\n%s", diff)
	}
}

func TestThreeShardsMergeToTheReportOfOneEvaluation(t *testing.T) {
	t.Parallel()
	d := newDaemon(t)
	d.writeTask("suite/write.jsonl", `{"tool": "sh", "args": {"command": "echo {{seed}} > out"}}`)
	d.writeTask("suite/a.toml", "version = 1\ninstruction = 'Write.'\nseeds = [1, 2]\nsolution = 'write.jsonl'\ncheck.script = 'grep {{seed}} /workspace/out'\n")
	args := []string{filepath.Join(d.dir, "suite"), "--model", "reference", "--model", "nothing"}
	whole, outcomes := d.evaluate(true, args...)
	equal(t, outcomes, strings.Repeat("a reference passed\n", 2)+strings.Repeat("a nothing failed\n", 2))

	var shards sync.WaitGroup
	for i := range 3 {
		host := newDaemon(t)
		shards.Go(func() {
			if _, stderr, err := host.try(append([]string{"eval", "--shard", fmt.Sprint(i, "/3"), "--out", fmt.Sprint(d.dir, "/shards/", i)}, args...)...); err != nil {
				t.Errorf("%v\n%s", err, stderr)
			}
		})
	}
	shards.Wait()
	contains(t, d.failsWith(1, "eval", "--merge", "shards/0", "shards/2", "--out", "all"), "--shard 1/3")
	contains(t, d.failsWith(1, "eval", "--merge", "shards", "shards/2", "--out", "all"), "2/3 is there twice")
	contains(t, d.failsWith(2, "eval", "--merge", "shards", "--repeat", "2"), "leave --repeat out")
	if _, err := os.Stat(filepath.Join(d.dir, "all")); err == nil {
		t.Error("a merge that was refused has made its folder")
	}

	merged, _ := d.evaluate(true, "--merge", "shards", "--out", "shards/all")
	sameReport(t, merged, whole)
	page := string(must(os.ReadFile(merged.HTML)))
	equal(t, strings.Count(page, `data-replay="&lt;`), 4)
	for _, trial := range merged.Trials {
		contains(t, page, trial.Run)
	}

	// The merged folder is that of an evaluation which has nothing left to run.
	again, _ := d.evaluate(true, append(args, "--out", "shards/all")...)
	equal(t, cmp.Diff(again, merged), "")
	contains(t, d.usher(append([]string{"eval", "--shard", "4/5"}, args...)...), "0/0")
}
