// Package worldline keeps the history of a seat's workspace.
//
// A commit names a tree, and a tree is a manifest for each folder in a content-addressed store. Objects,
// commits and branches share one SQLite file, so a commit is whole or absent. docs/formats.md has the format.
// On Btrfs, the content of files stays in snapshots, and the store says where.
//
// inotify says which paths to read again. The whole workspace is walked only when that cannot be trusted,
// and before a checkout, which first commits what it is about to replace.
//
// The workspace is hostile and may change at any moment. Every step in it is taken from an open folder,
// and no link is ever followed.
package worldline

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"usher/protocols"
)

// Options say where a history is.
type Options struct {
	// Dir is the workspace, and File the history's database.
	Dir, File string
	// UID is the user and group of restored files, or 0 for the caller's.
	UID int
}

// Worldline is one workspace's history. Its methods are safe for concurrent use.
type Worldline struct {
	Options
	limits limits

	mu             sync.Mutex
	opened, closed bool
	store          objects
	// state is as the open transaction has it, and stored as the disk has it.
	state, stored state

	// tree is the workspace as it was last read, or the zero entry if that is not known.
	tree    entry
	watcher watcher
	cache   statCache
	linked  marks
	snaps   snapshotting
	walks   int
}

// A record is a commit as it is stored.
type record struct {
	protocols.Commit
	// Before is the parent's tree, which outlasts the parent.
	Tree   entry `json:"tree"`
	Before entry `json:"before"`
	// Shared is what the workspace last had in common with the folder that it is a copy of.
	Shared entry `json:"shared,omitzero"`
	// Undo is the call's commit that an undo takes back from here, and UndoBefore is the parent's Undo.
	Undo       int64 `json:"undo"`
	UndoBefore int64 `json:"undo_before"`
}

// origin is commit 0, the empty workspace that every seat starts with.
var origin = record{Tree: entry{Mode: unix.S_IFDIR | 0o700}, Before: entry{Mode: unix.S_IFDIR | 0o700}}

const mainBranch = "main"

type state struct {
	Branch   string            `json:"branch"`
	Branches map[string]branch `json:"branches"`
	// Last is the id of the newest commit.
	Last int64 `json:"last"`
	// Commits and Bytes count what is stored, and Kept is what Bytes was after the last pruning.
	Commits int    `json:"commits"`
	Bytes   uint64 `json:"bytes"`
	Kept    uint64 `json:"kept"`
	// Checkout is set while the workspace is between two trees.
	Checkout *checkout `json:"checkout,omitempty"`
}

type branch struct {
	Head record `json:"head"`
	// Base is the tree that main had when the branch left it.
	Base entry `json:"base"`
}

func (s state) clone() state {
	s.Branches = maps.Clone(s.Branches)
	return s
}

func (w *Worldline) head() record { return w.state.Branches[w.state.Branch].Head }

// New touches nothing. A history costs nothing until it is used, and has no file until something changes.
func New(o Options) *Worldline {
	return &Worldline{Options: o, limits: usualLimits, store: objects{database: &database{path: o.File}, reserve: diskReserve}}
}

// Close saves the stat cache, and frees the watches and the file.
func (w *Worldline) Close() (err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return nil
	}
	w.closed = true
	w.watcher.close()
	if w.store.db != nil && w.tree.exists() {
		err = w.store.end(w.cache.save(w.store.database))
	}
	return errors.Join(err, w.store.close())
}

// use runs f on the open history, and stores all that it did or nothing.
func use[T any](w *Worldline, f func() (T, error)) (result T, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return result, errors.New("the history is closed")
	}
	defer w.tidy()
	if err = w.open(); err == nil {
		result, err = f()
	}
	if _, refused := errors.AsType[*protocols.Error](err); refused { // what came before a refusal stands
		return result, cmp.Or(w.flush(nil), err)
	}
	return result, w.flush(err)
}

func (w *Worldline) open() error {
	if w.opened {
		return nil
	}
	w.state, w.cache = state{Branch: mainBranch, Branches: map[string]branch{mainBranch: {Head: origin}}}, statCache{}
	exists, err := w.store.exists()
	if err != nil {
		return err
	}
	if exists {
		data, err := w.store.note("state")
		if err == nil && data != nil {
			err = json.Unmarshal(data, &w.state)
		}
		if err != nil {
			return err
		}
		w.cache = loadStatCache(w.store.database)
	}
	w.opened, w.stored, w.snaps.untidy = true, w.state.clone(), true
	w.tidy()
	if w.state.Checkout != nil {
		return w.resume()
	}
	return nil
}

// flush ends the transaction. After a failure it forgets all that rested on it.
func (w *Worldline) flush(failure error) error {
	w.state.Bytes, w.store.added = w.state.Bytes+w.store.added, 0
	if failure == nil && !reflect.DeepEqual(w.state, w.stored) {
		data, _ := json.Marshal(w.state) // all of it is plain data
		failure = w.store.setNote("state", data)
	}
	if err := w.store.end(failure); err != nil {
		w.state, w.tree, w.cache = w.stored.clone(), entry{}, statCache{}
		w.snaps = snapshotting{untidy: true}
		w.state.Checkout = nil // calls go on, and must not have their files changed under them
		return err
	}
	w.stored = w.state.clone()
	return nil
}

// Recover finishes a checkout that a crash cut short. Every other method does so too.
func (w *Worldline) Recover() error {
	_, err := use(w, func() (any, error) { return nil, nil })
	return err
}

// Record commits what has changed. cause has the commit's kind, and its link to the ledger. If nothing has
// changed, the commit that is returned has the ID 0.
func (w *Worldline) Record(cause protocols.Commit) (protocols.Commit, error) {
	return use(w, func() (protocols.Commit, error) {
		c, err := w.capture(cause, false)
		if err == nil && c.ID != 0 {
			err = w.prune()
		}
		return c, err
	})
}

// between is the cause of changes that no call made.
var between = protocols.Commit{Kind: protocols.CommitBetween}

func (w *Worldline) capture(cause protocols.Commit, walk bool) (protocols.Commit, error) {
	tree, err := w.look(walk)
	if err != nil || tree == w.head().Tree {
		return protocols.Commit{}, err
	}
	undo := w.head().Undo
	if cause.Kind == protocols.CommitCall {
		undo = w.state.Last + 1
	}
	return w.commit(cause, tree, undo)
}

// commit adds a commit to the current branch.
func (w *Worldline) commit(c protocols.Commit, tree entry, undo int64) (protocols.Commit, error) {
	b := w.state.Branches[w.state.Branch]
	c.ID, c.Parent, c.Branch, c.Time = w.state.Last+1, b.Head.ID, w.state.Branch, time.Now().UTC()
	if err := w.summarize(&c, b.Head.Tree, tree); err != nil {
		return c, err
	}
	b.Head = record{Commit: c, Tree: tree, Before: b.Head.Tree, Shared: b.Head.Shared, Undo: undo, UndoBefore: b.Head.Undo}
	w.state.Branches[w.state.Branch], w.state.Last = b, c.ID
	w.state.Commits++
	return c, w.store.addCommit(b.Head)
}
