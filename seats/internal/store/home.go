package store

import (
	"os"
	"path/filepath"
)

// EmptyHome deletes all that is in a seat's $HOME. Nothing of the seat may be running.
func (s Store) EmptyHome(id string) error {
	if err := os.Chmod(s.Home(id), 0o700); err != nil {
		return err
	}
	entries, err := os.ReadDir(s.Home(id))
	for _, entry := range entries {
		if err == nil {
			err = s.remove(filepath.Join(id, filepath.Base(s.Home(id)), entry.Name()))
		}
	}
	return err
}
