package archive

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// A tree makes things below one folder. Names are clean and relative, and have no "..".
type tree struct {
	top    *os.File
	owner  *[2]int
	buffer []byte

	// The folder that was entered last, since entries come folder by folder.
	last     *os.File
	lastName string
}

type attributes struct {
	mode  uint32
	mtime time.Time
}

func openTree(root *os.Root, dir string, owner *[2]int) (*tree, error) {
	top, err := root.OpenFile(".", unix.O_PATH|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = top.Close() }()
	t := &tree{top: top, owner: owner, buffer: make([]byte, bufferSize)}
	if t.top, err = t.walk(dir, true); err != nil {
		return nil, err
	}
	return t, nil
}

func (t *tree) close() {
	_ = t.top.Close()
	_ = t.last.Close()
}

// walk returns a new handle to a folder, and if asked makes those on the way that are missing.
func (t *tree) walk(name string, create bool) (*os.File, error) {
	dir := t.top
	for step := range strings.SplitSeq(name, "/") {
		next, err := openAt(dir, step, unix.O_PATH|unix.O_DIRECTORY, 0)
		if create && errors.Is(err, unix.ENOENT) {
			next, err = t.mkdir(dir, step)
		}
		if dir != t.top {
			_ = dir.Close()
		}
		if err != nil {
			return nil, err
		}
		dir = next
	}
	return dir, nil
}

func (t *tree) mkdir(parent *os.File, name string) (*os.File, error) {
	if err := unix.Mkdirat(int(parent.Fd()), name, 0o755); err != nil && !errors.Is(err, unix.EEXIST) {
		return nil, err
	}
	dir, err := openAt(parent, name, unix.O_PATH|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	if err := t.own(dir, ""); err != nil {
		_ = dir.Close()
		return nil, err
	}
	return dir, nil
}

// own gives away a name in a folder, or with no name the file itself.
func (t *tree) own(f *os.File, name string) error {
	if t.owner == nil {
		return nil
	}
	return unix.Fchownat(int(f.Fd()), name, t.owner[0], t.owner[1], unix.AT_EMPTY_PATH|unix.AT_SYMLINK_NOFOLLOW)
}

// parent returns the folder that holds name. The tree closes it.
func (t *tree) parent(name string) (*os.File, error) {
	if dir := path.Dir(name); dir != t.lastName {
		f, err := t.walk(dir, true)
		if err != nil {
			return nil, err
		}
		_ = t.last.Close()
		t.last, t.lastName = f, dir
	}
	return t.last, nil
}

var errFileInTheWay = errors.New("a file of that name is in the way, which a folder would replace")

// folder makes sure of a folder that can be filled. It takes the place of a link, but of no file.
func (t *tree) folder(name string) error {
	parent, err := t.parent(name)
	if err != nil {
		return err
	}
	base := path.Base(name)
	dir, err := openAt(parent, base, unix.O_PATH|unix.O_DIRECTORY, 0)
	if errors.Is(err, unix.ENOTDIR) {
		var in unix.Stat_t
		if unix.Fstatat(int(parent.Fd()), base, &in, unix.AT_SYMLINK_NOFOLLOW) == nil && in.Mode&unix.S_IFMT != unix.S_IFLNK {
			return errFileInTheWay
		}
		_ = unix.Unlinkat(int(parent.Fd()), base, 0) // if it stays, mkdir says so
	}
	if err != nil {
		if dir, err = t.mkdir(parent, base); err != nil {
			return err
		}
	}
	defer func() { _ = dir.Close() }()
	info, err := dir.Stat()
	if err != nil || info.Mode()&0o700 == 0o700 {
		return err
	}
	return os.Chmod(procPath(dir), info.Mode()|0o700)
}

func (t *tree) finishFolder(name string, a attributes) error {
	dir, err := t.walk(name, false)
	if err != nil {
		return err
	}
	defer func() { _ = dir.Close() }()
	return a.apply(dir)
}

func (a attributes) apply(f *os.File) error {
	if err := unix.Chmod(procPath(f), a.mode); err != nil {
		return err
	}
	return setTimeAt(unix.AT_FDCWD, procPath(f), a.mtime, 0)
}

// replace has create make something under a temporary name, and then puts that in the place of name. So a
// failure costs no old file, and nothing is written through a link of either kind.
func (t *tree) replace(name string, create func(dir *os.File, temp string) error) error {
	if name == "." {
		return unix.EISDIR
	}
	dir, err := t.parent(name)
	if err != nil {
		return err
	}
	fd, temp := int(dir.Fd()), ".usher-"+rand.Text()
	// Also after a rename, which does nothing if both names are links to one file.
	defer func() { _ = unix.Unlinkat(fd, temp, 0) }()
	if err := create(dir, temp); err != nil {
		return err
	}
	return unix.Renameat(fd, temp, fd, path.Base(name))
}

func (t *tree) file(name string, a attributes, content io.Reader) error {
	return t.replace(name, func(dir *os.File, temp string) error {
		f, err := openAt(dir, temp, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		_, err = io.CopyBuffer(struct{ io.Writer }{f}, content, t.buffer) // f's ReadFrom would make a buffer for each file
		return cmp.Or(err, t.own(f, ""), a.apply(f), f.Close())
	})
}

func (t *tree) symlink(name string, a attributes, target string) error {
	return t.replace(name, func(dir *os.File, temp string) error {
		if err := unix.Symlinkat(target, int(dir.Fd()), temp); err != nil {
			return err
		}
		return cmp.Or(t.own(dir, temp), setTimeAt(int(dir.Fd()), temp, a.mtime, unix.AT_SYMLINK_NOFOLLOW))
	})
}

func (t *tree) hardLink(name, old string) error {
	from, err := t.walk(path.Dir(old), false)
	if err != nil {
		return err
	}
	defer func() { _ = from.Close() }()
	return t.replace(name, func(dir *os.File, temp string) error {
		return unix.Linkat(int(from.Fd()), path.Base(old), int(dir.Fd()), temp, 0)
	})
}
