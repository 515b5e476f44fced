// Package ledger keeps the record of what was done: an append-only hash chain in SQLite.
//
// The chain covers each entry's header and a salted hash of its body. Bodies lie in a table apart, so one
// can be purged while the chain still verifies. docs/formats.md has the format.
//
// Entries wait in one queue, and one goroutine commits all that wait together. Append waits for that
// commit and fails with it. Note does not wait, and its entry stays queued until a commit succeeds.
package ledger

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"usher/internal/bell"
)

const (
	// A note past these bounds waits for room. While the ledger is unwritable it is dropped and counted.
	maxNotes     = 4096
	maxNoteBytes = maxBody

	// linger is how long a note waits for others to share its commit, which then takes no
	// processor from the call that made it.
	linger = 20 * time.Millisecond

	retryEvery = time.Second
	// hungAfter bounds the wait for a disk that neither writes nor fails.
	hungAfter = 10 * time.Second
)

var errClosed = errors.New("the ledger is closed")

// Ledger is an open ledger. Its methods are safe from any goroutine.
type Ledger struct {
	store   *store
	wake    chan struct{}
	done    chan struct{}
	err     error     // for Close; set before done is closed
	changed bell.Bell // rung after each commit
	censor  atomic.Pointer[func(Entry) []byte]

	mu        sync.Mutex
	queue     []*job // in order; the writer works on the first `taken`
	taken     int
	notes     int // in queue
	noteBytes int
	lost      int  // notes dropped and not yet owned up to
	failing   bool // the last commit failed, or hangs
	called    bool // the writer will come for the notes that it has not taken
	closed    bool
}

// A job is an append (both fields), a note (no result) or a flush (no record).
type job struct {
	record *record
	result chan error
}

// Open opens the ledger at path, and makes it if there is none.
func Open(path string) (*Ledger, error) {
	s, err := openStore(path)
	if err != nil {
		return nil, err
	}
	l := &Ledger{store: s, wake: make(chan struct{}, 1), done: make(chan struct{})}
	go l.write()
	return l, nil
}

// Close stores what is queued and closes the ledger.
func (l *Ledger) Close() error {
	l.mu.Lock()
	l.closed = true
	l.mu.Unlock()
	l.nudge()
	<-l.done
	return l.err
}

// Append adds an entry, which is on disk when Append returns nil. While the ledger is unwritable it fails
// within two seconds, and the entry is not stored.
func (l *Ledger) Append(ctx context.Context, e Entry) error {
	_, err := l.AppendSeq(ctx, e)
	return err
}

// AppendSeq is Append, and returns the entry's Seq.
func (l *Ledger) AppendSeq(ctx context.Context, e Entry) (int64, error) {
	r, err := newRecord(l.censored(e))
	if err == nil {
		err = l.await(ctx, &r)
	}
	if err != nil {
		return 0, err
	}
	return r.Seq, nil
}

// Note adds an entry without waiting for the disk, unless notes come faster than that takes them.
// It keeps its place among those of Append.
func (l *Ledger) Note(e Entry) {
	r, err := newRecord(l.censored(e))
	l.mu.Lock()
	defer l.mu.Unlock()
	full := func() bool { return l.notes >= maxNotes || l.noteBytes+len(r.Body) > maxNoteBytes }
	for full() && !l.failing && !l.closed {
		l.mu.Unlock()
		_ = l.await(context.Background(), nil) // failing tells
		l.mu.Lock()
	}
	if err != nil || full() {
		l.lost++
	} else if !l.closed {
		l.queue = append(l.queue, &job{record: &r})
		l.notes++
		l.noteBytes += len(r.Body)
	}
	if !l.called {
		l.called = true
		time.AfterFunc(linger, l.nudge)
	}
}

// Flush returns once the notes that are queued are on disk, or with the reason why they cannot be.
func (l *Ledger) Flush(ctx context.Context) error { return l.await(ctx, nil) }

// Censor has every later entry stored with the body that f returns for it.
func (l *Ledger) Censor(f func(Entry) []byte) { l.censor.Store(&f) }

func (l *Ledger) censored(e Entry) Entry {
	if f := l.censor.Load(); f != nil {
		e.Body = (*f)(e)
	}
	return e
}

// Changed returns a channel that is closed once more entries are on disk.
func (l *Ledger) Changed() <-chan struct{} { return l.changed.Next() }

// await queues a record, or none, and waits for the commit that takes it.
func (l *Ledger) await(ctx context.Context, r *record) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	j := &job{record: r, result: make(chan error, 1)}
	l.mu.Lock()
	if l.closed {
		l.mu.Unlock()
		return errClosed
	}
	l.queue = append(l.queue, j)
	l.mu.Unlock()
	l.nudge()

	hung := time.After(hungAfter)
	for cancelled := ctx.Done(); ; cancelled = nil {
		select {
		case err := <-j.result:
			return err
		case <-cancelled:
			if l.withdraw(j) { // else it is being written, and the caller must learn how that went
				return ctx.Err()
			}
		case <-hung:
			l.withdraw(j)
			l.mu.Lock()
			l.failing = true
			l.mu.Unlock()
			return fmt.Errorf("the disk under the ledger %q has not answered for %v", l.store.path, hungAfter)
		}
	}
}

// withdraw takes a job out of the queue, unless the writer has it.
func (l *Ledger) withdraw(j *job) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	i := slices.Index(l.queue, j)
	if i < l.taken {
		return false
	}
	l.queue = slices.Delete(l.queue, i, i+1)
	return true
}

func (l *Ledger) nudge() {
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

// write is the writer. It has a timer only while notes wait for an unwritable ledger.
func (l *Ledger) write() {
	defer close(l.done)
	var retry <-chan time.Time
	for {
		select {
		case <-l.wake:
		case <-retry:
		}
		records, lost, last := l.take()
		err := l.store.append(records)
		if err == nil && len(records) > 0 {
			l.changed.Ring()
		}
		retry = nil
		if l.finish(lost, err) {
			retry = time.After(retryEvery)
		} else {
			err = nil // all whom it concerns have been told
		}
		if last {
			l.err = errors.Join(err, l.store.close())
			return
		}
	}
}

// take hands the writer all that is queued, with an entry that counts the lost notes, and says whether
// that is the last there will be.
func (l *Ledger) take() (records []*record, lost int, last bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.taken, l.called = len(l.queue), false
	for _, j := range l.queue {
		if j.result == nil { // the writer numbers a copy, as Call reads notes meanwhile
			records = append(records, new(*j.record))
		} else if j.record != nil {
			records = append(records, j.record)
		}
	}
	if l.lost > 0 {
		r, _ := newRecord(Entry{Actor: "usher", Kind: KindLost, Body: fmt.Appendf(nil, `{"entries":%d}`, l.lost)})
		records = append(records, &r)
	}
	return records, l.lost, l.closed
}

// finish settles the jobs that were taken, and reports whether notes are left for another try.
func (l *Ledger) finish(lost int, err error) (again bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	var kept []*job
	for _, j := range l.queue[:l.taken] {
		switch {
		case j.result != nil:
			j.result <- err
		case err != nil:
			kept = append(kept, j)
		default:
			l.notes--
			l.noteBytes -= len(j.record.Body)
		}
	}
	l.queue, l.taken = append(kept, l.queue[l.taken:]...), 0
	if l.failing = err != nil; err == nil {
		l.lost -= lost
	}
	return err != nil && len(kept)+lost > 0
}
