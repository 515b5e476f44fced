package worldline

import (
	"archive/tar"
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"usher/internal/gitpath"
	"usher/protocols"
)

// Terms say where a proposal goes, and what it leaves out there beside git's own files.
type Terms struct {
	protocols.Work
	// Excluded reports whether a path matches Exclude.
	Excluded func(path string, isDir bool) bool
}

const whyGit = "git takes hooks or settings from it"

// A change is one path of a proposal. Both entries are portable.
type change struct {
	path          string
	before, after entry
}

type proposer struct {
	*Worldline
	terms   Terms
	changes []change
	protocols.Proposal
}

func (w *Worldline) propose(at string, terms Terms) (*proposer, error) {
	c, err := w.resolve(at)
	if err != nil {
		return nil, err
	}
	shared, err := w.sharedAt(c)
	if err != nil {
		return nil, err
	}
	p := &proposer{Worldline: w, terms: terms, Proposal: protocols.Proposal{Folder: terms.Folder, Commit: c.ID, Changes: []protocols.FileChange{}}}
	if c.Tree.isDir() { // the folder keeps its own mode
		shared.Mode = c.Tree.Mode
	}
	if err := p.visit("", shared, c.Tree); err != nil {
		return nil, err
	}
	for _, c := range p.changes {
		p.Changes = append(p.Changes, protocols.FileChange{Path: spell(c.path), Before: describeWhole(c.before), After: describeWhole(c.after)})
	}
	p.Hash = HashOf(p.Proposal)
	return p, nil
}

// HashOf returns the hash that a proposal must have. Clients of other releases work it out too.
func HashOf(p protocols.Proposal) string {
	sum := sha256.New()
	covered := json.NewEncoder(sum) // neither can fail
	_ = covered.Encode([]string{"usher-proposal-1", p.Folder})
	for _, c := range p.Changes {
		_ = covered.Encode(protocols.FileChange{Path: c.Path, Before: c.Before, After: c.After})
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// Guards reports whether one of the guarded paths, which are spelled, keeps a change from a path.
func Guards(guarded []string, path string, becomesLink bool) bool {
	return slices.ContainsFunc(guarded, func(spelled string) bool {
		// A link on the way to a guarded path would lead git to other files.
		return gitpath.Within(path, Unspell(spelled)) || becomesLink && gitpath.Within(Unspell(spelled), path)
	})
}

func (p *proposer) leave(path, why string) {
	if p.LeftOutCount++; len(p.LeftOut) < maxNamed {
		p.LeftOut = append(p.LeftOut, protocols.SkippedFile{Path: spell(path), Why: why})
	}
}

func (p *proposer) visit(path string, before, after entry) error {
	alike := portable(before) == portable(after)
	if before == after || alike && !before.isDir() {
		return p.unseen(path, after, p.leave)
	}
	inside, err := p.lists(before, after)
	if err != nil {
		return err
	}
	why := p.whyNot(path, before, after)
	// At the top, names that would make a repository are left out one by one, and hide no other change.
	repository := gitpath.Repository(names(inside...))
	if repository && (path != "" || gitpath.Repository(names(inside[0]))) {
		why = whyGit
	}
	if why != "" {
		p.leave(path, why)
		return nil
	}
	own, left := len(p.changes), p.LeftOutCount
	if !alike {
		p.changes = append(p.changes, change{path, portable(before), portable(after)})
	}
	for a, b := range pairs(inside[0], inside[1]) {
		if name := cmp.Or(a.Name, b.Name); a != b && repository && gitpath.OfRepository(name) {
			p.leave(name, whyGit)
		} else if err := p.visit(join(path, name), a, b); err != nil {
			return err
		}
	}
	if before.isDir() && !after.isDir() && p.LeftOutCount > left {
		p.changes = slices.Delete(p.changes, own, own+1)
		p.leave(path, "it holds something that stays")
	}
	return nil
}

func (p *proposer) whyNot(path string, before, after entry) string {
	special := func(e entry) bool { return e.is(unix.S_IFIFO) || e.is(unix.S_IFSOCK) }
	switch lacking := cmp.Or(before.Gap, after.Gap); {
	case lacking != 0:
		return p.explain(lacking)
	case path == "":
		return ""
	case gitpath.Reserved(cmp.Or(before.Name, after.Name)):
		return whyGit
	case Guards(p.terms.Guarded, path, after.is(unix.S_IFLNK)):
		return "git or Usher takes hooks or settings from it"
	case p.terms.Excluded(path, before.isDir() || after.isDir()):
		return "it is excluded from the copy"
	case special(before) || special(after):
		return "it is a pipe or a socket"
	case len(path) >= unix.PathMax:
		return "its path is too long"
	}
	return ""
}

// Proposal returns that of a commit, by default the current one.
func (w *Worldline) Proposal(at string, terms Terms, patches bool) (protocols.Proposal, error) {
	return use(w, func() (protocols.Proposal, error) {
		p, err := w.propose(at, terms)
		if err != nil {
			return protocols.Proposal{}, err
		}
		if patches {
			err = p.addPatches()
		}
		return p.Proposal, err
	})
}

// addPatches takes the smallest files first, so that build products do not use up the room of a source file.
func (p *proposer) addPatches() (err error) {
	order := make([]int, len(p.changes))
	for i := range order {
		order[i] = i
	}
	size := func(i int) uint64 { return p.changes[i].before.Size + p.changes[i].after.Size }
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(size(a), size(b)) })
	hunks := patcher{from: &p.store, room: maxPatchInput}
	for _, i := range order {
		if p.Changes[i].Patch, p.Changes[i].NoPatch, err = hunks.patch(p.changes[i].before, p.changes[i].after); err != nil {
			return err
		}
	}
	return nil
}

