package worldline

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"usher/internal/btrfs"
	"usher/protocols"
)

// errMoved says that a program of the seat has changed something that no commit has yet.
var errMoved = errors.New("it changed during the checkout")

// A restore turns the workspace, in place, from one tree into another. It touches only what differs, and
// never what it could not bring back.
type restore struct {
	*Worldline
	from source
	top  *handle
	want entry
	// left has the paths that stay as they were.
	left []protocols.SkippedFile
	// manifests has the wanted folders that hard links have led to.
	manifests map[hash][]entry
}

// restore needs have to be the tree that was just read.
func (w *Worldline) restore(from source, have, want entry) (left []protocols.SkippedFile, err error) {
	if have.Gap != 0 || want.Gap != 0 {
		return nil, protocols.Errorf(protocols.Limit, "nothing was changed, as the history lacks the whole workspace: %s", w.explain(cmp.Or(have.Gap, want.Gap)))
	}
	r := restore{Worldline: w, from: from, want: want, manifests: map[hash][]entry{}}
	if r.top, err = openTop(w.Dir); err != nil {
		return nil, err
	}
	defer r.top.close()
	err = r.fill(r.top, "", have, want)
	return r.left, err
}

// fill gives a folder the entries and the mode of want. If that is no folder, it empties it.
func (r *restore) fill(dir *handle, path string, have, want entry) (err error) {
	if dir.stat.Ino == btrfs.TopInode {
		if subvolume, err := dir.reader(); err == nil {
			btrfs.Thaw(subvolume)
			_ = subvolume.Close()
		}
	}
	relock := dir.unlock(0o700)
	defer func() {
		if relock(); want.isDir() && want.Mode != uint64(dir.stat.Mode) {
			err = cmp.Or(err, dir.chmod(want.permissions()))
		}
	}()
	had, err := r.store.list(have)
	if err != nil {
		return err
	}
	wanted, err := r.from.list(want)
	if err != nil {
		return err
	}
	for have, want := range pairs(had, wanted) {
		if have == want {
			continue
		}
		name := cmp.Or(have.Name, want.Name)
		if err := r.settle(join(path, name), r.entry(dir, name, join(path, name), have, want)); err != nil {
			return err
		}
	}
	return nil
}

// settle goes on past a path that a running program got in the way of.
func (r *restore) settle(path string, err error) error {
	errno, bare := err.(unix.Errno) //nolint:errorlint // one that is wrapped has been settled below
	switch {
	case errno == unix.ENOTEMPTY:
		r.leave(path, "it holds something that stays")
	case errors.Is(err, errMoved), errno == unix.ENOENT, errno == unix.EEXIST, errno == unix.EISDIR, errno == unix.ENOTDIR:
		r.leave(path, errMoved.Error())
	case bare:
		return fmt.Errorf("cannot restore %s: %w", spell(path), err)
	default:
		return err
	}
	return nil
}

func (r *restore) leave(path, why string) {
	r.left = append(r.left, protocols.SkippedFile{Path: spell(path), Why: why})
}

func (r *restore) entry(dir *handle, name, path string, have, want entry) error {
	if lacking := cmp.Or(have.Gap, want.Gap); lacking != 0 {
		r.leave(path, r.explain(lacking))
		return nil
	}
	if err := r.unchanged(dir, name, have); err != nil {
		return err
	}
	if have.isDir() {
		if err := r.enter(dir, name, path, have, want); err != nil || want.isDir() {
			return err
		}
		if err := unix.Unlinkat(dir.fd, name, unix.AT_REMOVEDIR); err != nil {
			return err
		}
		have = entry{}
	} else if have.exists() && (want.isDir() || !want.exists()) {
		if err := unix.Unlinkat(dir.fd, name, 0); err != nil {
			return err
		}
	}
	switch {
	case want.isDir():
		if err := unix.Mkdirat(dir.fd, name, 0o700); err != nil {
			return err
		}
		return r.enter(dir, name, path, entry{}, want)
	case want.exists():
		return r.replace(dir, name, have, want)
	}
	return nil
}

