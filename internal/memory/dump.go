package memory

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"io"
	"time"

	"usher/protocols"
)

// A Dump is a shelf on its way to another store. As JSON lines, it is a head and then the notes by number.
type Dump struct {
	head  dumpHead
	notes []protocols.Note
}

type dumpHead struct {
	// Last is the highest number that a note has had.
	Last int64 `json:"last"`
}

// Len counts its notes.
func (d Dump) Len() int { return len(d.notes) }

// Dump returns all of a shelf.
func (m *Memory) Dump(ctx context.Context, s Shelf) (d Dump, err error) {
	_, err = m.read(ctx, s, func(h *shelf) (_ protocols.Notes, err error) {
		d.head.Last = h.last
		d.notes, err = h.where("ORDER BY number")
		return protocols.Notes{}, err
	})
	return d, err
}

// Restore gives an empty shelf the notes of a dump, with their ids, runs and times.
func (m *Memory) Restore(s Shelf, d Dump) error {
	return m.change(s, func(h *shelf) error {
		h.last = d.head.Last
		return h.insert(d.notes)
	})
}

// Encode returns the lines that ReadDump reads.
func (d Dump) Encode() []byte {
	var data bytes.Buffer
	lines := json.NewEncoder(&data) // all of it is plain data
	_ = lines.Encode(d.head)
	for _, note := range d.notes {
		_ = lines.Encode(note)
	}
	return data.Bytes()
}

// ReadDump reads untrusted lines, and takes only what a shelf could have held.
func ReadDump(r io.Reader) (d Dump, err error) {
	const maxNumber, maxRun = 1 << 48, 256
	lines := bufio.NewScanner(r)
	damaged := func() (Dump, error) {
		if err := lines.Err(); err != nil && err != bufio.ErrTooLong { //nolint:errorlint // the scanner does not wrap it
			return Dump{}, err
		}
		return Dump{}, protocols.Errorf(protocols.BadRequest, "the archive's notes are damaged after the first %d; export the seat again", len(d.notes))
	}
	if !lines.Scan() || json.Unmarshal(lines.Bytes(), &d.head) != nil || d.head.Last < 0 || d.head.Last > maxNumber {
		return damaged()
	}
	for last, size := int64(0), 0; lines.Scan(); {
		var n protocols.Note
		if json.Unmarshal(lines.Bytes(), &n) != nil {
			return damaged()
		}
		number, _ := numberOf(n.ID) // or 0
		n.Seat, size = "", size+len(n.Text)
		if _, err := Clean(n.Text); err != nil || len(n.Text) > maxText || number <= last || number > d.head.Last ||
			len(n.Run) > maxRun || !n.Created.Equal(time.Unix(0, n.Created.UnixNano())) {
			return damaged()
		}
		if len(d.notes) == maxNotes || size > maxBytes {
			return Dump{}, protocols.Errorf(protocols.Limit, "the archive has over %d notes or %d MiB of them, which is more than any seat keeps", maxNotes, maxBytes>>20)
		}
		d.notes, last = append(d.notes, n), number
	}
	if lines.Err() != nil {
		return damaged()
	}
	return d, nil
}
