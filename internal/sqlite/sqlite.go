// Package sqlite opens the daemon's databases: private files in WAL mode whose commits are on disk when
// they return, each with a format version.
package sqlite

import (
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	_ "modernc.org/sqlite" // the driver
)

// busyMS is how long a write waits for another process's lock.
const busyMS = 750

// Schema describes one kind of database.
type Schema struct {
	// Name is what messages call it.
	Name string
	// ID is SQLite's application_id, which tells the kinds apart.
	ID int32
	// Steps[n] is the SQL that makes format n+1 of format n. A released step never changes.
	Steps []string
}

// Open opens the database at path, making it or bringing it to the newest format as needed. It has one
// connection, and its transactions take the write lock at once.
func Open(path string, s Schema) (*sql.DB, error) {
	db, err := open(path, s)
	if err != nil {
		return nil, fmt.Errorf("opening the %s %q: %w", s.Name, path, err)
	}
	return db, nil
}

func open(path string, s Schema) (*sql.DB, error) {
	// SQLite would make the file readable by all; it gives the WAL the file's mode. An existing file is not
	// opened here, as closing it would drop the locks that this process holds on it.
	f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		err = f.Close()
	}
	if err != nil && !errors.Is(err, os.ErrExist) {
		return nil, err
	}
	db, err := connect(path, "mode=rw&_txlock=immediate&_pragma=synchronous(FULL)")
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	if err := s.upgrade(db); err != nil {
		_ = db.Close()
		return nil, err
	}
	return db, nil
}

// Reader returns a pool of read-only connections to an existing database. They never wait for a writer.
func Reader(path string) (*sql.DB, error) { return connect(path, "mode=ro") }

// Bare reads the database file alone. It takes no locks and leaves the WAL beside it untouched.
func Bare(path string) (*sql.DB, error) { return connect(path, "mode=ro&immutable=1") }

func connect(path, query string) (*sql.DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	uri := url.URL{Scheme: "file", Path: path, RawQuery: fmt.Sprintf("_pragma=busy_timeout(%d)&%s", busyMS, query)}
	return sql.Open("sqlite", uri.String())
}

// upgrade writes nothing to a file that is current, or that is not ours to change.
func (s Schema) upgrade(db *sql.DB) error {
	format, err := s.format(db)
	if err != nil {
		return err
	}
	if format < len(s.Steps) {
		if err := s.migrate(db); err != nil {
			return err
		}
	}
	var mode string
	if err := db.QueryRow("PRAGMA journal_mode=WAL").Scan(&mode); err != nil {
		return err
	}
	if mode != "wal" {
		return errors.New("its file system does not support SQLite's WAL mode; keep it on a local disk")
	}
	return nil
}

func (s Schema) migrate(db *sql.DB) error {
	return Transact(db, func(tx *sql.Tx) error {
		format, err := s.format(tx) // again, now that nobody else can
		if err != nil {
			return err
		}
		for _, step := range s.Steps[format:] {
			if _, err := tx.Exec(step); err != nil {
				return err
			}
		}
		_, err = tx.Exec(fmt.Sprintf("PRAGMA application_id=%d; PRAGMA user_version=%d", s.ID, len(s.Steps)))
		return err
	})
}

// Querier is a database or a transaction.
type Querier interface {
	QueryRow(query string, args ...any) *sql.Row
}

// format returns the file's format version, which is 0 for an empty file.
func (s Schema) format(q Querier) (int, error) {
	var id int32
	var format, objects int
	err := q.QueryRow(`SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
		FROM pragma_application_id, pragma_user_version`).Scan(&id, &format, &objects)
	switch {
	case err != nil:
		return 0, err
	case id == 0 && format == 0 && objects == 0:
		return 0, nil
	case id != s.ID || format < 1:
		return 0, errors.New("it is a database of another kind; move it away")
	case format > len(s.Steps):
		return 0, fmt.Errorf("it has format %d and this Usher knows up to %d; use the newer Usher that wrote it", format, len(s.Steps))
	}
	return format, nil
}

// Transact runs f in a transaction, and commits it unless f fails.
func Transact(db *sql.DB, f func(*sql.Tx) error) error {
	tx, err := db.Begin()
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // does nothing after a commit
	if err := f(tx); err != nil {
		return err
	}
	return tx.Commit()
}
