package proposal

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	recordVersion = 1
	keptRecords   = 20
)

// The phases of a swap.
const (
	staging = "staging" // nothing of the folder has changed but its stage
	moving  = "moving"  // after a crash, all goes back
	moved   = "moved"   // all is in place, and only the stage is left to remove
	done    = "done"
)

// A record is one swap. NUMBER.json has it, and NUMBER.tar the files that it replaced.
type record struct {
	Version int       `json:"version"`
	Number  int       `json:"number"`
	Time    time.Time `json:"time"`
	Folder  string    `json:"folder"`
	// Seat is the id of the seat whose proposal it is, of that Commit and Hash.
	Seat   string `json:"seat"`
	Commit int64  `json:"commit"`
	Hash   string `json:"hash"`
	// Undoes is the number of the swap that this one takes back.
	Undoes int `json:"undoes,omitempty"`
	// OnTrial is set until the person's check has passed.
	OnTrial bool     `json:"on_trial,omitempty"`
	Phase   string   `json:"phase"`
	Stage   string   `json:"stage"`
	Changes []change `json:"changes"`
}

func (f *Folder) fileOf(r *record, extension string) string {
	return filepath.Join(f.records, fmt.Sprintf("%08d.%s", r.Number, extension))
}

// load returns the folder's records, the oldest first.
func (f *Folder) load() (records []*record, err error) {
	entries, err := os.ReadDir(f.records)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), ".json") {
			continue
		}
		name, r := filepath.Join(f.records, entry.Name()), new(record)
		data, err := os.ReadFile(name)
		if err != nil {
			return nil, err
		}
		if err := json.Unmarshal(data, r); r.Version > recordVersion {
			return nil, fmt.Errorf("%s has format %d, and this Usher reads up to %d; use the newer Usher that wrote it", name, r.Version, recordVersion)
		} else if err != nil || !strings.HasPrefix(r.Stage, stagePrefix) {
			return nil, fmt.Errorf("%s is damaged; move it away", name)
		}
		records = append(records, r)
	}
	return records, err
}

// save replaces a record on disk, all at once.
func (f *Folder) save(r *record, phase string) error {
	saved := *r
	saved.Phase = phase
	name := f.fileOf(r, "json")
	file, err := os.OpenFile(name+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if err := cmp.Or(json.NewEncoder(file).Encode(saved), file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Rename(name+".new", name); err != nil {
		return err
	}
	r.Phase = phase
	return flush(os.Open(f.records))
}

func (f *Folder) forget(r *record) error {
	_ = os.Remove(f.fileOf(r, "tar")) // it may not have been made yet
	return os.Remove(f.fileOf(r, "json"))
}

// flush syncs and closes a file that has just been opened.
func flush(file *os.File, err error) error {
	if err != nil {
		return err
	}
	return cmp.Or(file.Sync(), file.Close())
}
