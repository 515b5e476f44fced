package archive

import (
	"archive/tar"
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"usher/protocols"
)

// maxFolderBytes bounds the names of the folders in one stream, which are kept until its end.
const maxFolderBytes = 128 << 20

// UnpackOptions change what Unpack makes.
type UnpackOptions struct {
	// Owner is the UID and GID for all that is made.
	Owner *[2]int
	// As renames the stream's top entry. A second top entry is then an error.
	As string
	// Skipped hears of each pipe or device that was left out.
	Skipped func(path, why string)
}

// Unpack makes dir in root, and writes the tar stream's entries into it.
//
// Folders merge. A file or link that is in an entry's way is replaced, but a file never by a folder or by
// a part of a file, and no path may lead through a link. What is wrong with the stream, such as a missing
// end, is a protocols.BadRequest. The entries before an error stay.
func Unpack(r io.Reader, root *os.Root, dir string, o UnpackOptions) (Summary, error) {
	return Extract(tar.NewReader(bufio.NewReaderSize(mustGoOn{r}, bufferSize)), root, dir, o)
}

// Entries are those of a tar stream, or some of them.
type Entries interface {
	Next() (*tar.Header, error)
	io.Reader
}

// Extract is Unpack for entries whose stream is the caller's.
func Extract(entries Entries, root *os.Root, dir string, o UnpackOptions) (Summary, error) {
	dir, err := localPath(dir)
	if err != nil {
		return Summary{}, err
	}
	t, err := openTree(root, dir, o.Owner)
	if err != nil {
		return Summary{}, explain(dir, err)
	}
	defer t.close()
	u := &unpacker{UnpackOptions: o, tree: t}
	err = u.read(entries)
	return u.sum, cmp.Or(err, u.finishFolders())
}

type unpacker struct {
	UnpackOptions
	tree        *tree
	top         string // the stream's own name for As
	folders     []folder
	folderBytes int
	sum         Summary
}

// A folder gets its mode and time at the end: it may be read-only, and each entry in it changes the time.
type folder struct {
	name string
	attributes
}

func (u *unpacker) read(stream Entries) error {
	for {
		h, err := stream.Next()
		var failed readError
		var refusal *protocols.Error
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case errors.As(err, &failed):
			return failed.error
		case errors.As(err, &refusal), errors.Is(err, context.Canceled):
			return err
		case err != nil:
			return badStream("this is not a tar stream, or it is damaged or compressed (%v)", err)
		case h.Typeflag == tar.TypeXGlobalHeader:
			continue
		}
		name, err := u.place(h.Name)
		if err == nil {
			err = u.entry(name, h, stream)
		}
		if err != nil {
			return explain(h.Name, err)
		}
	}
}

// place returns where below dir an entry goes.
func (u *unpacker) place(name string) (string, error) {
	name, err := localPath(name)
	if err != nil || u.As == "" {
		return name, err
	}
	top, rest, _ := strings.Cut(name, "/")
	if u.top = cmp.Or(u.top, top); top != u.top {
		return "", badStream("the stream was to hold only %.200q, but also has %.200q", u.top, top)
	}
	return localPath(path.Join(u.As, rest))
}

func (u *unpacker) entry(name string, h *tar.Header, content io.Reader) (err error) {
	a := attributes{mode: uint32(h.Mode & 0o777), mtime: h.ModTime}
	switch h.Typeflag {
	case tar.TypeDir:
		return u.folder(name, a)
	case tar.TypeReg, tar.TypeGNUSparse, tar.TypeCont:
		if err = u.tree.file(name, a, content); err == nil {
			u.sum.Bytes += h.Size
		}
	case tar.TypeSymlink:
		err = u.tree.symlink(name, a, h.Linkname)
	case tar.TypeLink:
		var old string
		if old, err = u.place(h.Linkname); err == nil {
			err = u.tree.hardLink(name, old)
		}
	default:
		if u.Skipped != nil {
			u.Skipped(name, errSpecial.Error())
		}
		return nil
	}
	if err == nil {
		u.sum.Files++
	}
	return err
}

func (u *unpacker) folder(name string, a attributes) error {
	if name == "." { // dir is the caller's, and keeps its mode
		return nil
	}
	const overhead = 64
	if u.folderBytes += len(name) + overhead; u.folderBytes > maxFolderBytes {
		return protocols.Errorf(protocols.Limit, "the stream has too many folders (over %d); copy it in parts", len(u.folders))
	}
	if err := u.tree.folder(name); err != nil {
		return err
	}
	u.folders = append(u.folders, folder{name, a})
	return nil
}

func (u *unpacker) finishFolders() error {
	// Inner ones first, while the outer ones can still be entered.
	slices.SortStableFunc(u.folders, func(a, b folder) int { return cmp.Compare(b.name, a.name) })
	for _, f := range u.folders {
		if err := u.tree.finishFolder(f.name, f.attributes); err != nil {
			return explain(f.name, err)
		}
	}
	return nil
}

// localPath cleans a path that must stay below its starting point.
func localPath(name string) (string, error) {
	if len(name) > maxPath+len("/") {
		return "", badStream("the path %.200q… is longer than %d bytes", name, maxPath)
	}
	if path.IsAbs(name) || slices.Contains(strings.Split(name, "/"), "..") {
		return "", badStream("the path %.200q could lead outside the folder; use relative paths without ..", name)
	}
	return path.Clean(name), nil
}

func badStream(format string, args ...any) error {
	return protocols.Errorf(protocols.BadRequest, format, args...)
}

// explain says which entry failed, and whether the stream is to blame.
func explain(name string, err error) error {
	var known *protocols.Error
	switch {
	case errors.As(err, &known):
		return known
	case errors.Is(err, errFileInTheWay):
		return badStream("cannot unpack %.200q: %v; remove it first", name, err)
	case errors.Is(err, unix.EISDIR):
		return badStream("cannot unpack %.200q: a folder of that name is in the way; remove it first", name)
	case errors.Is(err, unix.ENOTDIR):
		return badStream("cannot unpack %.200q: the path leads through a link or a file; name the real folder", name)
	case errors.Is(err, unix.ENOENT), errors.Is(err, unix.ENAMETOOLONG), errors.Is(err, unix.EINVAL):
		return badStream("cannot unpack %.200q: %v", name, err)
	}
	return fmt.Errorf("cannot unpack %.200q: %w", name, err)
}

// mustGoOn makes the end of input an error. A tar stream has an end of its own, but archive/tar also
// accepts one that stops between two entries.
type mustGoOn struct{ r io.Reader }

// A readError comes from below the tar format.
type readError struct{ error }

func (e readError) Unwrap() error { return e.error }

func (m mustGoOn) Read(b []byte) (int, error) {
	n, err := m.r.Read(b)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = badStream("the tar stream was cut off before its end, or is not a tar stream; copy it again")
	}
	if err != nil {
		return n, readError{err}
	}
	return n, nil
}
