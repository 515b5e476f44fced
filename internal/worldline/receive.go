package worldline

import (
	"archive/tar"
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"

	"golang.org/x/sys/unix"

	"usher/protocols"
)

// A receiver makes a tree of a tar stream, under the limits of a workspace.
type receiver struct {
	*Worldline
	stream *tar.Reader
	// next is the entry whose content is yet to be read, or nil at the end.
	next         *tar.Header
	bytes, count uint64
	links        int
	content      bytes.Buffer
}

// receive takes a stream that has each folder before its entries, and those in the order of their names.
// It stores only the content that like lacks at the same path.
func (w *Worldline) receive(stream io.Reader, like entry) (entry, error) {
	r := receiver{Worldline: w, stream: tar.NewReader(bufio.NewReaderSize(mustGoOn{stream}, 64<<10)), bytes: w.limits.treeBytes, links: w.limits.linkBytes}
	if err := r.advance(); err != nil {
		return entry{}, err
	}
	return r.folder("", "", like.Mode, like, 0)
}

// mustGoOn keeps a stream that stops between two entries from passing for a folder that has lost the rest.
type mustGoOn struct{ io.Reader }

func (m mustGoOn) Read(data []byte) (int, error) {
	n, err := m.Reader.Read(data)
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

func badStream(why any) error {
	return protocols.Errorf(protocols.BadRequest, "nothing was changed, as the tar stream is not that of a whole folder in the order of its names: %.200q", why)
}

func (r *receiver) advance() (err error) {
	if r.next, err = r.stream.Next(); err != nil && !errors.Is(err, io.EOF) {
		return badStream(err)
	}
	if r.count++; r.count > r.limits.treeCount+1 {
		return protocols.Errorf(protocols.Limit, "nothing was changed, as the folder has over %d paths; exclude some", r.limits.treeCount)
	}
	return nil
}

func (r *receiver) folder(name, prefix string, mode uint64, like entry, depth int) (entry, error) {
	known, err := r.store.list(like)
	if err != nil {
		return entry{}, err
	}
	var entries []entry
	for last := ""; r.next != nil && strings.HasPrefix(r.next.Name, prefix); {
		name := strings.TrimSuffix(r.next.Name[len(prefix):], "/")
		if name <= last || name == "." || name == ".." || strings.Contains(name, "/") || len(name) > unix.NAME_MAX || len(r.next.Name) > unix.PathMax {
			return entry{}, badStream(r.next.Name)
		}
		e, err := r.entry(name, prefix, find(known, name), depth+1)
		if err != nil {
			return entry{}, err
		}
		entries, last = append(entries, e), name
	}
	if depth > r.limits.depth {
		return entry{Name: name, Mode: unix.S_IFDIR, Gap: gapDeep}, nil
	}
	return r.store.folder(name, mode, entries)
}

func (r *receiver) entry(name, prefix string, like entry, depth int) (e entry, err error) {
	h := r.next
	permissions := uint64(h.Mode & 0o777)
	switch h.Typeflag {
	case tar.TypeDir:
		if err := r.advance(); err != nil {
			return e, err
		}
		return r.folder(name, prefix+name+"/", unix.S_IFDIR|permissions, like, depth)
	case tar.TypeSymlink:
		if r.links -= len(h.Linkname); r.links < 0 || h.Linkname == "" || len(h.Linkname) >= unix.PathMax {
			return e, badStream(h.Name)
		}
		e = entry{Name: name, Mode: unix.S_IFLNK | 0o777, Target: h.Linkname}
	case tar.TypeReg:
		if e, err = r.file(entry{Name: name, Mode: unix.S_IFREG | permissions, Size: uint64(h.Size)}, like); err != nil {
			return e, err
		}
	default:
		return e, badStream(h.Name)
	}
	return e, r.advance()
}

func (r *receiver) file(e, like entry) (_ entry, err error) {
	switch {
	case e.Size > r.limits.fileBytes:
		return entry{Name: e.Name, Mode: unix.S_IFREG, Gap: gapLarge}, nil
	case e.Size > r.bytes:
		return entry{Name: e.Name, Mode: unix.S_IFREG, Gap: gapFull}, nil
	}
	r.bytes -= e.Size
	r.content.Reset()
	r.content.Grow(int(e.Size))
	if e.Hash, _, err = digest(io.TeeReader(r.stream, &r.content)); err != nil {
		return e, badStream(err)
	}
	if !like.isFile() || like.Hash != e.Hash || like.Size != e.Size {
		_, _, err = r.store.write(&r.content, e.Size)
	}
	return e, err
}
