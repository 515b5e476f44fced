// Package inbox keeps the requests that agents make of people, and what was decided.
//
// An item belongs to the owner of its seat, and does not exist for anybody else. It is pending until it is
// decided, which happens once. Items outlive the daemon, and an id is never used again.
package inbox

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"usher/internal/bell"
	"usher/internal/sqlite"
	"usher/protocols"
)

const (
	maxText    = 16 << 10 // of a request, and of an answer
	maxPending = 20       // for one seat
	maxList    = 1000
)

// Inbox is an open inbox. Its methods are safe from any goroutine.
type Inbox struct {
	db *sql.DB
	// Added, if set before the first Add, hears of each new item. It must not block.
	Added func(Item)

	// deciding is held from reading a pending item until its decision is stored. A transaction would
	// keep readers out for as long as the ledger takes.
	deciding sync.Mutex

	changed bell.Bell // rung at each new item, decision and result, and at Close
}

// Open opens the inbox at path, and makes it if there is none.
func Open(path string) (*Inbox, error) {
	db, err := sqlite.Open(path, schema)
	if err != nil {
		return nil, err
	}
	// Nobody knows how far the last daemon came with these.
	if _, err := db.Exec("UPDATE items SET result = 'uncertain', result_text = 'The daemon ended meanwhile, so it may or may not have happened.' WHERE result = 'running'"); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &Inbox{db: db}, nil
}

// Close closes the inbox, and ends every Wait.
func (b *Inbox) Close() error {
	defer b.changed.Ring()
	return b.db.Close()
}

// Request is what a seat asks for.
type Request struct {
	// Owner is the UID of the seat's owner.
	Owner int
	// Seat is the name of the seat with that id.
	SeatID, Seat   string
	Run, For, Text string
	Hosts          protocols.Hosts
	Details        protocols.Details
}

// Add stores a request as a pending item, or as approved and running if a policy has decided.
func (b *Inbox) Add(r Request) (Item, error) {
	if strings.TrimSpace(r.Text) == "" {
		return Item{}, protocols.Errorf(protocols.BadRequest, "a request needs a text that tells a person what is wanted")
	}
	if len(r.Text) > maxText {
		return Item{}, protocols.Errorf(protocols.Limit, "the text has %d bytes and may have %d; shorten it", len(r.Text), maxText)
	}
	details, _ := json.Marshal(r.Details) // it is plain data
	status, result := protocols.StatusPending, protocols.ResultState("")
	if r.Details.Candidate.Policy {
		status, result = protocols.StatusApproved, protocols.ResultRunning
	}
	var item Item
	err := sqlite.Transact(b.db, func(tx *sql.Tx) error {
		var pending int
		err := tx.QueryRow("SELECT count(*) FROM items WHERE seat_id = ? AND status = 'pending'", r.SeatID).Scan(&pending)
		if err != nil {
			return err
		}
		if pending >= maxPending {
			return protocols.Errorf(protocols.Limit, "this seat already has %d requests that nobody has decided; wait for one of them by its id", pending)
		}
		item, err = scanItem(tx.QueryRow(`INSERT INTO items (owner, seat_id, seat, run, kind, text, created, hosts, details, status, result)
			VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING `+columns,
			r.Owner, r.SeatID, r.Seat, r.Run, r.For, r.Text, time.Now().UnixNano(), string(r.Hosts), string(details), string(status), string(result)).Scan)
		if err != nil {
			return err
		}
		return prune(tx, item)
	})
	if err != nil {
		return Item{}, err
	}
	b.changed.Ring()
	if b.Added != nil {
		b.Added(item)
	}
	return item, nil
}

// Filter chooses among an owner's items.
type Filter struct {
	Owner int
	// SeatID is "" for all of the owner's seats.
	SeatID string
	// Pending leaves out what has been decided, but for approvals that are being carried out, and messages
	// that are neither sent nor dropped.
	Pending bool
}

// List returns items, oldest first. Of more than 1,000 it keeps the pending ones, and then the newest.
func (b *Inbox) List(f Filter) ([]Item, error) {
	rows, err := b.db.Query(`SELECT `+columns+` FROM items WHERE id IN (SELECT id FROM items
		WHERE owner = ?1 AND (?2 = '' OR seat_id = ?2) AND (NOT ?3 OR `+waits+`)
		ORDER BY `+waits+` DESC, id DESC LIMIT ?4) ORDER BY id`, f.Owner, f.SeatID, f.Pending, maxList)
	if err != nil {
		return nil, fmt.Errorf("reading the inbox: %w", err)
	}
	defer func() { _ = rows.Close() }()
	items := []Item{}
	for rows.Next() {
		item, err := scanItem(rows.Scan)
		if err != nil {
			return nil, fmt.Errorf("reading the inbox: %w", err)
		}
		items = append(items, item)
	}
	return items, rows.Err()
}

// Get returns one of the owner's items.
func (b *Inbox) Get(owner int, id string) (Item, error) {
	item, err := scanItem(b.db.QueryRow("SELECT "+columns+" FROM items WHERE id = ? AND owner = ?", parseID(id), owner).Scan)
	if errors.Is(err, sql.ErrNoRows) {
		return Item{}, protocols.Errorf(protocols.NotFound, "there is no request %.40q; an id looks like q7, and `usher inbox ls` lists them", id)
	} else if err != nil {
		return Item{}, fmt.Errorf("reading the inbox: %w", err)
	}
	return item, nil
}

// Wait returns the item once it is settled, or as it stands when ctx ends, which is no error.
func (b *Inbox) Wait(ctx context.Context, owner int, id string) (Item, error) {
	for {
		changed := b.Changed()
		item, err := b.Get(owner, id)
		if err != nil || item.Settled() || ctx.Err() != nil {
			return item, err
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// Changed returns a channel that is closed at the next new item, decision or result.
func (b *Inbox) Changed() <-chan struct{} { return b.changed.Next() }
