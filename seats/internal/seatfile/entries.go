package seatfile

import (
	"archive/tar"
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/klauspost/compress/gzip"
	"golang.org/x/sys/unix"

	"usher/protocols"
)

// What an import leaves free on the disk, for the ledger above all.
const spareBytes, spareInodes = 64 << 20, 1000

var (
	errNoArchive = protocols.Errorf(protocols.BadRequest, "this is not a seat's archive; give the very bytes that `usher seat export` wrote")
	errCutShort  = protocols.Errorf(protocols.BadRequest, "the archive is cut short; copy it again, or export the seat again")
)

func damaged(format string, args ...any) error {
	return protocols.Errorf(protocols.BadRequest, "the archive is damaged: %s; copy it again, or export the seat again", fmt.Sprintf(format, args...))
}

// blame words a failure to read.
func blame(err error) error {
	_, worded := errors.AsType[*protocols.Error](err)
	switch {
	case err == nil, worded, errors.Is(err, io.EOF), errors.Is(err, context.Canceled):
		return err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errCutShort
	}
	return damaged("%v", err)
}

// meter ends a stream at its limit.
type meter struct {
	io.Reader
	ctx         context.Context
	read, limit int64
}

func (m *meter) Read(data []byte) (int, error) {
	if err := m.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := m.Reader.Read(data)
	if m.read += int64(n); m.read > m.limit {
		return 0, m.tooLarge()
	}
	return n, blame(err)
}

func (m *meter) tooLarge() error {
	return protocols.Errorf(protocols.Limit, "the archive unpacks to over %s; delete files from the seat before you export it, or raise max_import in [serve] and run `usher stop`",
		humanize.IBytes(uint64(m.limit)))
}

// entries are those of an archive. Reading gives the content of the one that is ahead.
type entries struct {
	meter *meter
	tar   *tar.Reader
	disk  string
	// ahead is nil at the end. held says that the next advance is to stay there.
	ahead *tar.Header
	held  bool
}

func openEntries(ctx context.Context, r io.Reader, disk string, limit int64) (*entries, error) {
	unzipped, err := gzip.NewReader(bufio.NewReaderSize(r, 64<<10))
	switch {
	case errors.Is(err, io.EOF):
		return nil, protocols.Errorf(protocols.BadRequest, "the archive is empty; see whether the export failed")
	case errors.Is(err, gzip.ErrHeader):
		return nil, errNoArchive
	case err != nil:
		return nil, blame(err)
	}
	e := &entries{meter: &meter{Reader: unzipped, ctx: ctx, limit: limit}, disk: disk}
	e.tar = tar.NewReader(e.meter)
	return e, e.advance()
}

func (e *entries) Read(data []byte) (int, error) {
	n, err := e.tar.Read(data)
	return n, blame(err)
}

func (e *entries) advance() (err error) {
	if e.held {
		e.held = false
		return nil
	}
	if e.ahead, err = e.tar.Next(); errors.Is(err, io.EOF) {
		_, err = io.Copy(io.Discard, e.meter) // the checksum comes last
		return err
	} else if err != nil {
		return blame(err)
	}
	if err := admit(e.ahead); err != nil {
		return err
	}
	return e.checkRoom(e.ahead.Size)
}

// admit takes only the kinds of entry that Write makes. A symbolic link may name anything, as a seat's links
// to /usr do: it is text that only the sandbox follows.
func admit(h *tar.Header) error {
	refuse := func(what string) error {
		return protocols.Errorf(protocols.BadRequest, "the archive has %.200q, %s; no export writes that, so do not trust this archive", h.Name, what)
	}
	switch name := strings.TrimSuffix(h.Name, "/"); {
	case !filepath.IsLocal(name) || name != path.Clean(name):
		return refuse("a path that could lead outside the seat")
	case h.Typeflag == tar.TypeLink:
		return refuse("a hard link, which could lead outside the seat")
	case h.Typeflag != tar.TypeReg && h.Typeflag != tar.TypeDir && h.Typeflag != tar.TypeSymlink:
		return refuse("which is no file, folder or symbolic link")
	}
	for key := range h.PAXRecords {
		if strings.HasPrefix(key, "GNU.sparse.") { // whose holes the meter would not count
			return refuse("a sparse file")
		}
	}
	return nil
}

func (e *entries) checkRoom(size int64) error {
	if size < 0 || size > e.meter.limit-e.meter.read {
		return e.meter.tooLarge()
	}
	var disk unix.Statfs_t
	if err := unix.Statfs(e.disk, &disk); err != nil {
		return err
	}
	if disk.Bavail*uint64(disk.Bsize) < uint64(size)+spareBytes || disk.Files != 0 && disk.Ffree < spareInodes {
		return protocols.Errorf(protocols.Limit, "the disk is too full for the archive; free some of it, as with `usher seat rm --purge`")
	}
	return nil
}

// expect goes to the next entry, which must have that name.
func (e *entries) expect(name string) error {
	if err := e.advance(); err != nil {
		return err
	}
	if e.ahead == nil || e.ahead.Name != name {
		return damaged("%s is not in its place", name)
	}
	return nil
}

// small returns the content of the entry that is ahead.
func (e *entries) small(limit int64) ([]byte, error) {
	if e.ahead.Size > limit {
		return nil, damaged("%.200q has over %d MiB", e.ahead.Name, limit>>20)
	}
	return io.ReadAll(e)
}

// A section is the entries below one folder, as a tar stream of their own.
type section struct {
	*entries
	prefix string
	// open is the last folder, with a slash. Each entry lies in that, or in one above it.
	open string
}

func (s *section) Next() (*tar.Header, error) {
	if err := s.advance(); err != nil {
		return nil, err
	}
	if s.ahead == nil || !strings.HasPrefix(s.ahead.Name, s.prefix) {
		s.held = true
		return nil, io.EOF
	}
	h := *s.ahead
	h.Name = strings.TrimSuffix(strings.TrimPrefix(h.Name, s.prefix), "/")
	if dir, _ := path.Split(h.Name); !strings.HasPrefix(s.open, dir) {
		return nil, protocols.Errorf(protocols.BadRequest,
			"the archive has %.200q, which is not in a folder of its own, and could lead outside the seat through a link; no export writes that, so do not trust this archive", s.ahead.Name)
	}
	if h.Typeflag == tar.TypeDir {
		s.open = h.Name + "/"
	}
	return &h, nil
}
