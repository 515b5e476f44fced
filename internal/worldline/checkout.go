package worldline

import (
	"cmp"
	"fmt"

	"usher/protocols"
)

// A checkout is a change of the workspace. It is stored before its first step, so that it can be finished
// after a crash.
type checkout struct {
	Tree entry `json:"tree"`
	// Commit and Undo are for the commit that ends it. Without a kind, it needs none.
	Commit protocols.Commit `json:"commit"`
	Undo   int64            `json:"undo"`
	// Shared is for that commit too, unless it keeps its parent's.
	Shared *entry `json:"shared,omitempty"`
	// Branch is the one that the seat is on afterwards, and Drop is one that ends.
	Branch string `json:"branch"`
	Drop   string `json:"drop,omitempty"`
}

// Intent writes a change to the ledger before it is made, and returns the entry's number.
type Intent func() (seq int64, err error)

// move walks the workspace and commits what it finds, and then carries out the checkout that plan returns.
func (w *Worldline) move(intent Intent, plan func() (checkout, error)) (protocols.Checkout, error) {
	return use(w, func() (done protocols.Checkout, err error) {
		if _, err := w.capture(between, true); err != nil {
			return done, err
		}
		c, err := plan()
		if err != nil {
			return done, err
		}
		if err := w.flush(nil); err != nil {
			return done, err
		}
		if c.Commit.Entry, err = intent(); err != nil {
			return done, err
		}
		c.Branch = cmp.Or(c.Branch, w.state.Branch)
		w.state.Checkout = &c
		if err := w.flush(nil); err != nil {
			return done, err
		}
		return w.finish(c)
	})
}

// resume commits what a crash has left, and goes on from there.
func (w *Worldline) resume() error {
	before := w.state.Branches[w.state.Branch]
	if _, err := w.capture(protocols.Commit{Kind: protocols.CommitInterrupted}, true); err != nil {
		return err
	}
	if w.state.Checkout.Branch != w.state.Branch { // half of another branch is no part of the one that was left
		w.state.Branches[w.state.Branch] = before
	}
	if err := w.flush(nil); err != nil {
		return err
	}
	_, err := w.finish(*w.state.Checkout)
	return err
}

func (w *Worldline) finish(c checkout) (done protocols.Checkout, err error) {
	done.From, done.Rewritten = w.head().ID, w.tree != c.Tree
	w.state.Checkout = nil
	if done.Left, err = w.restore(&w.store, w.tree, c.Tree); err != nil {
		_, lost := w.capture(protocols.Commit{Kind: protocols.CommitInterrupted, Entry: c.Commit.Entry}, true)
		_ = w.flush(lost) // the first failure is the one to tell
		return done, fmt.Errorf("the checkout stopped part way, and commit %d has the files as they were: %w", done.From, err)
	}
	done.LeftCount, done.Left = len(done.Left), done.Left[:min(len(done.Left), maxNamed)]
	done.Branch = c.Branch
	w.switchTo(c.Branch)
	delete(w.state.Branches, c.Drop)
	if c.Shared != nil {
		w.share(*c.Shared)
	}
	// The commit has what is really there, and not what was meant to be.
	tree, err := w.look(false)
	if err == nil && c.Commit.Kind != "" {
		_, err = w.commit(c.Commit, tree, c.Undo)
	} else if err == nil {
		_, err = w.capture(between, false)
	}
	if err != nil {
		return done, err
	}
	done.Commit = w.head().Commit
	return done, w.prune()
}

// Rollback gives the workspace the tree of a commit, as a new commit.
func (w *Worldline) Rollback(to string, intent Intent) (protocols.Checkout, error) {
	return w.move(intent, func() (checkout, error) {
		target, err := w.resolve(to)
		return checkout{Tree: target.Tree, Shared: &target.Shared, Commit: protocols.Commit{Kind: protocols.CommitRollback, Of: target.ID}, Undo: target.Undo}, err
	})
}

// Undo takes back the last call that changed files and is still in effect. Other paths keep what has
// happened to them since.
func (w *Worldline) Undo(intent Intent) (protocols.Checkout, error) {
	return w.move(intent, func() (checkout, error) {
		if w.head().Undo == 0 {
			return checkout{}, protocols.Errorf(protocols.NotFound, "there is no call left to undo; `usher history log` shows the commits that you can roll back to")
		}
		call, err := w.resolve(fmt.Sprint(w.head().Undo))
		if err != nil {
			return checkout{}, err
		}
		tree, err := w.revert(call.Before, call.Tree, w.tree)
		return checkout{Tree: tree, Commit: protocols.Commit{Kind: protocols.CommitUndo, Of: call.ID}, Undo: call.UndoBefore}, err
	})
}

// revert returns now without the change from before to after.
func (w *Worldline) revert(before, after, now entry) (entry, error) {
	// A folder that was moved or removed since the call gets back only what the call changed in it.
	gone := !now.exists() && before.isDir() && after.isDir()
	switch {
	case before == after:
		return now, nil
	case gone:
		now = entry{Name: before.Name, Mode: before.Mode}
	case after == now || !now.isDir() || !before.isDir() && (before.exists() || !after.isDir()):
		return before, nil
	}
	var lists [3][]entry
	for i, folder := range []entry{before, after, now} {
		var err error
		if lists[i], err = w.store.list(folder); err != nil {
			return entry{}, err
		}
	}
	var entries []entry
	for old, current := range pairs(lists[0], lists[2]) {
		e, err := w.revert(old, find(lists[1], cmp.Or(old.Name, current.Name)), current)
		if err != nil {
			return entry{}, err
		}
		if e.exists() {
			entries = append(entries, e)
		}
	}
	if (gone || !before.exists()) && len(entries) == 0 { // else a folder that the call made stays for what came later
		return entry{}, nil
	}
	if before.exists() && before.Mode != after.Mode {
		now.Mode = before.Mode
	}
	return w.store.folder(now.Name, now.Mode, entries)
}

// Fork fills the empty workspace of another history with a commit's tree, and commits that there.
func (w *Worldline) Fork(at string, into *Worldline, seq int64) (protocols.Checkout, error) {
	return use(w, func() (protocols.Checkout, error) {
		from, err := w.resolve(at)
		if err != nil {
			return protocols.Checkout{}, err
		}
		return use(into, func() (done protocols.Checkout, err error) {
			left, err := into.restore(&w.store, origin.Tree, from.Tree)
			if err != nil {
				return done, err
			}
			done = protocols.Checkout{Branch: mainBranch, Rewritten: from.Tree != origin.Tree, LeftCount: len(left), Left: left[:min(len(left), maxNamed)]}
			done.Commit, err = into.capture(protocols.Commit{Kind: protocols.CommitFork, Of: from.ID, Entry: seq}, true)
			return done, err
		})
	})
}
