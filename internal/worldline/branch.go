package worldline

import (
	"cmp"
	"maps"
	"slices"

	"usher/internal/lazy"
	"usher/internal/suggest"
	"usher/protocols"
)

// A branch's name starts with a letter, and so is never a commit's number.
var branchPattern = lazy.Regexp(`^[A-Za-z][A-Za-z0-9._-]{0,63}$`)

// Branch puts the workspace on a branch. A new one starts with the files as they are.
func (w *Worldline) Branch(name string, intent Intent) (protocols.Checkout, error) {
	return w.move(intent, func() (checkout, error) {
		if b, ok := w.state.Branches[name]; ok {
			return checkout{Tree: b.Head.Tree, Branch: name}, nil
		}
		if !branchPattern().MatchString(name) {
			return checkout{}, protocols.Errorf(protocols.BadRequest, "a branch's name has 1 to 64 letters, digits, dots, dashes and underscores, and starts with a letter; %.80q is not one", name)
		}
		if len(w.state.Branches) > maxBranches {
			return checkout{}, protocols.Errorf(protocols.Limit, "a seat has at most %d branches beside main; commit or discard one", maxBranches)
		}
		return checkout{Tree: w.tree, Branch: name}, nil
	})
}

// switchTo makes a branch the current one. One that is new leaves main where the current one did.
func (w *Worldline) switchTo(name string) {
	if _, ok := w.state.Branches[name]; !ok {
		b := w.state.Branches[w.state.Branch]
		if w.state.Branch == mainBranch {
			b.Base = b.Head.Tree
		}
		w.state.Branches[name] = b
	}
	w.state.Branch = name
}

// Merge makes a branch's files those of main, ends the branch, and puts the workspace on main. Without a
// name, it takes the current branch.
func (w *Worldline) Merge(name string, intent Intent) (protocols.Checkout, error) {
	return w.move(intent, func() (checkout, error) {
		name, err := w.sideBranch(name)
		if err != nil {
			return checkout{}, err
		}
		head := w.state.Branches[name].Head
		if stale, err := w.stale(name); err != nil {
			return checkout{}, err
		} else if stale {
			return checkout{}, protocols.Errorf(protocols.BadRequest,
				"the branch %s is stale: main has changed since it began, and a commit would lose that; discard it, or take its files all the same with a rollback of main to commit %d", name, head.ID)
		}
		merge := protocols.Commit{Kind: protocols.CommitMerge, Of: head.ID}
		return checkout{Tree: head.Tree, Shared: &head.Shared, Commit: merge, Undo: head.Undo, Branch: mainBranch, Drop: name}, nil
	})
}

// Discard ends a branch, by default the current one. If the workspace is on it, it goes back to main.
func (w *Worldline) Discard(name string, intent Intent) (protocols.Checkout, error) {
	return w.move(intent, func() (checkout, error) {
		name, err := w.sideBranch(name)
		if name != w.state.Branch {
			return checkout{Tree: w.tree, Drop: name}, err
		}
		return checkout{Tree: w.state.Branches[mainBranch].Head.Tree, Branch: mainBranch, Drop: name}, err
	})
}

func (w *Worldline) sideBranch(name string) (string, error) {
	if name = cmp.Or(name, w.state.Branch); name == mainBranch {
		return "", protocols.Errorf(protocols.BadRequest, "main needs no commit and cannot be discarded, as each call is committed by itself; name another branch, or start one with `usher history branch`")
	}
	if _, ok := w.state.Branches[name]; !ok {
		return "", w.noBranch(name)
	}
	return name, nil
}

func (w *Worldline) noBranch(name string) error {
	return protocols.Errorf(protocols.NotFound, "%s", suggest.Unknown("branch", name, w.branchNames()))
}

func (w *Worldline) branchNames() []string { return slices.Sorted(maps.Keys(w.state.Branches)) }

// stale reports whether main has changed since a branch began. What is left out of the history does not count,
// nor a folder that is there to hold it: it stays in the workspace from branch to branch.
func (w *Worldline) stale(name string) (stale bool, err error) {
	if name == mainBranch {
		return false, nil
	}
	err = compare(&w.store, "", w.state.Branches[name].Base, w.state.Branches[mainBranch].Head.Tree, func(_ string, before, after entry) error {
		leftOut := after.Gap != 0 || before.Gap != 0 && !after.exists() || after.Gaps != 0 && !before.isDir()
		stale = stale || !leftOut
		return nil
	})
	return stale, err
}
