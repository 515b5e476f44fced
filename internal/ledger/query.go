package ledger

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"
)

// One answer holds at most this much.
const (
	maxEntries     = 100_000
	maxAnswerBytes = 64 << 20
)

// Filter chooses entries. Its zero value chooses all.
type Filter struct {
	// Seat is a seat's id.
	Seat, Run, Kind string
	// Owner, such as "uid:1000", keeps the entries of that user: what they did, and what Usher
	// itself recorded of their seats. Unowned adds those that are no user's.
	Owner   string
	Unowned bool
	// Among, unless it is nil, keeps only the entries of some seats.
	Among *Seats
	// Without is a kind to leave out.
	Without string
	// After leaves out the entries up to this Seq.
	After int64
	// Last keeps only so many of the newest.
	Last int
	// First, without Last, keeps only so many of the oldest.
	First int
	// Since and Until leave out the entries before the one, and from the other on.
	Since, Until time.Time
}

// Seats are those with the IDs, and those that Maker made with a name that matches one of the
// patterns in Names, which stays known when they are purged.
type Seats struct {
	IDs, Names []string
	Maker      string
}

const isAmong = `(+seat IN (SELECT value FROM json_each(?)) OR seat != '' AND (SELECT iif(first.actor = ?, EXISTS (
	SELECT 1 FROM bodies, json_each(?) AS name WHERE bodies.seq = first.seq AND json_extract(CAST(body AS TEXT), '$.seat') GLOB name.value), 0)
	FROM entries AS first WHERE first.seat = entries.seat ORDER BY first.seq LIMIT 1))`

// ownerOf is the user of an entry, or NULL. A seat's owner is the first user who did anything to it,
// which stays known when the seat is purged.
const ownerOf = `iif(actor GLOB 'uid:*', actor, (SELECT first.actor FROM entries AS first
	WHERE first.seat = entries.seat AND entries.seat != '' AND first.actor GLOB 'uid:*' ORDER BY first.seq LIMIT 1))`

// where leads SQLite, which has no statistics, to the narrowest index: a plus keeps it from a column's.
func (f Filter) where() (where string, args []any) {
	where, args = "kind != ?", []any{f.Without}
	and := func(condition string, values ...any) { where, args = where+" AND "+condition, append(args, values...) }
	wide := ""
	if f.Run != "" {
		and("run = ?", f.Run)
		wide = "+"
	}
	if f.Seat != "" {
		and(wide+"seat = ?", f.Seat)
	}
	if f.Kind == KindRun && f.Run == "" {
		and("kind = 'run'") // as its indexes spell it
	} else if f.Kind != "" {
		and("+kind = ?", f.Kind)
	}
	if f.Owner != "" {
		and("ifnull("+ownerOf+" = ?, ?)", f.Owner, f.Unowned)
	}
	if f.Among != nil {
		ids, _ := json.Marshal(f.Among.IDs) // both are plain data
		names, _ := json.Marshal(f.Among.Names)
		and(isAmong, string(ids), f.Among.Maker, string(names))
	}
	// A clock can be set back, so times only narrow down the numbers. A later page has its number already.
	narrow := f.Seat == "" && f.Run == "" && f.After == 0
	if narrow && !f.Since.IsZero() {
		and("seq >= (SELECT min(+seq) FROM entries WHERE time >= ?)", nanos(f.Since))
	} else {
		and("seq > ?", f.After)
	}
	if narrow && !f.Until.IsZero() {
		and("seq <= (SELECT max(+seq) FROM entries WHERE time < ?)", nanos(f.Until))
	}
	if !f.Since.IsZero() {
		and("+time >= ?", nanos(f.Since))
	}
	if !f.Until.IsZero() {
		and("+time < ?", nanos(f.Until))
	}
	return where, args
}

// nanos is UnixNano, but does not wrap around for a time that is centuries away.
func nanos(t time.Time) int64 { return int64(t.Sub(time.Unix(0, 0))) }

// Tail returns the entries that pass the filter, oldest first. An answer is cut at 100,000 entries or
// 64 MiB: at its old end if Last is set, else at its new end, from which After goes on.
func (l *Ledger) Tail(ctx context.Context, f Filter) ([]Entry, error) {
	_ = l.await(ctx, nil) // an unwritable ledger can still be read
	return l.Stored(ctx, f)
}

