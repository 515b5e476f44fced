package worldline

import (
	"encoding/json"
	"strconv"

	"usher/protocols"
)

// resolve takes a commit's number or a branch's name. Without either, it gives the current head.
func (w *Worldline) resolve(name string) (record, error) {
	if name == "" {
		return w.head(), nil
	}
	if b, ok := w.state.Branches[name]; ok {
		return b.Head, nil
	}
	id, err := strconv.ParseInt(name, 10, 64)
	switch {
	case err != nil:
		return record{}, w.noBranch(name)
	case id == 0:
		return origin, nil
	case id < 0 || id > w.state.Last:
		return record{}, protocols.Errorf(protocols.NotFound, "there is no commit %d; the newest is %d, and `usher history log` lists them", id, w.state.Last)
	}
	c, err := w.store.commit(id)
	if err == nil && c.ID == 0 {
		err = protocols.Errorf(protocols.NotFound, "commit %d is no longer kept; `usher history log` lists those that are", id)
	}
	return c, err
}

// Log returns the last commits of all branches, the newest first.
func (w *Worldline) Log(last int) ([]protocols.Commit, error) {
	return use(w, func() ([]protocols.Commit, error) {
		log := []protocols.Commit{}
		if w.state.Last == 0 {
			return log, nil
		}
		err := w.store.each("SELECT body, id FROM commits ORDER BY id DESC LIMIT "+strconv.Itoa(last), func(body []byte, _ uint64) error {
			log = append(log, protocols.Commit{})
			return json.Unmarshal(body, &log[len(log)-1])
		})
		return log, err
	})
}

// Find returns the number of the commit that a name stands for.
func (w *Worldline) Find(name string) (int64, error) {
	return use(w, func() (int64, error) {
		c, err := w.resolve(name)
		return c.ID, err
	})
}

// Status describes the history as of its last commit.
func (w *Worldline) Status() (protocols.History, error) {
	return use(w, func() (protocols.History, error) {
		head := w.head()
		status := protocols.History{
			Branch: w.state.Branch, Head: head.ID, Undo: head.Undo, Entries: head.Tree.Count, Bytes: head.Tree.Bytes,
			Commits: w.state.Commits, StoredBytes: w.state.Bytes, Watched: !w.watcher.refused && !w.watcher.crowded, LeftOutCount: int(head.Tree.Gaps),
		}
		for _, name := range w.branchNames() {
			stale, err := w.stale(name)
			if err != nil {
				return status, err
			}
			status.Branches = append(status.Branches, protocols.Branch{Name: name, Head: w.state.Branches[name].Head.ID, Stale: stale})
		}
		if w.state.Last != 0 { // else there is no file
			if err := w.store.row("SELECT count(*) FROM snapshots", nil, &status.Snapshots); err != nil {
				return status, err
			}
		}
		err := w.gaps(&status.LeftOut, "", head.Tree)
		status.LeftOutCount = max(status.LeftOutCount, len(status.LeftOut))
		return status, err
	})
}

func (w *Worldline) gaps(found *[]protocols.SkippedFile, path string, e entry) error {
	if e.Gap != 0 && len(*found) < maxNamed {
		*found = append(*found, protocols.SkippedFile{Path: spell(path), Why: w.explain(e.Gap)})
	}
	if e.Gaps == 0 || len(*found) == maxNamed {
		return nil
	}
	entries, err := w.store.list(e)
	for _, inside := range entries {
		if err := w.gaps(found, join(path, inside.Name), inside); err != nil {
			return err
		}
	}
	return err
}
