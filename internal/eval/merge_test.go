package eval

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func planShard(t *testing.T, shard Shard, repeat int) *Evaluation {
	tasks := []*Task{{Name: "a", solution: []byte{}, seeds: []int64{1, 2}}, {Name: "b", solution: []byte{}}}
	e, err := New(Options{Suite: "s", Tasks: tasks, Models: []string{Reference, Nothing}, Repeat: repeat, Shard: shard})
	succeed(t, err)
	return e
}

// writeShard leaves a folder as an evaluation would, after change has had its report.
func writeShard(t *testing.T, shard Shard, repeat int, change func(*Report)) *Report {
	e := planShard(t, shard, repeat)
	var err error
	e.journal, err = openJournal(t.TempDir())
	succeed(t, err)
	defer e.journal.close()
	for _, j := range e.jobs {
		if j.Run, j.Outcome, j.Turns = "run-"+j.Key, Failed, int(j.Key[0]); j.Model == Reference {
			j.Passed, j.Outcome = true, Passed
		}
		succeed(t, e.journal.keepReplay(j.Key, func(w io.Writer) error {
			_, err := fmt.Fprint(w, "replay of ", j.Key)
			return err
		}))
	}
	r := e.report()
	if succeed(t, r.write(e.journal)); change != nil {
		change(r)
		data, _ := json.Marshal(r)
		succeed(t, os.WriteFile(r.JSON, data, 0o600))
	}
	return r
}

func TestAnyNumberOfShardsMergeToTheWhole(t *testing.T) {
	whole := writeShard(t, Shard{}, 2, nil)
	for _, count := range []int{1, 2, 5, 13} { // the last is more than there are trials
		var dirs []string
		for i := range count {
			r := writeShard(t, Shard{i, count}, 2, nil)
			if n := len(r.Trials); n < whole.Planned/count || n > whole.Planned/count+1 {
				t.Errorf("the shard %d/%d has %d trials", i, count, n)
			}
			dirs = slices.Insert(dirs, 0, r.Folder)
		}
		m, err := NewMerger(dirs)
		succeed(t, err)
		merged, err := m.Write(t.TempDir(), func(line string) { t.Error(line) })
		succeed(t, err)
		if merged.Shard != nil || merged.Planned != whole.Planned || !reflect.DeepEqual(merged.Models, whole.Models) {
			t.Errorf("%d shards give %+v", count, merged)
		}
		for _, name := range []string{"report.csv", "report.html"} {
			got, _ := os.ReadFile(filepath.Join(merged.Folder, name))
			if want, err := os.ReadFile(filepath.Join(whole.Folder, name)); err != nil || string(got) != string(want) {
				t.Errorf("%d shards give another %s", count, name)
			}
		}
	}
}

func TestNoShardIsLeftWithOneModel(t *testing.T) {
	e, err := New(Options{Tasks: []*Task{{Name: "a", solution: []byte{}}}, Models: []string{Reference, Nothing}, Repeat: 2, Shard: Shard{0, 2}})
	if succeed(t, err); e.jobs[0].Model == e.jobs[1].Model {
		t.Errorf("it has only %s", e.jobs[0].Model)
	}
}

func TestOnlyAWholeSetOfShardsIsMerged(t *testing.T) {
	second := func(change func(*Report)) string { return writeShard(t, Shard{1, 2}, 1, change).Folder }
	first, running := writeShard(t, Shard{0, 2}, 1, nil).Folder, second(nil)
	succeed(t, os.Remove(filepath.Join(running, reportName)))
	for _, test := range [][]string{
		{"missing, or name their folders: --shard 1/2"},
		{"the shard 0/2 is there twice", first, second(nil)},
		{"one of 3", writeShard(t, Shard{1, 3}, 1, nil).Folder},
		{"different evaluations", writeShard(t, Shard{1, 2}, 2, nil).Folder},
		{"is a whole evaluation", writeShard(t, Shard{}, 1, nil).Folder},
		{"has not ended", running},
		{"holds no shard", t.TempDir()},
		{"no such file", filepath.Join(first, "absent")},
		{"has 2 of its 3 trials", second(func(r *Report) { r.Trials = r.Trials[:2] })},
		{"has version 2", second(func(r *Report) { r.Version = 2 })},
		{"is damaged", second(func(r *Report) { r.Trials[0].Key = "../../report" })},
		{"is damaged", second(func(r *Report) { r.Trials[0].Model = "other" })},
		{"is damaged", second(func(r *Report) { r.Shard.Index = 2 })},
		{"was changed", second(func(r *Report) { r.Trials[0] = r.Trials[1] })},
		{"was changed", second(func(r *Report) { r.Trials = append(r.Trials, r.Trials[0]) })},
	} {
		if _, err := NewMerger(append(test[1:], first)); err == nil || !strings.Contains(err.Error(), test[0]) {
			t.Errorf("got %v, want %q", err, test[0])
		}
	}
	m, err := NewMerger([]string{first, second(nil)})
	succeed(t, err)
	if _, err := m.Write(first, nil); err == nil || !strings.Contains(err.Error(), "holds a shard") {
		t.Errorf("a merge into a shard gives %v", err)
	}
}

func TestAShardIsCountedFromZero(t *testing.T) {
	for text, want := range map[string]string{
		"0/3": "0/3", "2/3\n": "2/3", "3/3": "0/3 to 2/3", "-1/3": "0/3 to 2/3", "0/0": "from 1 to", "1": "I/N", "/3": "I/N", "$(JOB_COMPLETION_INDEX)/3": "I/N",
	} {
		var s Shard
		if got := fmt.Sprint(s.Set(text), s); !strings.Contains(got, want) {
			t.Errorf("%q gives %s, want %s", text, got, want)
		}
	}
}
