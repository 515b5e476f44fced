package worldline

import (
	"database/sql"
	"encoding/json"
	"errors"
	"io/fs"
	"os"

	"usher/internal/sqlite"
)

var schema = sqlite.Schema{Name: "history", ID: 0x55736848 /* UshH */, Steps: []string{`
CREATE TABLE objects (hash BLOB PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE commits (id INTEGER PRIMARY KEY, body TEXT NOT NULL);
CREATE TABLE notes (name TEXT PRIMARY KEY, body BLOB NOT NULL);
`, `
ALTER TABLE objects ADD COLUMN snapshot INTEGER;
CREATE INDEX objects_by_snapshot ON objects (snapshot) WHERE snapshot IS NOT NULL;
CREATE TABLE snapshots (id INTEGER PRIMARY KEY, bytes INTEGER NOT NULL);
`}}

// A database is the file of one history, which is made at the first write. Any use begins a transaction,
// and end closes that.
type database struct {
	path       string
	db         *sql.DB
	tx         *sql.Tx
	statements map[string]*sql.Stmt
}

// exists opens the file if there is one.
func (d *database) exists() (bool, error) {
	if d.db != nil {
		return true, nil
	}
	if _, err := os.Lstat(d.path); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return true, d.open()
}

func (d *database) open() (err error) {
	if d.db, err = sqlite.Open(d.path, schema); err == nil {
		_, err = d.db.Exec("PRAGMA journal_size_limit=8388608") // or the WAL stays as large as the largest commit
	}
	return err
}

func (d *database) prepare(query string) (statement *sql.Stmt, err error) {
	if d.db == nil {
		if err := d.open(); err != nil {
			return nil, err
		}
	}
	if d.tx == nil {
		if d.tx, err = d.db.Begin(); err != nil {
			return nil, err
		}
		d.statements = map[string]*sql.Stmt{}
	}
	if statement = d.statements[query]; statement == nil {
		statement, err = d.tx.Prepare(query)
		d.statements[query] = statement
	}
	return statement, err
}

// exec returns the number of rows that it changed.
func (d *database) exec(query string, args ...any) (int64, error) {
	statement, err := d.prepare(query)
	if err != nil {
		return 0, err
	}
	result, err := statement.Exec(args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// row reads the one row that a query finds. If there is none, it leaves the values as they are.
func (d *database) row(query string, args []any, values ...any) error {
	statement, err := d.prepare(query)
	if err == nil {
		err = statement.QueryRow(args...).Scan(values...)
	}
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	}
	return err
}

// value returns the one value that a query finds, or nil.
func (d *database) value(query string, args ...any) (data []byte, err error) {
	err = d.row(query, args, &data)
	return data, err
}

// each calls f for each row of a query that finds bytes and a number.
func (d *database) each(query string, f func([]byte, uint64) error) error {
	statement, err := d.prepare(query)
	if err != nil {
		return err
	}
	rows, err := statement.Query()
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var data []byte
		var n uint64
		if err := rows.Scan(&data, &n); err != nil {
			return err
		}
		if err := f(data, n); err != nil {
			return err
		}
	}
	return rows.Err()
}

func (d *database) note(name string) ([]byte, error) {
	return d.value("SELECT body FROM notes WHERE name = ?", name)
}

func (d *database) setNote(name string, body []byte) error {
	_, err := d.exec("INSERT OR REPLACE INTO notes VALUES (?, ?)", name, body)
	return err
}

// commit returns a commit with the ID 0 if there is none of that id.
func (d *database) commit(id int64) (c record, err error) {
	data, err := d.value("SELECT body FROM commits WHERE id = ?", id)
	if data != nil {
		err = json.Unmarshal(data, &c)
	}
	return c, err
}

func (d *database) addCommit(c record) error {
	data, _ := json.Marshal(c) // all of it is plain data
	_, err := d.exec("INSERT INTO commits VALUES (?, ?)", c.ID, string(data))
	return err
}

// end stores the transaction, or after a failure takes it back.
func (d *database) end(failure error) error {
	tx := d.tx
	if d.tx, d.statements = nil, nil; tx == nil {
		return failure
	}
	if failure == nil {
		if failure = tx.Commit(); failure == nil {
			return nil
		}
	}
	_ = tx.Rollback()
	_, _ = d.db.Exec("PRAGMA wal_checkpoint(TRUNCATE)") // gives a full disk its space back
	return failure
}

func (d *database) close() error {
	if d.db == nil {
		return nil
	}
	return d.db.Close()
}
