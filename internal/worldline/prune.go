package worldline

import (
	"encoding/json"
	"maps"
)

// prune drops the oldest commits once there is a tenth more than is to be kept, and the objects that only
// they had. The first commit stays, and so do the head of each branch and the call that an undo takes back.
func (w *Worldline) prune() error {
	l, s := w.limits, &w.state
	if s.Commits <= l.keepCommits+l.keepCommits/10 && s.Bytes+w.store.added <= max(l.keepBytes, s.Kept)+l.keepBytes/10 {
		return nil
	}
	var commits []record
	err := w.store.each("SELECT body, id FROM commits ORDER BY id DESC", func(body []byte, _ uint64) error {
		commits = append(commits, record{})
		return json.Unmarshal(body, &commits[len(commits)-1])
	})
	if err != nil {
		return err
	}
	if _, err := w.store.exec(keeperTables); err != nil {
		return err
	}
	if err := w.dropCommits(&keeper{store: &w.store}, commits); err != nil {
		return err
	}
	if err := w.dropObjects(); err != nil {
		return err
	}
	if err := w.dropSnapshots(); err != nil {
		return err
	}
	err = w.store.row("SELECT (SELECT ifnull(sum(length(data)), 0) FROM objects) + (SELECT ifnull(sum(bytes), 0) FROM snapshots)", nil, &s.Bytes)
	s.Kept, w.store.added = s.Bytes, 0
	return err
}

// dropObjects deletes what the keeper has not marked, and takes that out of the stat cache.
func (w *Worldline) dropObjects() error {
	const unused = "FROM objects WHERE rowid NOT IN kept"
	cached := map[hash]bool{}
	for _, s := range w.cache {
		cached[s.Hash] = true
	}
	err := w.store.each("SELECT hash, 0 "+unused, func(h []byte, _ uint64) error {
		delete(cached, hash(h))
		return nil
	})
	if err != nil {
		return err
	}
	maps.DeleteFunc(w.cache, func(_ inode, s stamp) bool { return !cached[s.Hash] })
	if _, err := w.store.exec("DELETE " + unused + "; DROP TABLE kept; DROP TABLE opened"); err != nil {
		return err
	}
	_, err = w.store.exec("DELETE FROM notes WHERE name = ?", statCacheNote)
	return err
}

// dropCommits takes all commits, the newest first.
func (w *Worldline) dropCommits(k *keeper, commits []record) error {
	pinned := map[int64]bool{1: true, w.head().Undo: true}
	for _, b := range w.state.Branches {
		pinned[b.Head.ID] = true
	}
	for _, c := range commits {
		if pinned[c.ID] {
			if err := k.keep(c); err != nil {
				return err
			}
		}
	}
	for i, c := range commits {
		var err error
		switch {
		case pinned[c.ID]:
		case i < w.limits.keepCommits && k.bytes < w.limits.keepBytes:
			err = k.keep(c)
		default:
			_, err = w.store.exec("DELETE FROM commits WHERE id = ?", c.ID)
			w.state.Commits--
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// keeperTables last for one transaction, so that memory does not grow with the store. opened is not by hash
// alone: a file may have the very bytes of a manifest, or of a list of chunks.
const keeperTables = `CREATE TABLE kept (object INTEGER PRIMARY KEY);
CREATE TABLE opened (hash BLOB, folder INTEGER, PRIMARY KEY (hash, folder)) WITHOUT ROWID`

// A keeper marks the objects of commits, and adds up their bytes.
type keeper struct {
	store *objects
	// last is a tree that has been marked.
	last  entry
	bytes uint64
}

func (k *keeper) keep(c record) error {
	for _, tree := range []entry{c.Tree, c.Before} {
		if err := k.mark(k.last, tree); err != nil {
			return err
		}
		k.last = tree
	}
	if err := k.mark(c.Tree, c.Shared); err != nil {
		return err
	}
	return k.count("SELECT bytes FROM snapshots WHERE id = ?", c.ID)
}

// mark passes over all that an entry shares with one that has been marked.
func (k *keeper) mark(marked, e entry) error {
	if e == marked || e.Size == 0 {
		return nil
	}
	if e.isDir() || e.Size > chunkSize {
		if n, err := k.store.exec("INSERT OR IGNORE INTO opened VALUES (?, ?)", e.Hash[:], e.isDir()); n == 0 {
			return err
		}
	}
	chunks, err := k.store.chunks(e)
	if err != nil {
		return err
	}
	if e.Size > chunkSize {
		chunks = append(chunks, e.Hash)
	}
	for _, h := range chunks {
		const query = `INSERT OR IGNORE INTO kept SELECT rowid FROM objects WHERE hash = ?
			RETURNING (SELECT length(data) FROM objects WHERE rowid = object)`
		if err := k.count(query, h[:]); err != nil {
			return err
		}
	}
	if !e.isDir() {
		return nil
	}
	known, err := k.store.list(marked)
	if err != nil {
		return err
	}
	inside, err := k.store.list(e)
	for marked, e := range pairs(known, inside) {
		if err := k.mark(marked, e); err != nil {
			return err
		}
	}
	return err
}

func (k *keeper) count(query string, arg any) error {
	var size uint64
	err := k.store.row(query, []any{arg}, &size)
	k.bytes += size
	return err
}
