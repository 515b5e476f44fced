package seatfile

import (
	"archive/tar"
	"bufio"
	"cmp"
	"encoding/json"
	"io"
	"os"
	"path"
	"time"

	"github.com/klauspost/compress/gzip"

	"usher/internal/archive"
	"usher/internal/memory"
	"usher/internal/worldline"
)

// Source is a seat to write.
type Source struct {
	Header
	Notes   memory.Dump
	Home    string
	History *worldline.Worldline
	// Skipped hears of each path that the archive lacks.
	Skipped func(path, why string)
}

// Write writes an archive. After a failure the stream lacks its end.
func Write(w io.Writer, s Source) (archive.Summary, error) {
	buffered := bufio.NewWriterSize(w, 64<<10)
	zipped, _ := gzip.NewWriterLevel(buffered, gzip.BestSpeed) // which is a level
	out := writer{Source: s, tar: tar.NewWriter(zipped), now: time.Now()}
	if err := out.write(); err != nil {
		return out.sum, err
	}
	return out.sum, cmp.Or(out.tar.Close(), zipped.Close(), buffered.Flush())
}

type writer struct {
	Source
	tar *tar.Writer
	now time.Time
	sum archive.Summary
}

func (w *writer) write() error {
	header, _ := json.MarshalIndent(w.Header, "", "  ") // all of it is plain data
	if err := cmp.Or(w.file(headerName, header), w.file(notesName, w.Notes.Encode())); err != nil {
		return err
	}
	if err := w.folder(homeName, w.Home, w.Skipped); err != nil {
		return err
	}
	status, err := w.History.Status()
	if err != nil {
		return err
	}
	skipped := w.Skipped
	if status.LeftOutCount == 0 { // the history has it all, and the import restores it from there
		skipped = func(string, string) {}
	}
	if err := w.folder(workspaceName, w.History.Dir, skipped); err != nil {
		return err
	}
	return w.History.Export(func(name string, data []byte) error { return w.file(historyName+"/"+name, data) })
}

func (w *writer) file(name string, data []byte) error {
	if err := w.tar.WriteHeader(&tar.Header{Name: name, Mode: 0o600, Size: int64(len(data)), ModTime: w.now}); err != nil {
		return err
	}
	_, err := w.tar.Write(data)
	return err
}

func (w *writer) folder(name, dir string, skipped func(path, why string)) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	sum, err := archive.Append(w.tar, root, ".", archive.PackOptions{As: name, Skipped: func(rel, why string) { skipped(path.Join(name, rel), why) }})
	w.sum.Files, w.sum.Bytes = w.sum.Files+sum.Files, w.sum.Bytes+sum.Bytes
	return err
}
