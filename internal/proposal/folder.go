// Package proposal is the person's side of a proposal: it looks at the folder that a seat is a copy of,
// and changes it. It runs in the command line, with that person's rights, and never in the daemon.
//
// A change is a swap. All that is new is first made in a stage inside the folder. Then renames alone put it
// in place, and move what it replaces to the stage, so going back needs no space and restores the very
// files. A record outside the folder says how far a swap has come, and whoever opens the folder next
// finishes with one that was cut short.
//
// A proposal comes out of a seat. Every step is taken from the open folder, and no link is ever followed.
package proposal

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"usher/internal/worldline"
	"usher/protocols"
)

// Folder is an open folder, which no other Usher changes or syncs from until Close.
type Folder struct {
	path string
	top  *os.File
	// records is the folder that has this one's records.
	records string
	note    func(format string, args ...any)
	// beforeMove lets a test stop a swap at any step.
	beforeMove func() error
}

// Open waits for its turn at a folder, and takes back an apply that was cut short there. The path has no
// links in it. state is where records are kept, and note hears what the person should know.
func Open(ctx context.Context, folder, state string, note func(string, ...any)) (*Folder, error) {
	fd, err := unix.Openat2(unix.AT_FDCWD, folder, &unix.OpenHow{Flags: unix.O_DIRECTORY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
	if errors.Is(err, unix.ELOOP) {
		err = errors.New("a link has taken its place")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot open %s: %w; if it has moved, name its new place with --work", folder, err)
	}
	sum := sha256.Sum256([]byte(folder))
	f := &Folder{
		path: folder, top: os.NewFile(uintptr(fd), folder), note: note,
		records: filepath.Join(state, "applied", fmt.Sprintf("%x", sum[:8])), beforeMove: func() error { return nil },
	}
	if err = f.lock(ctx); err == nil {
		err = f.recover()
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func (f *Folder) lock(ctx context.Context) error {
	const pause, patience = 20 * time.Millisecond, 100
	for tries := 0; ; tries++ {
		if err := unix.Flock(int(f.top.Fd()), unix.LOCK_EX|unix.LOCK_NB); !errors.Is(err, unix.EWOULDBLOCK) {
			return err
		}
		if tries == patience {
			f.note("Waiting for another apply or sync of %s.", f.path)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}

// Close gives up the turn.
func (f *Folder) Close() { _ = f.top.Close() }

// Path returns the folder's path.
func (f *Folder) Path() string { return f.path }

// open follows no link, and never leaves the folder.
func (f *Folder) open(name string, flags, mode uint64) (*os.File, error) {
	how := unix.OpenHow{Flags: flags | unix.O_NOFOLLOW | unix.O_CLOEXEC, Mode: mode, Resolve: unix.RESOLVE_BENEATH | unix.RESOLVE_NO_SYMLINKS}
	for {
		fd, err := unix.Openat2(int(f.top.Fd()), name, &how)
		if err == nil {
			return os.NewFile(uintptr(fd), name), nil
		}
		if !errors.Is(err, unix.EINTR) {
			return nil, err
		}
	}
}

// at calls do with the folder that holds a path, and the path's name there.
func (f *Folder) at(name string, do func(dir int, base string) error) error {
	dir, err := f.open(path.Dir(name), unix.O_PATH|unix.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	defer func() { _ = dir.Close() }()
	return do(int(dir.Fd()), path.Base(name))
}

func (f *Folder) stat(name string) (st unix.Stat_t, err error) {
	err = f.at(name, func(dir int, base string) error { return unix.Fstatat(dir, base, &st, unix.AT_SYMLINK_NOFOLLOW) })
	return st, err
}

func (f *Folder) has(name string) bool {
	_, err := f.stat(name)
	return err == nil
}

// errNoWay says that a folder on the way to a path is missing, or is a file or a link.
var errNoWay = errors.New("the way to it has changed")

// observe returns what is at a path, or nil for nothing.
func (f *Folder) observe(name string) (state *protocols.FileState, err error) {
	reached := false
	err = f.at(name, func(dir int, base string) error {
		reached = true
		var st unix.Stat_t
		if err := unix.Fstatat(dir, base, &st, unix.AT_SYMLINK_NOFOLLOW); err != nil {
			return err
		}
		var content *os.File
		target := make([]byte, unix.PathMax)
		var size int
		switch st.Mode & unix.S_IFMT {
		case unix.S_IFREG:
			content, err = f.open(name, unix.O_NONBLOCK, 0)
			defer func() { _ = content.Close() }()
		case unix.S_IFLNK:
			size, err = unix.Readlinkat(dir, base, target)
		}
		if err == nil {
			state, err = worldline.Describe(st.Mode, content, string(target[:size]))
		}
		return err
	})
	switch {
	case !reached && (errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP)):
		return nil, fmt.Errorf("%w: %w", errNoWay, err)
	case errors.Is(err, unix.ENOENT):
		return nil, nil
	}
	return state, err
}

func (f *Folder) names(dir string) ([]string, error) {
	file, err := f.open(dir, unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return file.Readdirnames(-1)
}

func same(a, b *protocols.FileState) bool { return a == b || a != nil && b != nil && *a == *b }

func is(state *protocols.FileState, kind string) bool { return state != nil && state.Type == kind }