// unchanged makes sure that a name still has what the history has of it.
func (r *restore) unchanged(dir *handle, name string, have entry) error {
	var st unix.Stat_t
	if err := unix.Fstatat(dir.fd, name, &st, unix.AT_SYMLINK_NOFOLLOW); err != nil && err != unix.ENOENT {
		return err
	}
	if uint64(st.Mode)&unix.S_IFMT != have.Mode&unix.S_IFMT || have.isFile() && r.cache.written(&st) {
		return errMoved
	}
	return nil
}

func (r *restore) enter(dir *handle, name, path string, have, want entry) error {
	h, err := dir.open(name)
	if err != nil {
		return err
	}
	defer h.close()
	if h.kind() != unix.S_IFDIR {
		return errMoved
	}
	if err := r.own(h); err != nil {
		return err
	}
	return r.fill(h, path, have, want)
}

func (r *restore) own(h *handle) error {
	if r.UID == 0 || int(h.stat.Uid) == r.UID {
		return nil
	}
	return unix.Fchownat(h.fd, "", r.UID, r.UID, unix.AT_EMPTY_PATH)
}

// replace makes the entry under another name first, so that nothing is half written, or written through a link.
func (r *restore) replace(dir *handle, name string, have, want entry) error {
	temp := ".usher-" + rand.Text()
	// Also after a rename, which does nothing if both names are links to one file.
	defer func() { _ = unix.Unlinkat(dir.fd, temp, 0) }()
	if !r.link(dir, temp, want) {
		if err := r.create(dir, temp, want); err != nil {
			return err
		}
	}
	if err := r.unchanged(dir, name, have); err != nil { // a large file takes a while to make
		return err
	}
	return unix.Renameat(dir.fd, temp, dir.fd, name)
}

func (r *restore) create(dir *handle, name string, want entry) (err error) {
	switch {
	case want.isFile():
		return r.createFile(dir, name, want)
	case want.is(unix.S_IFLNK):
		err = unix.Symlinkat(want.Target, dir.fd, name)
	default: // a pipe or a socket
		err = unix.Mknodat(dir.fd, name, uint32(want.Mode&unix.S_IFMT), 0)
	}
	if err != nil {
		return err
	}
	h, err := dir.open(name)
	if err != nil {
		return err
	}
	defer h.close()
	if !want.is(uint64(h.kind())) {
		return errMoved
	}
	if err := r.own(h); err != nil || want.is(unix.S_IFLNK) {
		return err
	}
	return h.chmod(want.permissions())
}

func (r *restore) createFile(dir *handle, name string, want entry) error {
	fd, err := dir.openat(name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	f := os.NewFile(uintptr(fd), spell(want.Name))
	if err = r.from.read(want, f); err == nil {
		err = r.own(&handle{fd: fd})
	}
	if err == nil { // never before the owner, or there would be a set-UID file of root's
		err = unix.Fchmod(fd, want.permissions())
	}
	return cmp.Or(err, f.Close())
}

// link makes a hard link, if the entry is one and its first name has been restored.
func (r *restore) link(dir *handle, name string, want entry) bool {
	if !want.isFile() || want.Target == "" {
		return false
	}
	first := r.wanted(want.Target)
	stayed := func(f protocols.SkippedFile) bool { return f.Path == spell(want.Target) }
	if first.Hash != want.Hash || first.Mode != want.Mode || slices.ContainsFunc(r.left, stayed) {
		return false
	}
	h, err := r.top.reach(want.Target)
	if err != nil {
		return false
	}
	defer h.close()
	return h.kind() == unix.S_IFREG && unix.Linkat(unix.AT_FDCWD, h.path(), dir.fd, name, unix.AT_SYMLINK_FOLLOW) == nil
}

// wanted returns what the wanted tree has at a path.
func (r *restore) wanted(path string) entry {
	e := r.want
	for name := range strings.SplitSeq(path, "/") {
		if !e.isDir() {
			return entry{}
		}
		if r.manifests[e.Hash] == nil {
			r.manifests[e.Hash], _ = r.from.list(e) // the checkout meets any error itself
		}
		e = find(r.manifests[e.Hash], name)
	}
	return e
}

func find(entries []entry, name string) entry {
	if i, ok := slices.BinarySearchFunc(entries, name, func(e entry, name string) int { return cmp.Compare(e.Name, name) }); ok {
		return entries[i]
	}
	return entry{}
}
