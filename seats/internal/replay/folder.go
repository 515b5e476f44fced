package replay

import (
	"bufio"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"

	"usher/protocols"
)

const version = 1

// header is a file's first line.
type header struct {
	Version int    `json:"version"`
	Run     string `json:"run"`
}

// Folder holds the frames of one seat.
type Folder struct {
	Path string
	// A run gets no more frames once it has MaxRun bytes. The oldest runs go to
	// keep all of them under MaxAll.
	MaxRun, MaxAll int64
}

// In returns the folder at a path, with the usual limits.
func In(path string) Folder { return Folder{Path: path, MaxRun: 64 << 20, MaxAll: 256 << 20} }

// file names a run's file by a hash, as callers choose the ids.
func (f Folder) file(run string) string {
	return filepath.Join(f.Path, fmt.Sprintf("%.16x.jsonl", sha256.Sum256([]byte(run))))
}

func (f Folder) append(run string, frame protocols.Frame) error {
	line, err := json.Marshal(frame)
	if err != nil {
		return err
	}
	// Each line starts with its line break, so that a torn one spoils no other.
	line = append([]byte{'\n'}, line...)
	info, err := os.Stat(f.file(run))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		first, _ := json.Marshal(header{Version: version, Run: run})
		line, err = append(first, line...), f.makeRoom()
	case err == nil && info.Size() >= f.MaxRun:
		return nil
	}
	if err != nil {
		return err
	}
	file, err := os.OpenFile(f.file(run), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(line)
	return errors.Join(err, file.Close())
}

// makeRoom deletes the oldest runs until one more of the greatest size fits.
func (f Folder) makeRoom() error {
	if err := os.MkdirAll(f.Path, 0o700); err != nil {
		return err
	}
	entries, err := os.ReadDir(f.Path)
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	total := f.MaxRun
	for _, info := range files {
		if total += info.Size(); total > f.MaxAll {
			err = errors.Join(err, os.Remove(filepath.Join(f.Path, info.Name())))
		}
	}
	return err
}

// Frames yields the frames of a run, oldest first. It may have none.
func (f Folder) Frames(run string) iter.Seq2[protocols.Frame, error] {
	return func(yield func(protocols.Frame, error) bool) {
		if err := f.read(run, yield); err != nil && !errors.Is(err, fs.ErrNotExist) {
			yield(protocols.Frame{}, err)
		}
	}
}

func (f Folder) read(run string, yield func(protocols.Frame, error) bool) error {
	file, err := os.Open(f.file(run))
	if err != nil {
		return err
	}
	defer file.Close()
	const maxLine = 256 << 20
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, maxLine)
	var first header
	if lines.Scan() && json.Unmarshal(lines.Bytes(), &first) == nil && first.Version > version {
		return fmt.Errorf("the frames of %s have format %d, and this Usher reads up to %d; use the newer Usher that wrote them", run, first.Version, version)
	}
	for lines.Scan() {
		var frame protocols.Frame
		if json.Unmarshal(lines.Bytes(), &frame) == nil && !yield(frame, nil) {
			return nil
		}
	}
	return lines.Err()
}
