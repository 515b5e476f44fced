package systems

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
)

const statusPath = "var/lib/dpkg/status"

// base is a system to install on. The zero value is the host's.
type base struct {
	dir     string // with rootName and statusName in it
	release string
}

func (s *Store) baseOf(image string) (base, error) {
	if image == "" {
		return base{}, nil
	}
	v, err := s.lookUp(image)
	if err != nil {
		return base{}, err
	}
	return base{dir: s.dirOf(v), release: v.Release}, nil
}

func (b base) isHost() bool { return b.release == "" }

func (b base) root() string {
	if b.isHost() {
		return ""
	}
	return filepath.Join(b.dir, rootName)
}

func (b base) status() string {
	if b.isHost() {
		return "/" + statusPath
	}
	return filepath.Join(b.dir, statusName)
}

// copyStatus gives a draft dpkg's list of packages as it is after the changes. Scripts could have put a
// link in the way of it, which apt must not follow.
func (b base) copyStatus(changes, draft string) error {
	root, err := os.OpenRoot(changes)
	if err != nil {
		return err
	}
	defer root.Close()
	status, err := root.ReadFile(statusPath)
	if errors.Is(err, fs.ErrNotExist) {
		status, err = os.ReadFile(b.status())
	}
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(draft, statusName), status, 0o600)
}

// with makes draft the folder of a whole system: the base, as overlayfs would show it under the changes.
func (b base) with(changes, draft string) error {
	if err := errors.Join(os.Mkdir(draft, 0o700), b.copyStatus(changes, draft)); err != nil {
		return err
	}
	return linkTree(filepath.Join(draft, rootName), changes, b.root())
}

// linkTree makes a folder of hard links to what is in others. Of those, the first that has a name decides.
func linkTree(dir string, sources ...string) error {
	info, err := os.Lstat(sources[0])
	if err != nil {
		return err
	}
	if !info.IsDir() {
		if info.Mode()&fs.ModeCharDevice != 0 { // overlayfs's mark of what was deleted
			return nil
		}
		return os.Link(sources[0], dir)
	}
	if len(sources) > 1 && (isOpaque(sources[0]) || !isFolder(sources[1])) {
		sources = sources[:1]
	}
	if err := errors.Join(os.Mkdir(dir, 0o700), os.Chmod(dir, info.Mode()), giveToInstaller(dir)); err != nil {
		return err
	}
	having := map[string][]string{}
	for _, source := range sources {
		entries, err := os.ReadDir(source)
		if err != nil {
			return err
		}
		for _, e := range entries {
			having[e.Name()] = append(having[e.Name()], filepath.Join(source, e.Name()))
		}
	}
	for name, paths := range having {
		if err := linkTree(filepath.Join(dir, name), paths...); err != nil {
			return err
		}
	}
	return os.Chtimes(dir, info.ModTime(), info.ModTime()) // by which caches of fonts and icons are judged
}

// isOpaque reports whether a folder of changes was made in the place of one that was deleted.
func isOpaque(dir string) bool {
	var value [1]byte
	n, _ := unix.Lgetxattr(dir, "user.overlay.opaque", value[:]) // most have none
	return n == 1 && value[0] == 'y'
}

func isFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

// disarm leaves only folders, links, plain files and marks of deletion, with no setuid bit, and none that
// their owner cannot read or remove.
func disarm(changes string) error {
	return filepath.WalkDir(changes, func(path string, e fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := e.Info()
		if err != nil {
			return err
		}
		mode := info.Mode()
		switch {
		case mode.IsDir():
			mode |= 0o700
		case mode.IsRegular():
			mode = mode.Perm() | 0o400
		case mode.Type() == fs.ModeSymlink, mode&fs.ModeCharDevice != 0 && info.Sys().(*syscall.Stat_t).Rdev == 0:
		default:
			return os.Remove(path)
		}
		if mode == info.Mode() {
			return nil
		}
		return os.Chmod(path, mode)
	})
}

// sizeOf adds up the plain files in a folder.
func sizeOf(dir string) (size int64, err error) {
	err = filepath.WalkDir(dir, func(_ string, e fs.DirEntry, err error) error {
		if err != nil || !e.Type().IsRegular() {
			return err
		}
		info, err := e.Info()
		if err == nil {
			size += info.Size()
		}
		return err
	})
	return size, err
}
