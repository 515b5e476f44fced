// Package wake keeps wake-ups, and fires each when its time or its event has come.
//
// A wake-up has one goroutine, which sleeps on the kernel's clock or on its seat.
// It is waiting, then due, then firing, and each step is on disk first, so the next
// daemon goes on from there. A seat has one firing at a time, and none while a run is
// at work in it or a person holds it.
//
// An agent says only when, and leaves itself a note. The model and the budgets of
// its firings are those of its run, which a person chose.
package wake

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"usher/internal/bell"
	"usher/internal/sqlite"
	"usher/protocols"
)

// MaxWakes is for one seat's agents together, and again for its owner.
const MaxWakes = 20

// Seat is what a wake-up needs of its seat.
type Seat interface {
	Name() string
	Zone() *time.Location
	// Mark checks an event's trigger, and returns how things stand.
	Mark(context.Context, Trigger) (mark string, err error)
	// Await returns once the event has happened since the mark, and says what it was.
	Await(ctx context.Context, t Trigger, mark string) (cause string, err error)
	// Held reports whether a person holds the seat or has paused it. The channel is
	// closed when that may have changed.
	Held() (bool, <-chan struct{})
	// Tell puts a question in the owner's inbox.
	Tell(text string) (item string, err error)
	// Retract takes it out again, unless it is decided.
	Retract(item string) error
	// Decision returns an item's status once it is decided, or as it stands when ctx ends.
	Decision(ctx context.Context, item string) (protocols.Status, error)
}

// Host is what wake-ups need of the daemon.
type Host struct {
	// Seat returns nil if there is no seat with that id.
	Seat func(id string) Seat
	// Fire returns when the firing's process has ended.
	Fire func(context.Context, Record) error
	// Check says why a wake-up could not fire as things stand.
	Check func(context.Context, Record) (warnings []string)
	// Note records what has become of a wake-up.
	Note func(event string, r Record)
	// PerDay returns how many firings a seat may have in 24 hours.
	PerDay func() (int, error)
	// Sleep is Alarm, but for a test's clock.
	Sleep func(context.Context, time.Time) error
	Log   *slog.Logger
}

// Scheduler has the wake-ups of one state folder. It is safe for concurrent use.
// To a seat, a nil one has no wake-ups and takes none.
type Scheduler struct {
	store   store
	host    Host
	life    context.Context
	end     context.CancelFunc
	keepers sync.WaitGroup
	freed   bell.Bell // rung when a seat's run or firing ends

	mu     sync.Mutex
	wakes  []*entry // oldest first
	runs   map[string]Run
	firing map[string]bool // by seat
}

// entry is a wake-up that is being kept. The scheduler's mu guards its record.
type entry struct {
	record Record
	seat   Seat
	remove context.CancelFunc
}

// Open opens the list at path, and makes it if there is none. Nothing else may be
// called before Start, but Close.
func Open(path string) (*Scheduler, error) {
	db, err := sqlite.Open(path, schema)
	if err != nil {
		return nil, err
	}
	return &Scheduler{store: store{db}, end: func() {}, runs: map[string]Run{}, firing: map[string]bool{}}, nil
}

