package store

import (
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"usher/internal/durable"
)

// Stage makes the folders of a seat that is to be filled before anybody sees it, and returns the id by which
// they are found until then. They are doomed: Delete removes them, and after a crash so does the next start.
func (s Store) Stage(r Record) (staged string, err error) {
	r.ID += doomed
	return r.ID, s.Create(r)
}

// Sync returns once all that was written to staged folders is on disk.
func (s Store) Sync(staged string) error {
	dir, err := os.Open(filepath.Join(string(s), staged))
	if err != nil {
		return err
	}
	return errors.Join(unix.Syncfs(int(dir.Fd())), dir.Close())
}

// Unstage makes staged folders those of a seat.
func (s Store) Unstage(r Record) error {
	dir := filepath.Join(string(s), r.ID)
	if err := s.saveIn(r.ID+doomed, r); err != nil {
		return err
	}
	if err := os.Rename(dir+doomed, dir); err != nil {
		return err
	}
	return durable.Sync(string(s))
}
