package seatfile

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"strings"

	"usher/internal/archive"
	"usher/internal/egress"
	"usher/internal/memory"
	"usher/internal/worldline"
	"usher/protocols"
)

const maxHeader = 1 << 20

// Reader is an archive whose header has been read.
type Reader struct {
	Header
	entries *entries
}

// Open reads the header of an archive that may unpack to limit bytes, on the disk that dir is on.
func Open(ctx context.Context, r io.Reader, dir string, limit int64) (*Reader, error) {
	entries, err := openEntries(ctx, r, dir, limit)
	if err != nil {
		return nil, err
	}
	if entries.ahead == nil || entries.ahead.Name != headerName {
		return nil, errNoArchive
	}
	data, err := entries.small(maxHeader)
	if err != nil {
		return nil, err
	}
	var stamp struct {
		Format  string
		Version int
	}
	if json.Unmarshal(data, &stamp) != nil || stamp.Format != format || stamp.Version < 1 {
		return nil, errNoArchive
	}
	if stamp.Version > version {
		return nil, protocols.Errorf(protocols.BadRequest, "the archive has format %d, and this Usher reads up to %d; upgrade Usher on the host that imports it", stamp.Version, version)
	}
	in := &Reader{entries: entries}
	if err := protocols.Decode(data, &in.Header); err != nil {
		return nil, damaged("in %s, %s", headerName, message(err))
	} else if len(in.Settings.Allow) > egress.MaxRules {
		return nil, damaged("it allows over %d hosts", egress.MaxRules)
	}
	in.leavePrivateHosts()
	return in, nil
}

func message(err error) string {
	if refusal, ok := errors.AsType[*protocols.Error](err); ok {
		return refusal.Message
	}
	return err.Error()
}

// Target is where a seat's files go. The folders are empty, and the history is new.
type Target struct {
	Home    string
	History worldline.Options
}

// Contents is what an archive held beside its header.
type Contents struct {
	archive.Summary
	Commits int
	Notes   memory.Dump
}

// Unpack reads the rest. After a failure the target is fit only to be deleted.
func (r *Reader) Unpack(ctx context.Context, to Target) (c Contents, err error) {
	if err := r.entries.expect(notesName); err != nil {
		return c, err
	}
	if c.Notes, err = memory.ReadDump(r.entries); err != nil {
		return c, err
	}
	for _, f := range [][2]string{{homeName, to.Home}, {workspaceName, to.History.Dir}} {
		sum, err := r.folder(f[0], f[1], to.History.UID)
		if err != nil {
			return c, err
		}
		c.Files, c.Bytes = c.Files+sum.Files, c.Bytes+sum.Bytes
	}
	history := worldline.New(to.History)
	c.Commits, err = history.Import(ctx, r.historyPart, r.entries.checkRoom)
	if closing := history.Close(); err == nil {
		err = closing
	}
	return c, err
}

func (r *Reader) folder(name, dir string, uid int) (archive.Summary, error) {
	if err := r.entries.expect(name + "/"); err != nil {
		return archive.Summary{}, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return archive.Summary{}, err
	}
	defer root.Close()
	var options archive.UnpackOptions
	if uid != 0 {
		options.Owner = &[2]int{uid, uid}
	}
	return archive.Extract(&section{entries: r.entries, prefix: name + "/"}, root, ".", options)
}

// historyPart gives io.EOF only once the whole archive has proved sound.
func (r *Reader) historyPart() (name string, data []byte, err error) {
	if err := r.entries.advance(); err != nil {
		return "", nil, err
	}
	h := r.entries.ahead
	if h == nil {
		return "", nil, io.EOF
	}
	if !strings.HasPrefix(h.Name, historyName+"/") {
		return "", nil, damaged("%.200q does not belong there", h.Name)
	}
	data, err = r.entries.small(worldline.MaxPart)
	return strings.TrimPrefix(h.Name, historyName+"/"), data, err
}
