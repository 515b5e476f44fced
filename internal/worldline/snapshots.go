package worldline

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"

	"usher/internal/btrfs"
)

// Where the workspace is a Btrfs subvolume, a commit takes a snapshot in place of copying its new content,
// and the object of each chunk only says where in there it lies. That is never assumed: a chunk that the
// snapshot lacks is copied as on any other disk. So it goes with one in a subvolume within the workspace, and
// with one that was written a moment later.

// A place is where a chunk lies.
type place struct {
	// snapshot is the id of the commit that took it.
	snapshot    int64
	path        string
	start, size uint64
}

func (p place) encode() []byte {
	return append(binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(nil, p.start), uint32(p.size)), p.path...)
}

// decodePlace gives a place that holds nothing if the data is damaged.
func decodePlace(snapshot int64, data []byte) place {
	if len(data) < 12 {
		return place{}
	}
	return place{snapshot, string(data[12:]), binary.BigEndian.Uint64(data), min(uint64(binary.BigEndian.Uint32(data[8:])), chunkSize)}
}

func (o *objects) snapshots() string { return filepath.Join(filepath.Dir(o.path), "snapshots") }

func (o *objects) snapshotPath(id int64) string {
	return filepath.Join(o.snapshots(), strconv.FormatInt(id, 10))
}

// readAt returns what a place holds, which the caller must check.
func (o *objects) readAt(p place) ([]byte, error) {
	top, err := openTop(o.snapshotPath(p.snapshot))
	if err != nil {
		return nil, err
	}
	defer top.close()
	h, err := top.open(p.path)
	if err != nil {
		return nil, err
	}
	defer h.close()
	if h.kind() != unix.S_IFREG || uint64(h.stat.Size) < p.start+p.size {
		return nil, fs.ErrNotExist
	}
	f, err := h.reader()
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data := make([]byte, p.size)
	_, err = f.ReadAt(data, int64(p.start))
	return data, err
}

// putAt stores a chunk as its place in the first of these snapshots that has it there, or else as its bytes.
func (o *objects) putAt(h hash, chunk []byte, p place, snapshots ...int64) error {
	data, in := chunk, any(nil)
	for _, p.snapshot = range snapshots {
		if there, err := o.readAt(p); err == nil && bytes.Equal(there, chunk) {
			data, in = p.encode(), p.snapshot
			break
		}
	}
	if _, err := o.exec("INSERT OR REPLACE INTO objects VALUES (?, ?, ?)", h[:], data, in); err != nil {
		return err
	}
	o.added += uint64(len(data))
	return o.checkRoom()
}

// snapshotting is what a history knows of its snapshots between transactions.
type snapshotting struct {
	// taken says that the next commit has its snapshot.
	taken bool
	// fresh counts the bytes of the files that have changed since the last one, which the next will hold on to.
	fresh uint64
	// untidy says that there may be snapshots which the database does not name.
	untidy bool
}

// wantsSnapshot reports whether the next commit should have a snapshot of a workspace on Btrfs.
func (w *Worldline) wantsSnapshot() bool {
	last := w.head().Tree
	if last.Gap != 0 || last.Gaps != 0 { // it would hold on to what is left out, which has no bound
		return false
	}
	// An ordinary user deletes a snapshot file by file, so each must spare a copy that is worth that.
	if os.Geteuid() != 0 && last.Count > 256+w.snaps.fresh>>10 {
		return false
	}
	free, err := w.store.free()
	return err == nil && free >= w.store.reserve // on a disk that is fuller, deleting a file must free its space
}

// putChunk stores a chunk of a file of a workspace on Btrfs.
func (s *scan) putChunk(chunk []byte, path string, start uint64) (hash, error) {
	h, id := hash(sha256.Sum256(chunk)), s.state.Last+1
	if known, err := s.store.value("SELECT 1 FROM objects WHERE hash = ?", h[:]); known != nil || err != nil {
		return h, err
	}
	if !s.snaps.taken && s.subvolume != nil && s.wantsSnapshot() {
		s.snaps.taken = s.snapshot(id) == nil
		s.subvolume = nil // a kernel that refuses is asked once
	}
	if !s.snaps.taken {
		return s.store.put(chunk)
	}
	return h, s.store.putAt(h, chunk, place{path: path, start: start, size: uint64(len(chunk))}, id)
}

func (s *scan) snapshot(id int64) error {
	if err := os.MkdirAll(s.store.snapshots(), 0o700); err != nil {
		return err
	}
	workspace, err := s.subvolume.reader()
	if err != nil {
		return err
	}
	defer workspace.Close()
	return btrfs.Snapshot(workspace, s.store.snapshotPath(id))
}

// keepSnapshot enters the snapshot that a scan has taken, if any, in the database.
func (w *Worldline) keepSnapshot() error {
	if !w.snaps.taken {
		return nil
	}
	id, size := w.state.Last+1, min(w.snaps.fresh, w.tree.Bytes)
	w.snaps.taken = false
	if w.tree.Gap != 0 || w.tree.Gaps != 0 {
		w.snaps.untidy = true
		return w.store.vacate(id)
	}
	w.state.Bytes += size
	w.snaps.fresh = 0
	_, err := w.store.exec("INSERT INTO snapshots VALUES (?, ?)", id, int64(size))
	return err
}

// vacate moves all chunks out of a snapshot, to its heirs where they have them at the same path.
func (o *objects) vacate(id int64, heirs ...int64) error {
	for {
		var h, data []byte
		if err := o.row("SELECT hash, data FROM objects WHERE snapshot = ? LIMIT 1", []any{id}, &h, &data); h == nil {
			return err
		}
		chunk, err := o.get(hash(h))
		if errors.Is(err, errDamaged) { // which must not stop later commits
			_, err = o.exec("DELETE FROM objects WHERE hash = ?", h)
		} else if err == nil {
			err = o.putAt(hash(h), chunk, decodePlace(id, data), heirs...)
		}
		if err != nil {
			return err
		}
	}
}

// dropSnapshots gives up those whose commits are gone. A chunk that is still needed most likely lies in the
// newest, or else in the next.
func (w *Worldline) dropSnapshots() error {
	for {
		var id, newest, next int64
		err := w.store.row(`WITH staying AS (SELECT id FROM snapshots JOIN commits USING (id))
			SELECT id, ifnull((SELECT max(id) FROM staying), 0), ifnull((SELECT min(id) FROM staying WHERE id > going.id), 0)
			FROM snapshots AS going WHERE id NOT IN (SELECT id FROM commits) LIMIT 1`, nil, &id, &newest, &next)
		if id == 0 {
			return err
		}
		if err := w.store.vacate(id, newest, next); err != nil {
			return err
		}
		w.snaps.untidy = true
		if _, err := w.store.exec("DELETE FROM snapshots WHERE id = ?", id); err != nil {
			return err
		}
	}
}

// tidy deletes the snapshots that the stored database does not name: those that were dropped, and those of
// commits that failed or were cut short. What it cannot delete waits for the next time.
func (w *Worldline) tidy() {
	if !w.snaps.untidy {
		return
	}
	w.snaps.untidy = false
	found, _ := os.ReadDir(w.store.snapshots())
	for _, e := range found {
		if named, err := w.store.value("SELECT 1 FROM snapshots WHERE id = ?", e.Name()); named == nil && err == nil {
			_ = btrfs.RemoveAll(filepath.Join(w.store.snapshots(), e.Name()))
		}
	}
	_ = w.store.end(nil) // it has only read
}
