// Package systems keeps what a seat can have in place of the host's system, or on top of it.
//
// An image has numbered versions. Each is a whole Debian that never changes, and shares the files that it
// has in common with its parent as hard links. A layer is what some packages add to one version, or to the
// host. Both come about in one way: the host's apt chooses and downloads, which runs nothing of a package,
// and the system's own dpkg installs in a sandbox that keeps its changes apart.
//
// All is made in a scratch folder, flushed, and renamed into place, and an image's index is written last.
// So Open has only to delete what nothing names.
package systems

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"usher/internal/btrfs"
	"usher/internal/firewall"
	"usher/protocols"
)

// InstallerUID runs packages' scripts and owns their files, where the daemon is root. No seat may have it.
const InstallerUID = firewall.LastUID

// maxTime bounds one change, as a package's script may wait for ever.
const maxTime = time.Hour

// The folder of a version or a layer holds its files, and a copy of dpkg's list of its packages.
const (
	rootName   = "root"
	statusName = "status"
)

// Store is safe for concurrent use.
type Store struct {
	dir string
	// mirrors returns those of the configuration, if it has any.
	mirrors func() ([]string, error)
	// working is held while something is made or removed, updating while apt's lists are fetched, and
	// quoting while packages are looked up for a request.
	working, updating, quoting chan struct{}

	mu      sync.Mutex
	indexes map[string]index // by name; each is replaced as a whole
}

// Uses is what seats need of a store.
type Uses struct {
	// Versions has the names of seats, by NAME:VERSION.
	Versions map[string][]string
	Layers   map[string]bool
}

// Open reads the store in dir, which need not exist, and deletes what a crash has left.
func Open(dir string, mirrors func() ([]string, error)) (*Store, error) {
	s := &Store{
		dir: dir, mirrors: mirrors, indexes: map[string]index{},
		working: make(chan struct{}, 1), updating: make(chan struct{}, 1), quoting: make(chan struct{}, 1),
	}
	for _, name := range namesIn(s.path("images")) {
		x, err := readIndex(s.path("images", name, indexName))
		if errors.Is(err, fs.ErrNotExist) {
			s.discard(s.path("images", name))
			continue
		} else if err != nil {
			return nil, err
		}
		s.indexes[name] = x
		s.discardUnlisted(name, x)
	}
	s.discard(s.path("scratch"))
	s.EmptyTrash()
	return s, nil
}

func (s *Store) path(names ...string) string { return filepath.Join(s.dir, filepath.Join(names...)) }

func namesIn(dir string) (names []string) {
	entries, _ := os.ReadDir(dir) // a store makes its folders when it first needs them
	for _, e := range entries {
		names = append(names, e.Name())
	}
	return names
}

// tempDir makes a new folder in one of the store's.
func (s *Store) tempDir(in string) (string, error) {
	if err := os.MkdirAll(s.path(in), 0o700); err != nil {
		return "", err
	}
	return os.MkdirTemp(s.path(in), "")
}

// discard puts a folder that nothing names out of the way, at once. If that fails, the next Open tries again.
func (s *Store) discard(dir string) {
	if _, err := os.Lstat(dir); err != nil {
		return
	}
	if bin, err := s.tempDir("trash"); err == nil {
		_ = os.Rename(dir, filepath.Join(bin, "files"))
	}
}

// EmptyTrash deletes the files of what has been removed.
func (s *Store) EmptyTrash() {
	for _, name := range namesIn(s.path("trash")) {
		_ = btrfs.RemoveAll(s.path("trash", name)) // the next call tries again
	}
}

// work calls do with an empty folder, once nothing else is being changed.
func (s *Store) work(ctx context.Context, do func(ctx context.Context, scratch string) error) error {
	if err := acquire(ctx, s.working); err != nil {
		return err
	}
	defer func() { <-s.working }()
	scratch, err := s.tempDir("scratch")
	if err != nil {
		return err
	}
	defer func() { _ = btrfs.RemoveAll(scratch) }() // or else Open does
	ctx, cancel := context.WithTimeoutCause(ctx, maxTime, protocols.Errorf(protocols.Timeout, "it took over an hour, and was given up; install fewer packages at once"))
	defer cancel()
	if err := do(ctx, scratch); err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	} else if err != nil {
		return err
	}
	return nil
}

// promptly is work for those who cannot wait.
func (s *Store) promptly(do func() error) error {
	select {
	case s.working <- struct{}{}:
		defer func() { <-s.working }()
		return do()
	default:
		return badRequest("packages are being installed; try again when that is over")
	}
}

func acquire(ctx context.Context, lock chan<- struct{}) error {
	select {
	case lock <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// publish gives a finished folder its name, once all in it is on disk.
func publish(draft, dir string) error {
	f, err := os.Open(draft)
	if err != nil {
		return err
	}
	defer f.Close()
	if err := errors.Join(os.MkdirAll(filepath.Dir(dir), 0o700), unix.Syncfs(int(f.Fd()))); err != nil {
		return fmt.Errorf("storing the files: %w", err)
	}
	if err := os.Rename(draft, dir); err != nil {
		return err
	}
	return f.Sync()
}

func badRequest(format string, args ...any) error {
	return protocols.Errorf(protocols.BadRequest, format, args...)
}