// Stored is Tail without the entries that are still on their way to the disk.
func (l *Ledger) Stored(ctx context.Context, f Filter) ([]Entry, error) {
	where, args := f.where()
	if f.Last <= 0 {
		records, err := l.store.query(ctx, where+" ORDER BY seq LIMIT ?", append(args, cmp.Or(f.First, maxEntries))...)
		return entries(records), err
	}
	records, err := l.store.query(ctx, where+" ORDER BY seq DESC LIMIT ?", append(args, f.Last)...)
	slices.Reverse(records)
	return entries(records), err
}

// Head returns the Seq of the newest entry on disk.
func (l *Ledger) Head() int64 { return l.store.last.Load().seq }

// Next returns up to n of the entries on disk that follow the one with that Seq.
func (l *Ledger) Next(ctx context.Context, after int64, n int) ([]Entry, error) {
	records, err := l.store.query(ctx, "seq > ? ORDER BY seq LIMIT ?", after, n)
	return entries(records), err
}

// Count counts the entries on disk that pass the filter, whatever its Last.
func (l *Ledger) Count(ctx context.Context, f Filter) (n int, err error) {
	where, args := f.where()
	l.store.mu.RLock()
	defer l.store.mu.RUnlock()
	if err := l.store.readers.QueryRowContext(ctx, "SELECT count(*) FROM entries WHERE "+where, args...).Scan(&n); err != nil {
		return 0, fmt.Errorf("reading the ledger %q: %w", l.store.path, err)
	}
	return n, nil
}

const ofCall = "call = ? AND seat = ? ORDER BY seq"

// Call returns the entries of one call, oldest first. It does not wait for the disk: an entry that is still
// on its way there has no Seq and no Hash.
func (l *Ledger) Call(ctx context.Context, seat, call string) ([]Entry, error) {
	// The queue is read first, so that an entry which is committed meanwhile is seen twice and not never.
	var noted []record
	l.mu.Lock()
	for _, j := range l.queue {
		if j.result == nil && j.record.Seat == seat && j.record.Call == call {
			noted = append(noted, *j.record)
		}
	}
	l.mu.Unlock()

	records, err := l.store.query(ctx, ofCall, call, seat)
	if err != nil {
		return nil, err
	}
	for _, n := range noted {
		if !slices.ContainsFunc(records, func(r record) bool { return r.bodyHash == n.bodyHash }) {
			n.Body = slices.Clone(n.Body)
			records = append(records, n)
		}
	}
	return entries(records), nil
}

func entries(records []record) []Entry {
	list := make([]Entry, len(records))
	for i, r := range records {
		list[i] = r.Entry
		if r.Body != nil && !json.Valid(r.Body) { // somebody changed it, and will want to see how
			list[i].Body, _ = json.Marshal(string(r.Body))
		}
	}
	return list
}

const selectRecords = `SELECT seq, time, seat, run, call, actor, kind, body_hash, hash, ifnull(salt, ''), body IS NOT NULL, body
	FROM entries LEFT JOIN bodies USING (seq) `

// scanRecord reads a row of selectRecords. Seq is set even if a later column cannot be read.
func scanRecord(scan func(...any) error) (record, error) {
	var r record
	var nanos int64
	var hasBody bool
	err := scan(&r.Seq, &nanos, &r.Seat, &r.Run, &r.Call, &r.Actor, &r.Kind, &r.bodyHash, &r.Hash, &r.salt, &hasBody, (*[]byte)(&r.Body))
	r.Time = time.Unix(0, nanos).UTC()
	if hasBody && r.Body == nil { // emptied is not purged
		r.Body = json.RawMessage{}
	}
	return r, err
}

func (s *store) query(ctx context.Context, where string, args ...any) (records []record, err error) {
	defer func() {
		if err != nil {
			records, err = nil, fmt.Errorf("reading the ledger %q: %w", s.path, err)
		}
	}()
	s.mu.RLock()
	defer s.mu.RUnlock()
	rows, err := s.readers.QueryContext(ctx, selectRecords+"WHERE "+where, args...)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	for size := 0; len(records) < maxEntries && rows.Next(); {
		r, err := scanRecord(rows.Scan)
		if err != nil {
			return nil, err
		}
		if size += len(r.Body); size > maxAnswerBytes && len(records) > 0 {
			break
		}
		records = append(records, r)
	}
	return records, rows.Err()
}
