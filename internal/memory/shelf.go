package memory

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"usher/internal/sqlite"
	"usher/protocols"
)

// shelf is a Shelf within one transaction. Its id is 0 if it has never had a note.
type shelf struct {
	Shelf
	tx *sql.Tx
	// last is the highest number that a note of it has had.
	id, last     int64
	notes, bytes int
}

func findShelf(tx *sql.Tx, s Shelf) (*shelf, error) {
	h := &shelf{Shelf: s, tx: tx}
	err := tx.QueryRow("SELECT id, last, notes, bytes FROM shelves WHERE owner = ? AND seat = ?", s.Owner, s.Seat).Scan(&h.id, &h.last, &h.notes, &h.bytes)
	if errors.Is(err, sql.ErrNoRows) {
		err = nil
	}
	return h, err
}

// change runs f on a shelf, which it makes if need be, and stores the counts that f leaves.
func (m *Memory) change(s Shelf, f func(*shelf) error) error {
	return sqlite.Transact(m.db, func(tx *sql.Tx) error {
		h, err := findShelf(tx, s)
		if err == nil && h.id == 0 {
			err = tx.QueryRow("INSERT INTO shelves (owner, seat) VALUES (?, ?) RETURNING id", s.Owner, s.Seat).Scan(&h.id)
		}
		if err == nil {
			err = f(h)
		}
		if err == nil {
			_, err = tx.Exec("UPDATE shelves SET last = ?, notes = ?, bytes = ? WHERE id = ?", h.last, h.notes, h.bytes, h.id)
		}
		return err
	})
}

// read runs f on one state of a shelf. It waits for no writer.
func (m *Memory) read(ctx context.Context, s Shelf, f func(*shelf) (protocols.Notes, error)) (found protocols.Notes, err error) {
	tx, err := m.readers.BeginTx(ctx, nil)
	if err != nil {
		return found, err
	}
	defer func() { _ = tx.Rollback() }() // it has written nothing
	h, err := findShelf(tx, s)
	if err != nil {
		return found, err
	}
	found, err = f(h)
	found.Total = h.notes
	return found, err
}

func (h *shelf) insert(notes []protocols.Note) error {
	for _, n := range notes {
		h.notes, h.bytes = h.notes+1, h.bytes+len(n.Text)
	}
	if h.notes > maxNotes || h.bytes > maxBytes {
		return protocols.Errorf(protocols.Limit, "a seat keeps up to %d notes and %d MiB, and this one is full; a person makes room with `usher memory rm %s ID`",
			maxNotes, maxBytes>>20, h.Seat)
	}
	keep, err := h.tx.Prepare("INSERT INTO notes (shelf, number, run, created, text) VALUES (?, ?, ?, ?, ?)")
	if err != nil {
		return err
	}
	index, err := h.tx.Prepare("INSERT INTO search (rowid, terms) VALUES (last_insert_rowid(), ?)")
	if err != nil {
		return err
	}
	for _, n := range notes {
		number, err := numberOf(n.ID)
		if err == nil {
			_, err = keep.Exec(h.id, number, n.Run, n.Created.UnixNano(), n.Text)
		}
		if err == nil {
			_, err = index.Exec(indexed(h.id, n.Text))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (h *shelf) delete(id string) error {
	number, err := numberOf(id)
	if err != nil {
		return err
	}
	var row, size int
	err = h.tx.QueryRow("DELETE FROM notes WHERE shelf = ? AND number = ? RETURNING id, octet_length(text)", h.id, number).Scan(&row, &size)
	if errors.Is(err, sql.ErrNoRows) {
		return protocols.Errorf(protocols.NotFound, "the seat %s has no note %s, so none was removed; `usher memory ls %[1]s` lists them", h.Seat, id)
	} else if err != nil {
		return err
	}
	h.notes, h.bytes = h.notes-1, h.bytes-size
	_, err = h.tx.Exec("DELETE FROM search WHERE rowid = ?", row)
	return err
}

const noteColumns = "number, run, created, text"

// where returns the shelf's notes that the rest of a query chooses, whose arguments start at ?2.
func (h *shelf) where(rest string, args ...any) ([]protocols.Note, error) {
	return h.query("SELECT "+noteColumns+" FROM notes WHERE shelf = ?1 "+rest, append([]any{h.id}, args...)...)
}

func (h *shelf) query(query string, args ...any) ([]protocols.Note, error) {
	rows, err := h.tx.Query(query, args...)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	notes := []protocols.Note{}
	for rows.Next() {
		var number, created int64
		n := protocols.Note{Seat: h.Seat}
		if err := rows.Scan(&number, &n.Run, &created, &n.Text); err != nil {
			return nil, err
		}
		n.ID, n.Created = idOf(number), time.Unix(0, created).UTC()
		notes = append(notes, n)
	}
	return notes, rows.Err()
}