// ProposedFiles writes a proposal's regular files as a tar stream, in its order: as they are to be, or as
// they were before. The history is not held while out takes its time.
func (w *Worldline) ProposedFiles(at string, terms Terms, before bool, out io.Writer) error {
	p, err := use(w, func() (*proposer, error) { return w.propose(at, terms) })
	if err != nil {
		return err
	}
	stream := tar.NewWriter(out)
	var content bytes.Buffer
	for _, c := range p.changes {
		e := c.after
		if before {
			e = c.before
		}
		if !e.isFile() {
			continue
		}
		content.Reset()
		if _, err := use(w, func() (any, error) { return nil, w.store.read(e, &content) }); err != nil {
			return err
		}
		if err := stream.WriteHeader(&tar.Header{Name: c.path, Mode: int64(e.permissions()), Size: int64(e.Size), Format: tar.FormatPAX}); err != nil {
			return err
		}
		if _, err := content.WriteTo(stream); err != nil {
			return err
		}
	}
	return stream.Close()
}

// Applied commits that the folder has taken the proposal of a commit, or for a cause of the kind
// unapply, that it has given it back. The workspace is not touched. If its files do not come from that
// commit, the folder has changed like any other time, and a sync brings that.
func (w *Worldline) Applied(terms Terms, cause protocols.Commit, at string) error {
	_, err := use(w, func() (protocols.Commit, error) {
		p, err := w.propose(at, terms)
		if err != nil {
			return cause, err
		}
		if cause.Of = p.Commit; cause.Kind == protocols.CommitUnapply {
			for i, c := range p.changes {
				p.changes[i].after = c.before
			}
		}
		shared, err := w.sharedAt(w.head())
		if err != nil {
			return cause, err
		}
		descends, err := w.comesFrom(p.Commit)
		if descends {
			shared, err = w.overlay("", shared, p.changes)
		}
		if err != nil {
			return cause, err
		}
		w.share(shared)
		return w.commit(cause, w.head().Tree, w.head().Undo)
	})
	return err
}

// comesFrom reports whether the current files are known to be those of a commit, with later changes.
func (w *Worldline) comesFrom(id int64) (_ bool, err error) {
	c := w.head()
	for c.ID > id && err == nil {
		source := c.Parent
		if c.Kind == protocols.CommitRollback || c.Kind == protocols.CommitMerge {
			source = c.Of
		}
		c, err = w.store.commit(source)
	}
	return c.ID == id && err == nil, err
}

// overlay returns the entry at path with changes, all of which are at or below it.
func (w *Worldline) overlay(path string, e entry, changes []change) (entry, error) {
	mode := e.Mode
	if len(changes) > 0 && changes[0].path == path {
		if !changes[0].after.isDir() {
			return changes[0].after, nil
		}
		mode, changes = changes[0].after.Mode, changes[1:]
	} else if !e.isDir() { // a sync has taken the folder away since
		return e, nil
	}
	had, err := w.store.list(e)
	if err != nil {
		return e, err
	}
	nameOf := func(c change) string {
		name, _, _ := strings.Cut(strings.TrimPrefix(c.path[len(path):], "/"), "/")
		return name
	}
	var changed []entry
	groups := map[string][]change{}
	for _, c := range changes {
		name := nameOf(c)
		if groups[name] = append(groups[name], c); len(groups[name]) == 1 {
			changed = append(changed, entry{Name: name})
		}
	}
	var entries []entry
	for old, next := range pairs(had, changed) {
		if next.Name != "" {
			if old, err = w.overlay(join(path, next.Name), old, groups[next.Name]); err != nil {
				return e, err
			}
		}
		if old.exists() {
			entries = append(entries, old)
		}
	}
	return w.store.folder(path[strings.LastIndexByte(path, '/')+1:], mode, entries)
}