// Start keeps the stored wake-ups until ctx ends.
func (s *Scheduler) Start(ctx context.Context, host Host) error {
	records, err := s.store.load()
	if err != nil {
		return fmt.Errorf("cannot load the wake-ups: %w", err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.host = host
	s.life, s.end = context.WithCancel(ctx)
	for _, r := range records {
		if seat := host.Seat(r.SeatID); seat != nil {
			s.adopt(r, seat)
		} else if err := s.store.delete(r.ID); err != nil {
			return fmt.Errorf("cannot drop a removed seat's wake-up: %w", err)
		}
	}
	return nil
}

// Stop ends the firings that are under way, and returns when they have ended.
func (s *Scheduler) Stop() {
	s.mu.Lock()
	s.end()
	s.mu.Unlock()
	s.keepers.Wait()
}

// Close stops the scheduler, and closes its list.
func (s *Scheduler) Close() error {
	s.Stop()
	return s.store.db.Close()
}

// adopt needs s.mu. After Stop it leaves the wake-up to the next daemon.
func (s *Scheduler) adopt(r Record, seat Seat) {
	ctx, remove := context.WithCancel(s.life)
	e := &entry{record: r, seat: seat, remove: remove}
	if s.wakes = append(s.wakes, e); ctx.Err() == nil {
		s.keepers.Go(func() { s.keep(ctx, e) })
	}
}

// Add sets a person's wake-up, each firing of which is a new run. First record gets it;
// if that fails, it is not set.
func (s *Scheduler) Add(ctx context.Context, owner int, seatID string, r protocols.WakeRequest, record func(protocols.Wake) error) (protocols.Wake, error) {
	settings := r.Settings
	switch {
	case strings.TrimSpace(r.Task) == "" || r.Model == "":
		return protocols.Wake{}, protocols.Errorf(protocols.BadRequest, `a wake-up needs "task", which says what to do, and "model"`)
	case min(settings.MaxTurns, settings.MaxCalls, settings.MaxTokens) < 0 || min(settings.MaxTimeS, settings.MaxCost) < 0:
		return protocols.Wake{}, protocols.Errorf(protocols.BadRequest, "a budget cannot be negative")
	}
	wake := protocols.Wake{When: r.When, Task: r.Task, Model: r.Model, Server: r.Server, Settings: settings}
	return s.set(ctx, Record{Wake: wake, Owner: owner, SeatID: seatID}, record)
}

func (s *Scheduler) set(ctx context.Context, r Record, record func(protocols.Wake) error) (protocols.Wake, error) {
	seat := s.host.Seat(r.SeatID)
	if seat == nil {
		return protocols.Wake{}, errNoSeat
	}
	now := time.Now().In(seat.Zone())
	t, err := Parse(r.When, now)
	if err == nil && t.isTimed() {
		r.Next, err = t.next(now)
	} else if err == nil {
		r.Mark, err = seat.Mark(ctx, t)
	}
	if err != nil {
		return protocols.Wake{}, err
	}
	r.Seat, r.When, r.Repeats, r.State, r.Created = seat.Name(), t.String(), t.Kind == Cron, protocols.WakeWaiting, now.UTC()
	if r, err = s.insert(r, seat, record); err != nil {
		return protocols.Wake{}, err
	}
	r.Warnings = s.host.Check(ctx, r)
	return r.Wake, nil
}

var errNoSeat = protocols.Errorf(protocols.NoSeat, "the seat has been removed")

func (s *Scheduler) insert(r Record, seat Seat, record func(protocols.Wake) error) (Record, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.host.Seat(r.SeatID) == nil { // Withdraw may have come and gone
		return r, errNoSeat
	}
	count := 0
	for _, e := range s.wakes {
		old := &e.record
		if old.SeatID != r.SeatID || (old.Run == "") != (r.Run == "") {
			continue
		}
		// A woken agent that sets its schedule again must not double it.
		if r.Run != "" && old.Resumes == r.Resumes && old.When == r.When && (old.Repeats || old.State == protocols.WakeWaiting) {
			old.Note = r.Note
			return *old, s.store.save(*old)
		}
		count++
	}
	if count >= MaxWakes {
		return r, protocols.Errorf(protocols.Limit, "this seat has %d such wake-ups already; remove one first", count)
	}
	if err := s.store.insert(&r, record); err != nil {
		return r, err
	}
	s.adopt(r, seat)
	return r, nil
}

// List returns an owner's wake-ups, oldest first: those of one seat, or all for "".
func (s *Scheduler) List(owner int, seatID string) []Record {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	var list []Record
	for _, e := range s.wakes {
		if e.record.Owner == owner && (seatID == "" || e.record.SeatID == seatID) {
			list = append(list, e.record)
		}
	}
	return list
}

// Get returns one of an owner's wake-ups.
func (s *Scheduler) Get(owner int, id string) (Record, error) {
	for _, r := range s.List(owner, "") {
		if r.ID == id {
			return r, nil
		}
	}
	return Record{}, protocols.Errorf(protocols.NotFound, "there is no wake-up %.40q; an id looks like w3, and `usher wake ls` lists them", id)
}

// Remove removes a wake-up, if it is still there. A firing that is under way goes on.
func (s *Scheduler) Remove(id string) error {
	return s.removeWhere(func(r Record) bool { return r.ID == id })
}

// Withdraw removes the wake-ups of a seat that was removed.
func (s *Scheduler) Withdraw(seatID string) error {
	if s == nil {
		return nil
	}
	return s.removeWhere(func(r Record) bool { return r.SeatID == seatID })
}

// WithdrawRun removes the wake-ups that a stopped run had set.
func (s *Scheduler) WithdrawRun(run string) error {
	return s.removeWhere(func(r Record) bool { return r.Run == run })
}

func (s *Scheduler) removeWhere(match func(Record) bool) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.wakes = slices.DeleteFunc(s.wakes, func(e *entry) bool {
		if !match(e.record) {
			return false
		}
		if failed := s.store.delete(e.record.ID); failed != nil {
			err = errors.Join(err, fmt.Errorf("removing %s: %w", e.record.ID, failed))
			return false
		}
		if e.remove(); e.record.Told != "" {
			err = errors.Join(err, e.seat.Retract(e.record.Told))
		}
		return true
	})
	return err
}
