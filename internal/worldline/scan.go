package worldline

import (
	"errors"
	"maps"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"usher/internal/btrfs"
)

// errNeedsWalk says that a change bears on more than its own path.
var errNeedsWalk = errors.New("the whole workspace must be walked")

// A scan stores the workspace as it is: all of it, or the marked paths of a tree that was read before.
type scan struct {
	*Worldline
	whole   bool
	started time.Time
	// What is left of the limits on a tree.
	bytes, count uint64
	links        int
	stamps       statCache
	// firstNames and linked have the files with several names.
	firstNames map[inode]string
	linked     marks
	// subvolume is the workspace, while a snapshot may yet be taken of it.
	subvolume *handle
}

// look returns the workspace's tree. Unless told to walk, it reads only what the watcher has named.
func (w *Worldline) look(walk bool) (entry, error) {
	changed := w.watcher.changes()
	if walk = walk || !w.tree.exists(); !walk && changed == nil {
		return w.tree, nil
	}
	if changed == nil {
		changed = &marks{}
	}
	err := errNeedsWalk
	if !walk && !changed.whole && !changed.covers(&w.linked) {
		err = w.scan(changed, false)
	}
	if errors.Is(err, errNeedsWalk) {
		w.walks++
		err = w.scan(changed, true)
	}
	if err == nil {
		err = w.keepSnapshot()
	}
	return w.tree, err
}

func (w *Worldline) scan(changed *marks, whole bool) error {
	top, err := openTop(w.Dir)
	if err != nil {
		return err
	}
	defer top.close()
	s := scan{Worldline: w, whole: whole, started: time.Now(), links: w.limits.linkBytes, stamps: statCache{}, firstNames: map[inode]string{}}
	if top.stat.Ino == btrfs.TopInode && btrfs.Holds(w.Dir) {
		s.subvolume = top
	}
	old := w.tree
	if whole {
		old = entry{}
	}
	s.bytes, s.count = w.limits.treeBytes-old.Bytes, w.limits.treeCount-old.Count
	tree, err := s.folder(top, "", "", 0, old, changed)
	if err != nil {
		return err
	}
	if w.tree = tree; whole {
		w.cache, w.linked = s.stamps, s.linked
	} else {
		maps.Copy(w.cache, s.stamps)
	}
	return nil
}

// folder reads the marked names of a folder that was old, or all names if old is no folder.
func (s *scan) folder(h *handle, name, path string, depth int, old entry, changed *marks) (entry, error) {
	if depth > s.limits.depth || len(path) > maxFolderPath {
		return entry{Name: name, Mode: unix.S_IFDIR, Gap: gapDeep}, nil
	}
	defer h.unlock(0o500)()
	kept, err := s.store.list(old)
	if err != nil {
		return entry{}, err
	}
	names := slices.Sorted(maps.Keys(changed.below))
	if !old.isDir() {
		s.watcher.watch(h, path)
		if names, err = h.names(int(s.count) + 1); err != nil {
			return unread(name, unix.S_IFDIR, err)
		}
	}
	if uint64(len(names)) > s.count {
		return s.full(name, unix.S_IFDIR)
	}
	s.count -= uint64(len(names))
	toRead := make([]entry, len(names))
	for i, name := range names {
		toRead[i].Name = name
	}
	entries := make([]entry, 0, len(kept)+len(names))
	for e, next := range pairs(kept, toRead) {
		if next.Name != "" {
			if e, err = s.entry(h, next.Name, path, depth+1, e, changed.below[next.Name]); err != nil {
				return entry{}, err
			}
		}
		if !s.spend(e.Target) {
			if e, err = s.full(e.Name, e.Mode&unix.S_IFMT); err != nil {
				return entry{}, err
			}
		}
		if e.exists() {
			entries = append(entries, e)
		}
	}
	return s.store.folder(name, uint64(h.stat.Mode), entries)
}

// unmarked is the marks of a path that no event has named.
var unmarked = &marks{}

