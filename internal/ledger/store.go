package ledger

import (
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"sync/atomic"

	"usher/internal/sqlite"
)

const maxReaders = 4

// A store is the database. Only the writer changes it.
type store struct {
	path     string
	last     atomic.Pointer[link] // the newest entry known to be on disk
	keep     atomic.Int64         // the cap on results, or 0
	writer   *sql.DB              // nil after a failed reopening
	files    files                // as the writer last left them
	readOnly bool                 // since the last opening: SQLite silently falls back to that, and stays so
	reserved bool                 // the reserve was seen to, and no write has failed since

	mu      sync.RWMutex // held by queries, and by the writer while it reopens
	readers *sql.DB
}

func openStore(path string) (*store, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	s := &store{path: path}
	if err := s.open(); err != nil {
		return nil, err
	}
	head, err := readHead(s.writer)
	if err != nil {
		_ = s.close()
		return nil, fmt.Errorf("opening the ledger %q: %w; move it away to begin a new one", path, err)
	}
	s.last.Store(&head)
	s.files = statFiles(path)
	return s, nil
}

func (s *store) open() error {
	writer, err := sqlite.Open(s.path, schema)
	if err != nil {
		return err
	}
	readers, err := sqlite.Reader(s.path)
	if err != nil {
		_ = writer.Close()
		return err
	}
	readers.SetMaxOpenConns(maxReaders)
	s.writer, s.readers, s.readOnly = writer, readers, statFiles(s.path).writable(s.path) != nil
	return nil
}

// close closes the writer last, so that it moves the WAL into the file.
func (s *store) close() error {
	if s.writer == nil {
		return nil
	}
	err := errors.Join(s.readers.Close(), s.writer.Close())
	s.writer = nil
	return err
}

// append commits the records as one.
func (s *store) append(records []*record) error {
	if len(records) == 0 {
		return nil
	}
	err := s.follow()
	if err == nil {
		err = s.commit(records)
	}
	if s.reserved = err == nil && (s.reserved || keepReserve(s.path)); err != nil {
		return IfFull(s.path, fmt.Errorf("the ledger %q cannot be written: %w", s.path, err), true)
	}
	return nil
}

func (s *store) commit(records []*record) error {
	defer s.files.touch(s.path)
	var head link
	err := sqlite.Transact(s.writer, func(tx *sql.Tx) (err error) {
		if head, err = headFrom(tx, *s.last.Load()); err != nil {
			return err
		}
		if head, err = insert(tx, records, head); err != nil {
			return err
		}
		expired, err := expire(tx, records, s.keep.Load())
		if len(expired) > 0 && err == nil {
			head, err = insert(tx, expired, head)
		}
		if err != nil {
			return err
		}
		_, err = tx.Exec("UPDATE head SET seq = ?, hash = ?", head.seq, head.hash)
		return err
	})
	if err == nil {
		s.last.Store(&head)
	}
	return err
}

// insert chains the records onto head, and returns the new head. The transaction closes the statements.
func insert(tx *sql.Tx, records []*record, head link) (link, error) {
	header, err := tx.Prepare("INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)")
	if err != nil {
		return head, err
	}
	body, err := tx.Prepare("INSERT INTO bodies VALUES (?, ?, ?)")
	if err != nil {
		return head, err
	}
	for _, r := range records {
		head = link{head.seq + 1, r.hashAfter(head)}
		r.Seq = head.seq
		if _, err := header.Exec(head.seq, r.Time.UnixNano(), r.Seat, r.Run, r.Call, r.Actor, r.Kind, r.bodyHash, head.hash); err != nil {
			return head, err
		}
		if _, err := body.Exec(head.seq, r.salt, string(r.Body)); err != nil {
			return head, err
		}
	}
	return head, nil
}

// readHead returns the end of the chain. It is kept apart from the entries, so that removing the newest of
// them leaves a gap which later ones do not close.
func readHead(q sqlite.Querier) (link, error) {
	var head link
	if err := q.QueryRow("SELECT seq, hash FROM head").Scan(&head.seq, &head.hash); err != nil {
		return head, fmt.Errorf("reading its head: %w", err)
	}
	return head, nil
}

// headFrom is readHead for a chain that must pass through known.
func headFrom(q sqlite.Querier, known link) (link, error) {
	head, err := readHead(q)
	if err != nil || head == known || known.seq == 0 {
		return head, err
	}
	var found bool
	err = q.QueryRow("SELECT EXISTS (SELECT 1 FROM entries WHERE seq = ? AND hash = ?)", known.seq, known.hash).Scan(&found)
	if err == nil && (!found || head.seq <= known.seq) {
		err = fmt.Errorf("it no longer leads up to entry %d", known.seq)
	}
	return head, err
}
