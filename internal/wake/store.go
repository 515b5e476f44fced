package wake

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"usher/internal/sqlite"
	"usher/protocols"
)

// Record is a wake-up as it is stored.
type Record struct {
	protocols.Wake
	Owner  int    `json:"owner"`
	SeatID string `json:"seat_id"`
	// Mark is how things stood when an event's wake-up was set.
	Mark string `json:"mark,omitempty"`
	// Told is the latest inbox item about it.
	Told string `json:"told,omitempty"`
}

var schema = sqlite.Schema{Name: "list of wake-ups", ID: 0x55736857 /* UshW */, Steps: []string{`
CREATE TABLE wakes (id INTEGER PRIMARY KEY AUTOINCREMENT, record TEXT NOT NULL);
CREATE TABLE firings (seat_id TEXT NOT NULL, time INTEGER NOT NULL);
`}}

// day is how long a firing counts against its seat's limit.
const day = 24 * time.Hour

type store struct{ db *sql.DB }

func idOf(row int64) string { return "w" + strconv.FormatInt(row, 10) }

func (s store) load() (records []Record, err error) {
	rows, err := s.db.Query("SELECT id, record FROM wakes ORDER BY id")
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		var row int64
		var data []byte
		var r Record
		if err := rows.Scan(&row, &data); err != nil {
			return nil, err
		}
		if err := json.Unmarshal(data, &r); err != nil {
			return nil, fmt.Errorf("%s: %w", idOf(row), err)
		}
		r.ID = idOf(row)
		records = append(records, r)
	}
	return records, rows.Err()
}

func encode(r Record) string {
	data, _ := json.Marshal(r) // it is plain data
	return string(data)
}

// insert gives a wake-up its id, and stores it unless record fails.
func (s store) insert(r *Record, record func(protocols.Wake) error) error {
	return sqlite.Transact(s.db, func(tx *sql.Tx) error {
		var row int64
		if err := tx.QueryRow("INSERT INTO wakes (record) VALUES (?) RETURNING id", encode(*r)).Scan(&row); err != nil {
			return fmt.Errorf("storing the wake-up: %w", err)
		}
		r.ID = idOf(row)
		return record(r.Wake)
	})
}

func (s store) save(r Record) error {
	_, err := s.db.Exec("UPDATE wakes SET record = ? WHERE id = ?", encode(r), r.ID[1:])
	return err
}

func (s store) delete(id string) error {
	_, err := s.db.Exec("DELETE FROM wakes WHERE id = ?", id[1:])
	return err
}

// spend counts a firing against a seat's limit. If the seat is at that, it returns when
// it no longer will be.
func (s store) spend(seatID string, limit int, now time.Time) (full time.Time, err error) {
	err = sqlite.Transact(s.db, func(tx *sql.Tx) error {
		if _, err := tx.Exec("DELETE FROM firings WHERE time <= ?", now.Add(-day).UnixNano()); err != nil {
			return err
		}
		var oldest sql.NullInt64
		if err := tx.QueryRow("SELECT (SELECT time FROM firings WHERE seat_id = ? ORDER BY time DESC LIMIT 1 OFFSET ?)", seatID, limit-1).Scan(&oldest); err != nil {
			return err
		}
		if oldest.Valid {
			full = time.Unix(0, oldest.Int64).Add(day)
			return nil
		}
		_, err := tx.Exec("INSERT INTO firings VALUES (?, ?)", seatID, now.UnixNano())
		return err
	})
	return full, err
}