func (s *scan) entry(dir *handle, name, dirPath string, depth int, old entry, changed *marks) (entry, error) {
	if changed == nil {
		changed = unmarked
	}
	path := join(dirPath, name)
	var st unix.Stat_t
	if !changed.whole && unix.Fstatat(dir.fd, name, &st, unix.AT_SYMLINK_NOFOLLOW) == nil && st.Mode&unix.S_IFMT == unix.S_IFREG {
		if known, ok := s.cache.lookup(&st); ok {
			return s.file(name, path, &st, func() (stamp, error) { return known, nil })
		}
	}
	h, err := dir.open(name)
	if err != nil {
		return unread(name, unix.S_IFREG, err)
	}
	defer h.close()
	e := entry{Name: name, Mode: uint64(h.stat.Mode)}
	switch h.kind() {
	case unix.S_IFDIR:
		if changed.whole {
			old = entry{}
		}
		return s.folder(h, name, path, depth, old, changed)
	case unix.S_IFREG:
		return s.file(name, path, &h.stat, func() (stamp, error) { return s.content(h, path) })
	case unix.S_IFLNK:
		e.Target, err = h.linkTarget()
	case unix.S_IFBLK, unix.S_IFCHR:
		e.Gap = gapUnreadable
	}
	return e, err
}

func (s *scan) file(name, path string, st *unix.Stat_t, content func() (stamp, error)) (entry, error) {
	size := uint64(st.Size)
	switch {
	case st.Nlink > 1 && !s.whole:
		return entry{}, errNeedsWalk
	case st.Nlink > 1 && !s.spend(path):
		return s.full(name, unix.S_IFREG)
	case st.Nlink > 1:
		s.linked.add(path)
	}
	switch {
	case size > s.limits.fileBytes:
		return entry{Name: name, Mode: unix.S_IFREG, Gap: gapLarge}, nil
	case size > s.bytes:
		return s.full(name, unix.S_IFREG)
	}
	known, err := content()
	if err != nil {
		return unread(name, unix.S_IFREG, err)
	}
	s.bytes -= size
	s.stamps[inodeOf(st)] = known
	e := entry{Name: name, Mode: uint64(st.Mode), Hash: known.Hash, Size: uint64(known.Size)}
	if st.Nlink > 1 {
		if e.Target = s.firstNames[inodeOf(st)]; e.Target == "" {
			s.firstNames[inodeOf(st)] = path
		}
	}
	return e, nil
}

// content stores no more than the size that the file had, however it grows meanwhile.
func (s *scan) content(h *handle, path string) (stamp, error) {
	relock := h.unlock(0o400)
	f, err := h.reader()
	if relock(); err != nil {
		return stamp{}, err
	}
	defer f.Close()
	s.snaps.fresh += uint64(h.stat.Size)
	sum, size, err := s.store.writeWith(f, uint64(h.stat.Size), func(chunk []byte, start uint64) (hash, error) {
		if s.subvolume == nil && !s.snaps.taken {
			return s.store.put(chunk)
		}
		return s.putChunk(chunk, path, start)
	})
	known := newStamp(&h.stat, s.started, sum)
	known.Size = int64(size)
	return known, err
}

// spend takes room for a link's path or target, if there is enough.
func (s *scan) spend(path string) bool {
	if len(path) > s.links {
		return false
	}
	s.links -= len(path)
	return true
}

// full is the entry of what the tree has no room for. Only a walk knows how much was freed elsewhere.
func (s *scan) full(name string, kind uint64) (entry, error) {
	if !s.whole {
		return entry{}, errNeedsWalk
	}
	return entry{Name: name, Mode: kind, Gap: gapFull}, nil
}

// unread is the entry of what could not be read. Only a fault of the machine fails the scan.
func unread(name string, kind uint64, err error) (entry, error) {
	switch {
	case errors.Is(err, unix.ENOENT):
		return entry{}, nil
	case errors.Is(err, unix.EACCES), errors.Is(err, unix.EWOULDBLOCK):
		return entry{Name: name, Mode: kind, Gap: gapUnreadable}, nil
	}
	return entry{}, err
}
