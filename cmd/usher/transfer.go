package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/dustin/go-humanize"

	"usher/client"
	"usher/internal/archive"
	"usher/internal/home"
)

// copied is how much a copy moved.
type copied struct {
	Files int   `json:"files"`
	Bytes int64 `json:"bytes"`
	// Skipped counts what could not be copied, such as a pipe or an unreadable file.
	Skipped int `json:"-"`
}

func (c copied) String() string {
	return fmt.Sprintf("%s (%s)", count(c.Files, "file"), humanize.Bytes(uint64(c.Bytes)))
}

// upload is a copy of one of the person's files or folders into a seat.
type upload struct {
	source string
	// dir is the seat's folder to copy into, and name what the copy is called
	// there. Without a name, the contents of source are copied.
	dir, name string
	exclude   []string
}

var errUploadEnded = errors.New("the upload has ended")

func (a *app) upload(ctx context.Context, seat *client.Seat, u upload) (copied, error) {
	return a.pack(u, func(stream io.Reader) error { return seat.Upload(ctx, u.dir, stream) })
}

// pack gives the tar stream of an upload to take.
func (a *app) pack(u upload, take func(io.Reader) error) (copied, error) {
	folder, entry, err := locate(u.source)
	if err != nil {
		return copied{}, err
	}
	state, err := stateExclusion(filepath.Join(folder, entry))
	if err != nil {
		return copied{}, err
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return copied{}, err
	}
	defer func() { _ = root.Close() }()

	reader, writer := io.Pipe()
	uploaded := make(chan error, 1)
	go func() {
		uploaded <- take(reader)
		_ = reader.CloseWithError(errUploadEnded)
	}()
	var done copied
	summary, err := archive.Pack(writer, root, entry, archive.PackOptions{
		As:      u.name,
		Exclude: slices.Concat(u.exclude, state),
		Skipped: a.noteSkipped(&done),
	})
	_ = writer.CloseWithError(err)
	if uploadErr := <-uploaded; err == nil || errors.Is(err, errUploadEnded) {
		err = uploadErr
	}
	done.Files, done.Bytes = summary.Files, summary.Bytes
	return done, err
}

func (a *app) noteSkipped(done *copied) func(path, why string) {
	return func(path, why string) {
		done.Skipped++
		a.note("Left out %s: %s.", oneLine(path, 200), why)
	}
}

// locate follows the links of a path that the person named, and splits it into
// a folder to open and an entry of that folder.
func locate(source string) (folder, entry string, err error) {
	path, err := filepath.EvalSymlinks(source)
	if err != nil {
		return "", "", err
	}
	if !filepath.IsAbs(path) {
		// Not filepath.Abs, which trusts $PWD and the links in it.
		here, err := filepath.EvalSymlinks("/proc/self/cwd")
		if err != nil {
			return "", "", err
		}
		path = filepath.Join(here, path)
	}
	if isFolder(path) {
		return path, ".", nil
	}
	return filepath.Dir(path), filepath.Base(path), nil
}

var globSyntax = regexp.MustCompile(`[\\*?\[\]{} ]`)

// stateExclusion returns the pattern that keeps the state folder out of a copy
// of folder, if it is in there: it holds the ledger, and every other seat's files.
func stateExclusion(folder string) ([]string, error) {
	state, err := home.Find()
	if err != nil {
		return nil, err
	}
	if path, err := filepath.Rel(state.Logins(), folder); err == nil && filepath.IsLocal(path) {
		return nil, errors.New("it is part of a login that `usher login` keeps, which no seat may see; copy something else")
	}
	path, err := filepath.Rel(folder, string(state))
	if err != nil || !filepath.IsLocal(path) {
		return nil, err
	}
	if path == "." {
		return nil, errors.New("it is Usher's state folder, which no seat may see; set USHER_HOME to another")
	}
	return []string{"/" + globSyntax.ReplaceAllString(path, `\$0`)}, nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
