package worldline

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"usher/protocols"
)

// A workspace may be a copy of a person's folder. Each commit then has a second tree, the shared one: what
// the two last had in common. What differs from it in the workspace is the proposal, and what differs from
// it in the folder is for a sync to bring. It goes with its commit, so a rollback to before a sync does not
// propose to take the person's own changes back.

// sharedAt returns a commit's shared tree. A history that was never given one began with its copy, or with nothing.
func (w *Worldline) sharedAt(c record) (entry, error) {
	if c.Shared.exists() {
		return c.Shared, nil
	}
	if w.state.Last == 0 {
		return origin.Tree, nil
	}
	first, err := w.store.commit(1)
	if first.Kind != protocols.CommitCopy {
		return origin.Tree, err
	}
	return first.Tree, err
}

// share gives the next commit its shared tree.
func (w *Worldline) share(tree entry) {
	b := w.state.Branches[w.state.Branch]
	b.Head.Shared = tree
	w.state.Branches[w.state.Branch] = b
}

// amend gives the current commit its shared tree.
func (w *Worldline) amend(shared entry) error {
	if w.share(shared); w.head().ID == 0 {
		_, err := w.commit(protocols.Commit{Kind: protocols.CommitCopy}, w.head().Tree, 0)
		return err
	}
	data, _ := json.Marshal(w.head()) // all of it is plain data
	_, err := w.store.exec("UPDATE commits SET body = ? WHERE id = ?", string(data), w.head().ID)
	return err
}

// Copied notes that the workspace is a fresh copy of a folder.
func (w *Worldline) Copied() error {
	_, err := use(w, func() (any, error) {
		if _, err := w.capture(protocols.Commit{Kind: protocols.CommitCopy}, false); err != nil {
			return nil, err
		}
		return nil, w.amend(w.head().Tree)
	})
	return err
}

// ShareWith gives a fork of a commit the proposal of that commit.
func (w *Worldline) ShareWith(at string, fork *Worldline) error {
	_, err := use(w, func() (any, error) {
		c, err := w.resolve(at)
		if err != nil {
			return nil, err
		}
		shared, err := w.sharedAt(c)
		if err != nil {
			return nil, err
		}
		return use(fork, func() (any, error) {
			if err := fork.adopt(&w.store, shared, fork.head().Tree); err != nil {
				return nil, err
			}
			return nil, fork.amend(shared)
		})
	})
	return err
}

// adopt stores the content of another history's entry, as far as it differs from one of this history.
func (w *Worldline) adopt(from source, e, own entry) error {
	if e == own {
		return nil
	}
	if e.isFile() {
		var content bytes.Buffer
		if err := from.read(e, &content); err != nil {
			return err
		}
		_, _, err := w.store.write(&content, e.Size)
		return err
	}
	wanted, err := from.list(e)
	if err != nil {
		return err
	}
	had, err := w.store.list(own)
	if err != nil {
		return err
	}
	for _, inside := range wanted {
		if err := w.adopt(from, inside, find(had, inside.Name)); err != nil {
			return err
		}
	}
	_, err = w.store.folder(e.Name, e.Mode, wanted)
	return err
}

// unseen names the gaps in an entry that looks unchanged, since a gap looks the same whatever happens in it.
func (w *Worldline) unseen(path string, e entry, leave func(path, why string)) error {
	if e.Gap != 0 {
		leave(path, "it may have changed, but "+w.explain(e.Gap))
	}
	if e.Gaps == 0 || e.Name == ".git" {
		return nil
	}
	entries, err := w.store.list(e)
	for _, inside := range entries {
		err = cmp.Or(err, w.unseen(join(path, inside.Name), inside, leave))
	}
	return err
}

// portable is what of an entry goes between a folder and its copy: no hard link, no set-id or sticky bit,
// and no mode that keeps the owner from reading it again. A folder's content is not part of it.
func portable(e entry) entry {
	switch {
	case e.isFile():
		return entry{Name: e.Name, Mode: unix.S_IFREG | e.Mode&0o777 | 0o400, Hash: e.Hash, Size: e.Size}
	case e.isDir():
		return entry{Name: e.Name, Mode: unix.S_IFDIR | e.Mode&0o777 | 0o700}
	}
	return e
}

// Describe returns what a proposal would say of something outside the history. It reads a file's content,
// and needs a link's target.
func Describe(mode uint32, content io.Reader, target string) (*protocols.FileState, error) {
	e := entry{Mode: uint64(mode), Target: target}
	if e.isFile() {
		var err error
		if e.Hash, e.Size, err = digest(content); err != nil {
			return nil, err
		}
	}
	return describeWhole(portable(e)), nil
}

func describeWhole(e entry) *protocols.FileState {
	state := describe(e)
	if e.isFile() {
		state.Hash = hex.EncodeToString(e.Hash[:])
	}
	return state
}

// digest returns the name that the store gives to content, and stores nothing.
func digest(r io.Reader) (h hash, size uint64, err error) {
	var index []byte
	for buffer := make([]byte, 16<<10); ; {
		sum := sha256.New()
		n, err := io.CopyBuffer(sum, io.LimitReader(r, chunkSize), buffer)
		if err != nil {
			return h, 0, err
		}
		if n == 0 {
			break
		}
		h, size = hash(sum.Sum(nil)), size+uint64(n)
		index = append(index, h[:]...)
	}
	if size > chunkSize {
		h = sha256.Sum256(index)
	}
	return h, size, nil
}

// Spell writes a path as the API does.
func Spell(path string) string { return spell(path) }

// Unspell returns the bytes of a path that the API has written.
func Unspell(spelled string) string {
	if path, err := strconv.Unquote(spelled); err == nil && spelled[0] == '"' {
		return path
	}
	return spelled
}

func names(lists ...[]entry) (all []string) {
	for _, entries := range lists {
		for _, e := range entries {
			all = append(all, e.Name)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// lists returns the entries of each folder.
func (w *Worldline) lists(folders ...entry) ([][]entry, error) {
	all := make([][]entry, len(folders))
	var failed error
	for i, folder := range folders {
		var err error
		all[i], err = w.store.list(folder)
		failed = cmp.Or(failed, err)
	}
	return all, failed
}
