// Package memory keeps the notes that outlive a run, and searches them.
//
// Notes lie on a shelf, which is an owner and a seat's name. One FTS5 index serves all
// shelves, but each term in it starts with its shelf's number: so a search cannot meet
// another shelf's notes, nor be slowed by them.
package memory

import (
	"context"
	"database/sql"
	"errors"
	"strconv"
	"strings"
	"time"

	"usher/internal/sqlite"
	"usher/protocols"
)

const (
	maxText = 4 << 10
	// maxNotes and maxBytes bound a shelf.
	maxNotes = 200_000
	maxBytes = 64 << 20
)

// The index holds what indexed makes of a text, so a change to that needs a step here.
var schema = sqlite.Schema{Name: "memory", ID: 0x5573684d /* UshM */, Steps: []string{`
CREATE TABLE shelves (
	id    INTEGER PRIMARY KEY AUTOINCREMENT,
	owner INTEGER NOT NULL,
	seat  TEXT NOT NULL,
	last  INTEGER NOT NULL DEFAULT 0,
	notes INTEGER NOT NULL DEFAULT 0,
	bytes INTEGER NOT NULL DEFAULT 0,
	UNIQUE (owner, seat)
) STRICT;
CREATE TABLE notes (
	id      INTEGER PRIMARY KEY AUTOINCREMENT,
	shelf   INTEGER NOT NULL,
	number  INTEGER NOT NULL,
	run     TEXT NOT NULL,
	created INTEGER NOT NULL,
	text    TEXT NOT NULL,
	UNIQUE (shelf, number)
) STRICT;
CREATE VIRTUAL TABLE search USING fts5 (terms, content='', contentless_delete=1, tokenize='porter ascii');
`}}

// Memory is an open store of notes. Its methods are safe from any goroutine.
type Memory struct {
	db, readers *sql.DB
}

// Shelf names the notes of one owner's seats of one name.
type Shelf struct {
	Owner int
	Seat  string
}

// Open opens the store at path, and makes it if there is none.
func Open(path string) (*Memory, error) {
	db, err := sqlite.Open(path, schema)
	if err != nil {
		return nil, err
	}
	readers, err := sqlite.Reader(path)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &Memory{db: db, readers: readers}, nil
}

// Close closes the store.
func (m *Memory) Close() error { return errors.Join(m.readers.Close(), m.db.Close()) }

// Clean returns a text as a note holds it, or says why it cannot be one.
func Clean(text string) (string, error) {
	text = strings.TrimSpace(strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n"))
	if text == "" {
		return "", protocols.Errorf(protocols.BadRequest, "a note needs a text: what a later run should know")
	}
	if len(text) > maxText {
		return "", protocols.Errorf(protocols.Limit, "the note has %d bytes and may have %d; split it, or keep it in a file and note where", len(text), maxText)
	}
	return text, nil
}

// Add keeps a note for each text, or none. It calls record with them first, and keeps none if that fails.
func (m *Memory) Add(s Shelf, run string, texts []string, record func([]protocols.Note) error) ([]protocols.Note, error) {
	notes := make([]protocols.Note, len(texts))
	err := m.change(s, func(h *shelf) (err error) {
		for i, text := range texts {
			h.last++
			notes[i] = protocols.Note{ID: idOf(h.last), Seat: s.Seat, Run: run, Created: time.Now().UTC()}
			if notes[i].Text, err = Clean(text); err != nil {
				return err
			}
		}
		if err := h.insert(notes); err != nil {
			return err
		}
		return record(notes)
	})
	if err != nil {
		return nil, err
	}
	return notes, nil
}

// Remove deletes the notes with the ids, or none. It calls record first, and deletes none if that fails.
func (m *Memory) Remove(s Shelf, ids []string, record func() error) error {
	return m.change(s, func(h *shelf) error {
		gone := map[string]bool{}
		for _, id := range ids {
			if gone[id] {
				continue
			}
			if err := h.delete(id); err != nil {
				return err
			}
			gone[id] = true
		}
		return record()
	})
}

// Purge deletes a shelf with its notes.
func (m *Memory) Purge(s Shelf) error {
	return sqlite.Transact(m.db, func(tx *sql.Tx) error {
		h, err := findShelf(tx, s)
		if err != nil || h.id == 0 {
			return err
		}
		_, err = tx.Exec(`DELETE FROM search WHERE rowid IN (SELECT id FROM notes WHERE shelf = ?1);
			DELETE FROM notes WHERE shelf = ?1;
			DELETE FROM shelves WHERE id = ?1`, h.id)
		return err
	})
}

// Copy gives an empty shelf the notes of another, with their ids, runs and times.
func (m *Memory) Copy(from, to Shelf) error {
	return m.change(to, func(h *shelf) error {
		source, err := findShelf(h.tx, from)
		if err != nil {
			return err
		}
		notes, err := source.where("ORDER BY number")
		if err != nil {
			return err
		}
		h.last = source.last
		return h.insert(notes)
	})
}

// Latest returns the newest notes, oldest first.
func (m *Memory) Latest(ctx context.Context, s Shelf, limit int) (protocols.Notes, error) {
	return m.read(ctx, s, func(h *shelf) (found protocols.Notes, err error) {
		found.Notes, err = h.where("AND number IN (SELECT number FROM notes WHERE shelf = ?1 ORDER BY number DESC LIMIT ?2) ORDER BY number", limit)
		found.More = h.notes > limit
		return found, err
	})
}

// After returns the notes that follow the one with an id, oldest first. All of them follow n0.
func (m *Memory) After(ctx context.Context, s Shelf, id string, limit int) (protocols.Notes, error) {
	number, err := numberOf(id)
	if err != nil {
		return protocols.Notes{}, err
	}
	return m.read(ctx, s, func(h *shelf) (protocols.Notes, error) {
		notes, err := h.where("AND number > ?2 ORDER BY number LIMIT ?3", number, limit+1)
		return firstOf(notes, limit), err
	})
}

func firstOf(notes []protocols.Note, limit int) protocols.Notes {
	return protocols.Notes{Notes: notes[:min(len(notes), limit)], More: len(notes) > limit}
}

func idOf(number int64) string { return "n" + strconv.FormatInt(number, 10) }

func numberOf(id string) (int64, error) {
	number, err := strconv.ParseInt(strings.TrimPrefix(id, "n"), 10, 64)
	if err != nil || number < 0 || idOf(number) != id {
		return 0, protocols.Errorf(protocols.BadRequest, "a note's id is like n12, not %.40q; `usher memory ls` shows them", id)
	}
	return number, nil
}
