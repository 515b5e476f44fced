// Package store keeps seats on disk: a folder for each, named by its id, with a
// record, a workspace and a home.
package store

import (
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"usher/internal/btrfs"
	"usher/internal/durable"
	"usher/protocols"
)

// version is that of the record's format.
const version = 1

const (
	recordName = "seat.json"
	// doomed ends the name of a folder that is being deleted.
	doomed = ".purge"
)

// Record is what is known of a seat when nothing of it runs.
type Record struct {
	Version int                   `json:"version"`
	ID      string                `json:"id"`
	Owner   int                   `json:"owner"`
	Created time.Time             `json:"created"`
	Spec    protocols.SeatRequest `json:"spec"`
	// UID is the seat's user and group on the host, or 0 if it runs as the daemon's.
	UID int `json:"uid,omitempty"`
	// Refs is above every ref that the seat has given out.
	Refs int `json:"refs,omitempty"`
	// Work is set if its workspace is a copy of a folder.
	Work *protocols.Work `json:"work,omitempty"`
	// Packages were approved for it. Layer names the folder that has them, which can be made again.
	Packages []string `json:"packages,omitempty"`
	Layer    string   `json:"layer,omitempty"`
	// Hold is set while a person has the seat.
	Hold *protocols.Hold `json:"hold,omitempty"`
	// Forking is set until a fork, or an import, has all its files and notes.
	Forking bool `json:"forking,omitempty"`
	// Removed marks a seat whose files wait for the owner's next seat of that name.
	Removed bool `json:"removed,omitempty"`
}

// Store is the folder that holds all seats.
type Store string

// Load returns every record, and finishes deletions that were cut short.
func (s Store) Load() ([]Record, error) {
	if err := os.MkdirAll(string(s), 0o700); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(string(s))
	if err != nil {
		return nil, err
	}
	var records []Record
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), doomed) {
			_ = s.remove(entry.Name()) // the next start tries again
		} else if r, err := s.read(entry.Name()); err == nil {
			records = append(records, r)
		} else if entry.IsDir() && !errors.Is(err, fs.ErrNotExist) { // without a record, it never became a seat
			return nil, err
		}
	}
	return records, nil
}

func (s Store) read(id string) (Record, error) {
	path := filepath.Join(string(s), id, recordName)
	data, err := os.ReadFile(path)
	if err != nil {
		return Record{}, err
	}
	var r Record
	err = json.Unmarshal(data, &r)
	switch {
	case r.Version > version:
		return r, fmt.Errorf("%s has format %d, and this Usher reads up to %d; use the newer Usher that wrote it", path, r.Version, version)
	case err != nil || r.Version < 1 || r.ID != id:
		return r, fmt.Errorf("%s is damaged; restore it, or move its folder out of %s", path, s)
	}
	return r, nil
}

// NewRecord returns the record of a seat that is yet to be made.
func NewRecord(owner int, spec protocols.SeatRequest) Record {
	id := make([]byte, 8)
	_, _ = rand.Read(id) // it cannot fail
	return Record{Version: version, ID: hex.EncodeToString(id), Owner: owner, Created: time.Now().UTC().Truncate(time.Second), Spec: spec}
}

// Workspace returns the folder that the seat sees as /workspace.
func (s Store) Workspace(id string) string { return filepath.Join(string(s), id, "workspace") }

// Home returns the folder that is the seat's $HOME.
func (s Store) Home(id string) string { return filepath.Join(string(s), id, "home") }

// Replays returns the folder for the frames of the seat's runs.
func (s Store) Replays(id string) string { return filepath.Join(string(s), id, "replays") }

// History returns the file for the history of the seat's workspace.
func (s Store) History(id string) string { return filepath.Join(string(s), id, "history.db") }

// Secrets returns the file for the seat's secrets.
func (s Store) Secrets(id string) string { return filepath.Join(string(s), id, "secrets.json") }

// Create makes the folders of a new seat, and saves its record.
func (s Store) Create(r Record) error {
	if err := os.MkdirAll(s.Home(r.ID), 0o700); err != nil {
		return err
	}
	if err := btrfs.Mkdir(s.Workspace(r.ID)); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	for _, dir := range []string{s.Workspace(r.ID), s.Home(r.ID)} {
		if r.UID == 0 {
			continue
		}
		if err := os.Chown(dir, r.UID, r.UID); err != nil {
			return errors.Join(fmt.Errorf("give the seat a user of its own (in a container with few UIDs, run Usher as an ordinary user): %w", err), s.Purge(r.ID))
		}
	}
	return errors.Join(s.Save(r), durable.Sync(string(s)))
}

// Save replaces a seat's record, all at once.
func (s Store) Save(r Record) error { return s.saveIn(r.ID, r) }

func (s Store) saveIn(folder string, r Record) error {
	data, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	return durable.WriteFile(filepath.Join(string(s), folder, recordName), append(data, '\n'))
}

// Purge deletes a seat and its files. Nothing of the seat may be running.
func (s Store) Purge(id string) error {
	if err := s.Doom(id); err != nil {
		return err
	}
	return s.Delete(id)
}

// Doom is the quick half of Purge, after which the seat is gone even if the daemon dies.
func (s Store) Doom(id string) error {
	dir := filepath.Join(string(s), id)
	return os.Rename(dir, dir+doomed)
}

// Delete is the other half, which takes as long as the seat has files.
func (s Store) Delete(id string) error { return s.remove(id + doomed) }

// Empty is Purge, and leaves the record with empty folders.
func (s Store) Empty(r Record) error {
	if err := s.Purge(r.ID); err != nil {
		return err
	}
	return s.Create(r)
}

// remove takes the history's snapshots and the workspace first, as on Btrfs each can go in one step.
func (s Store) remove(name string) error {
	dir := filepath.Join(string(s), name)
	snapshots, _ := os.ReadDir(filepath.Join(dir, "snapshots"))
	for _, snapshot := range snapshots {
		_ = btrfs.RemoveAll(filepath.Join(dir, "snapshots", snapshot.Name())) // the last removal reports what is left
	}
	_ = btrfs.RemoveAll(s.Workspace(name))
	return btrfs.RemoveAll(dir)
}
