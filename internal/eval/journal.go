package eval

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"usher/internal/durable"
)

const (
	journalName    = "trials.jsonl"
	journalVersion = 1
)

// journal is an evaluation's folder. Its file has a header, and a line for each trial that has ended.
type journal struct {
	dir  string
	file *os.File
	// seatPrefix starts the name of each of its seats.
	seatPrefix string
	// trials are those that it was opened with, by key.
	trials map[string]Trial
}

type journalHeader struct {
	Version int    `json:"version"`
	ID      string `json:"id"`
}

func openJournal(dir string) (*journal, error) {
	if err := os.MkdirAll(filepath.Join(dir, "replays"), 0o700); err != nil {
		return nil, fmt.Errorf("%w; name another folder with --out", err)
	}
	file, err := os.OpenFile(filepath.Join(dir, journalName), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, fmt.Errorf("%w; name another folder with --out", err)
	}
	j := &journal{dir: dir, file: file, trials: map[string]Trial{}}
	if err = unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		err = fmt.Errorf("another evaluation is at work in %s (%w); wait for it, or name another folder with --out", dir, err)
	} else {
		err = j.read()
	}
	if err != nil {
		j.close()
		return nil, err
	}
	return j, nil
}

func (j *journal) read() error {
	data, err := io.ReadAll(j.file)
	if err != nil {
		return err
	}
	header := journalHeader{Version: journalVersion, ID: strings.ToLower(rand.Text()[:6])}
	whole := data[:bytes.LastIndexByte(data, '\n')+1] // a crash can leave a part of a line
	number := 0
	for line := range bytes.Lines(whole) {
		var trial Trial
		if number++; number == 1 {
			header = journalHeader{}
			err = json.Unmarshal(line, &header)
		} else if len(bytes.TrimSpace(line)) > 0 {
			err = json.Unmarshal(line, &trial)
			j.trials[trial.Key] = trial
		}
		if err != nil {
			return fmt.Errorf("%s, line %d is damaged (%w); remove the line, or name another folder with --out", j.file.Name(), number, err)
		} else if header.Version != journalVersion {
			return fmt.Errorf("%s has version %d, and this Usher reads version %d; upgrade Usher, or name another folder with --out", j.file.Name(), header.Version, journalVersion)
		}
	}
	j.seatPrefix = "eval-" + header.ID + "-"
	if err := j.file.Truncate(int64(len(whole))); err != nil || number > 0 {
		return err
	}
	return j.add(header)
}

func (j *journal) add(line any) error {
	if err := errors.Join(json.NewEncoder(j.file).Encode(line), j.file.Sync()); err != nil {
		return fmt.Errorf("cannot keep the results: %w", err)
	}
	return nil
}

func (j *journal) close() { _ = j.file.Close() } // every line was synced

func replayName(key string) string { return filepath.Join("replays", key+".html") }

func (j *journal) keepReplay(key string, write func(io.Writer) error) error {
	return j.keep(replayName(key), write)
}

// keep writes a file of the folder, and replaces an old one only by all of the new.
func (j *journal) keep(name string, write func(io.Writer) error) error {
	return durable.Replace(filepath.Join(j.dir, name), func(draft *os.File) error {
		buffered := bufio.NewWriter(draft)
		return errors.Join(write(buffered), buffered.Flush())
	})
}
