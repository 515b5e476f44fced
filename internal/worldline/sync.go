package worldline

import (
	"io"
	"slices"
	"strings"

	"usher/protocols"
)

// Sync brings a folder's changes into the workspace, from a tar stream of the whole folder. A path that
// both have changed stays as it is, unless prefer says whose version holds.
func (w *Worldline) Sync(folder io.Reader, terms Terms, prefer string, intent Intent) (protocols.Sync, error) {
	m := merger{Worldline: w, terms: terms, prefer: prefer}
	changes := false
	ifChanging := func() (int64, error) {
		if !changes {
			return 0, nil
		}
		return intent()
	}
	done, err := w.move(ifChanging, func() (c checkout, err error) {
		base, err := w.sharedAt(w.head())
		if err != nil {
			return c, err
		}
		theirs, err := w.receive(folder, base)
		if err != nil {
			return c, err
		}
		tree, shared, err := m.merge("", base, w.tree, theirs)
		if changes = tree != w.tree || shared != base; !changes {
			return checkout{Tree: tree}, err
		}
		return checkout{Tree: tree, Shared: &shared, Commit: protocols.Commit{Kind: protocols.CommitSync}, Undo: w.head().Undo}, err
	})
	if m.told.From = done.From; changes {
		m.told.Commit = done.Commit.ID
	}
	m.told.Left, m.told.LeftCount = append(m.told.Left, done.Left...), m.told.LeftCount+done.LeftCount
	m.told.Left = m.told.Left[:min(len(m.told.Left), maxNamed)]
	return m.told, err
}

// A merger joins the workspace, which is ours, and the folder, which is theirs, path by path.
type merger struct {
	*Worldline
	terms  Terms
	prefer string
	told   protocols.Sync
}

func mention(list *[]string, count *int, path string) {
	if *count++; len(*list) < maxNamed {
		*list = append(*list, spell(path))
	}
}

func (m *merger) leave(path, why string) {
	if m.told.LeftCount++; len(m.told.Left) < maxNamed {
		m.told.Left = append(m.told.Left, protocols.SkippedFile{Path: spell(path), Why: why})
	}
}

func alike(a, b entry) bool { return a == b || !a.isDir() && portable(a) == portable(b) }

// merge returns what the workspace is to have at a path, and what it then shares with the folder.
func (m *merger) merge(path string, base, ours, theirs entry) (tree, shared entry, err error) {
	switch lacking := max(base.Gap, ours.Gap, theirs.Gap); {
	case alike(base, theirs):
		return ours, base, m.unseen(path, theirs, m.leave)
	case alike(ours, theirs):
		return ours, theirs, nil
	case lacking != 0:
		m.leave(path, m.explain(lacking))
		return ours, base, nil
	case ours.Name == ".git" && ours.isDir():
		return m.repository(path, base, ours, theirs)
	case theirs.Name == ".git" && !ours.exists() && base.exists():
		return ours, base, nil // the agent has removed it
	case ours.isDir() && theirs.isDir(),
		!ours.exists() && theirs.isDir() && (base.isDir() || !base.exists()),
		!theirs.exists() && ours.isDir() && base.isDir():
		return m.folders(path, base, ours, theirs)
	case alike(base, ours), m.prefer == protocols.PreferFolder:
		mention(&m.told.Brought, &m.told.BroughtCount, path)
		return theirs, theirs, nil
	case m.prefer == protocols.PreferSeat, m.excluded(path, ours.isDir()):
		return ours, theirs, nil
	}
	mention(&m.told.Conflicts, &m.told.ConflictCount, path)
	return ours, base, nil
}

// excluded reports whether the stream lacks a path only because it, or a folder above it, is excluded.
func (m *merger) excluded(path string, isDir bool) bool {
	above := strings.LastIndexByte(path, '/')
	return m.terms.Excluded(path, isDir) || above > 0 && m.excluded(path[:above], true)
}

// repository takes a .git whole or not at all, as a mixture of two is damaged. Its index does not count as
// the agent's change, since `git status` rewrites that.
func (m *merger) repository(path string, base, ours, theirs entry) (tree, shared entry, err error) {
	inside, err := m.lists(base, ours)
	if err != nil {
		return ours, base, err
	}
	for i := range inside {
		inside[i] = slices.DeleteFunc(inside[i], func(e entry) bool { return e.Name == "index" })
	}
	if !slices.Equal(inside[0], inside[1]) && m.prefer != protocols.PreferFolder {
		m.leave(path, "the agent has changed this repository too")
		return ours, base, nil
	}
	var lacking gap
	err = compare(&m.store, path, ours, theirs, func(_ string, _, after entry) error {
		lacking = max(lacking, after.Gap)
		return nil
	})
	if lacking != 0 {
		m.leave(path, m.explain(lacking))
		return ours, base, err
	}
	mention(&m.told.Brought, &m.told.BroughtCount, path)
	return theirs, theirs, err
}

func (m *merger) folders(path string, base, ours, theirs entry) (tree, shared entry, err error) {
	inside, err := m.lists(base, ours, theirs)
	if err != nil {
		return tree, shared, err
	}
	var trees, shareds []entry
	for _, name := range names(inside...) {
		t, s, err := m.merge(join(path, name), find(inside[0], name), find(inside[1], name), find(inside[2], name))
		if err != nil {
			return tree, shared, err
		}
		if t.exists() {
			trees = append(trees, t)
		}
		if s.exists() {
			shareds = append(shareds, s)
		}
	}
	// The folder itself is merged like a file, but stays for whatever is left in it.
	if tree = ours; portable(base) == portable(ours) && path != "" {
		tree = theirs
	}
	if tree, err = m.refill(trees, tree, ours, theirs); err != nil {
		return tree, shared, err
	}
	if portable(tree) != portable(ours) {
		mention(&m.told.Brought, &m.told.BroughtCount, path)
	}
	shared, err = m.refill(shareds, theirs, base)
	return tree, shared, err
}

// refill gives entries to the first of the folders that exists. Without entries, only the very first counts.
func (m *merger) refill(entries []entry, folders ...entry) (entry, error) {
	i := slices.IndexFunc(folders, entry.isDir)
	if i != 0 && len(entries) == 0 {
		return entry{}, nil
	}
	return m.store.folder(folders[i].Name, folders[i].Mode, entries)
}
