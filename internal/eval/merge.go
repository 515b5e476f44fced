package eval

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"usher/internal/lazy"
)

// keyPattern is what digest gives. A key names a file.
var keyPattern = lazy.Regexp(`^[0-9a-f]{16}$`)

// Merger is all the shards of one evaluation.
type Merger struct {
	// shards are in the order of their numbers, each with the Folder that it was found in.
	shards []*Report
	trials []Trial
}

// NewMerger reads the shards in the folders, or in the folders within those. It refuses any but a whole set.
func NewMerger(dirs []string) (*Merger, error) {
	m := &Merger{}
	for _, dir := range dirs {
		found, err := readShards(dir)
		if err != nil {
			return nil, err
		}
		m.shards = append(m.shards, found...)
	}
	slices.SortStableFunc(m.shards, func(a, b *Report) int { return a.Shard.Index - b.Shard.Index })
	if err := m.checkSet(); err != nil {
		return nil, err
	}
	return m, m.gather()
}

var errWhole = errors.New("is a whole evaluation, and no shard; name only what `usher eval --shard` wrote")

func readShards(dir string) (found []*Report, err error) {
	if isEvaluation(dir) {
		r, err := readShard(dir)
		return []*Report{r}, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w; name the shards' folders, or one that holds them", dir, cause(err))
	}
	for _, entry := range entries {
		if inner := filepath.Join(dir, entry.Name()); isEvaluation(inner) {
			if r, err := readShard(inner); err == nil {
				found = append(found, r)
			} else if !errors.Is(err, errWhole) { // such as an earlier merge
				return nil, err
			}
		}
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("%s holds no shard; name the folders that `usher eval --shard` wrote, or one that holds them", dir)
	}
	return found, nil
}

func isEvaluation(dir string) bool {
	return slices.ContainsFunc([]string{journalName, reportName}, func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	})
}

func readShard(dir string) (*Report, error) {
	const again = "give its command again, which runs only the trials that it lacks"
	path := filepath.Join(dir, reportName)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the evaluation in %s has not ended; wait for it, or %s", dir, again)
	} else if err != nil {
		return nil, err
	}
	r := &Report{}
	err = json.Unmarshal(data, r)
	switch r.Folder = dir; {
	case r.Version > reportVersion:
		return nil, fmt.Errorf("%s has version %d, and this Usher reads version %d; upgrade Usher", path, r.Version, reportVersion)
	case err == nil && r.Version > 0 && r.Shard == nil:
		return nil, fmt.Errorf("%s %w", dir, errWhole)
	case err != nil || !r.soundShard():
		return nil, fmt.Errorf("%s is damaged; copy it again, or %s", path, again)
	case len(r.Trials) < r.Planned:
		return nil, fmt.Errorf("the shard %v in %s has %d of its %d trials; %s", r.Shard.Shard, dir, len(r.Trials), r.Planned, again)
	}
	return r, nil
}

func (r *Report) soundShard() bool {
	models := r.modelNames()
	return r.Shard != nil && r.Shard.valid() && r.Shard.Total <= maxTrials && !slices.ContainsFunc(r.Trials, func(t Trial) bool {
		return !keyPattern().MatchString(t.Key) || !slices.Contains(models, t.Model) ||
			!slices.Contains([]string{Passed, Failed, SetupFailed}, t.Outcome) || t.Passed != (t.Outcome == Passed)
	})
}

func (r *Report) modelNames() (names []string) {
	for _, s := range r.Models {
		names = append(names, s.Model)
	}
	return names
}

func (m *Merger) checkSet() error {
	first := m.shards[0]
	present := make([]*Report, first.Shard.Count)
	for _, r := range m.shards {
		switch {
		case r.Shard.Count != first.Shard.Count:
			return fmt.Errorf("%s is one of %d shards, and %s one of %d; merge those of one evaluation", first.Folder, first.Shard.Count, r.Folder, r.Shard.Count)
		case r.Shard.Plan != first.Shard.Plan || r.Shard.Total != first.Shard.Total || !slices.Equal(r.modelNames(), first.modelNames()):
			return fmt.Errorf("%s and %s are shards of different evaluations; give each the same tasks, models in the same order, --repeat, budgets, --tools and --effort", first.Folder, r.Folder)
		case present[r.Shard.Index] != nil:
			return fmt.Errorf("the shard %v is there twice, in %s and in %s; leave one out", r.Shard.Shard, present[r.Shard.Index].Folder, r.Folder)
		}
		present[r.Shard.Index] = r
	}
	var missing []string
	for i, r := range present {
		if r == nil {
			missing = append(missing, Shard{i, len(present)}.String())
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("%d of the %d shards are here; run those that are missing, or name their folders: --shard %.200s", len(m.shards), len(present), strings.Join(missing, ", "))
	}
	return nil
}

// gather takes the trials back in the order in which they were dealt out, and holds that to the plan.
func (m *Merger) gather() error {
	part, taken, all := m.shards[0].Shard, make([]int, len(m.shards)), 0
	var keys []string
	for i := range part.Total {
		from := shardOf(i, len(m.shards))
		if trials := m.shards[from].Trials; taken[from] < len(trials) {
			m.trials, keys = append(m.trials, trials[taken[from]]), append(keys, trials[taken[from]].Key)
			taken[from]++
		}
	}
	for _, r := range m.shards {
		all += len(r.Trials)
	}
	if all != part.Total || digest(keys) != part.Plan {
		return fmt.Errorf("the shards do not hold the trials that they planned, so a %s was changed; give each shard's command again, which writes it anew", reportName)
	}
	return nil
}

// Write leaves in a folder what one evaluation of all the trials would have. note is told of a lost replay.
func (m *Merger) Write(dir string, note func(line string)) (*Report, error) {
	if r, _ := readShard(dir); r != nil {
		return nil, fmt.Errorf("%s holds a shard; name another folder with --out", dir)
	}
	journal, err := openJournal(dir)
	if err != nil {
		return nil, err
	}
	defer journal.close()
	e := &Evaluation{Options: Options{Suite: m.shards[0].Suite, Models: m.shards[0].modelNames()}, journal: journal}
	for i, t := range m.trials {
		e.jobs = append(e.jobs, &job{Trial: t})
		if err := copyReplay(journal, m.shards[shardOf(i, len(m.shards))].Folder, t, note); err != nil {
			return nil, err
		}
		if !reflect.DeepEqual(journal.trials[t.Key], t) {
			if err := journal.add(t); err != nil {
				return nil, err
			}
		}
	}
	report := e.report()
	return report, report.write(journal)
}

func copyReplay(to *journal, from string, t Trial, note func(string)) error {
	if t.Run == "" {
		return nil
	}
	replay, err := os.OpenInRoot(from, replayName(t.Key)) // a link must not put some other file into the page
	if err != nil {
		note(fmt.Sprintf("The report will lack the replay of %s, from %s: %v", t.Run, from, cause(err)))
		_ = os.Remove(filepath.Join(to.dir, replayName(t.Key))) // that of an earlier merge is of another run
		return nil
	}
	defer func() { _ = replay.Close() }()
	return to.keepReplay(t.Key, func(w io.Writer) error {
		_, err := io.Copy(w, replay)
		return err
	})
}
