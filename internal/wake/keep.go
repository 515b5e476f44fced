package wake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"usher/protocols"
)

var errCutShort = errors.New("the daemon stopped while it ran")

const choice = "Approve this to try again, or deny it to drop the wake-up."

// keep takes a wake-up through its states, until it is removed or the daemon stops.
func (s *Scheduler) keep(ctx context.Context, e *entry) {
	for ctx.Err() == nil {
		switch r := s.read(e); r.State {
		case protocols.WakeWaiting:
			s.await(ctx, e, r)
		case protocols.WakeDue:
			s.fire(ctx, e, r)
		case protocols.WakeFiring: // as the last daemon left it
			s.conclude(e, errCutShort)
		default:
			s.awaitPerson(ctx, e, r)
		}
	}
}

func (s *Scheduler) read(e *entry) Record {
	s.mu.Lock()
	defer s.mu.Unlock()
	return e.record
}

// update changes a record. The change holds even if it cannot be saved.
func (s *Scheduler) update(e *entry, change func(*Record)) Record {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&e.record)
	s.save(e.record)
	return e.record
}

func (s *Scheduler) save(r Record) {
	if err := s.store.save(r); err != nil {
		s.host.Log.Error("save a wake-up", "wake", r.ID, "error", err)
	}
}

func (s *Scheduler) drop(id string) {
	if err := s.Remove(id); err != nil {
		s.host.Log.Error("remove a wake-up", "error", err)
	}
}

func (r Record) trigger() Trigger {
	kind, operand, _ := strings.Cut(r.When, " ")
	return Trigger{kind, operand}
}

func (s *Scheduler) await(ctx context.Context, e *entry, r Record) {
	var cause string
	var err error
	if t := r.trigger(); t.isTimed() {
		cause, err = "Its time came: "+r.Next.Format(time.RFC3339)+".", s.host.Sleep(ctx, r.Next)
	} else {
		cause, err = e.seat.Await(ctx, t, r.Mark)
	}
	switch {
	case ctx.Err() != nil:
	case err != nil:
		s.fail(e, fmt.Errorf("it cannot wait: %w", err), true)
	default:
		s.update(e, func(r *Record) { r.State, r.Cause = protocols.WakeDue, cause })
	}
}

// fire runs a due wake-up once its seat is free, or waits for room under the daily limit.
func (s *Scheduler) fire(ctx context.Context, e *entry, r Record) {
	release := s.awaitSeat(ctx, e.seat, r.SeatID)
	if release == nil {
		return
	}
	var full time.Time
	limit, err := s.host.PerDay()
	if err == nil {
		full, err = s.store.spend(r.SeatID, limit, time.Now())
	}
	if err == nil && !full.IsZero() {
		release()
		s.awaitRoom(ctx, e, limit, full)
		return
	}
	defer release()
	if r = s.update(e, func(r *Record) { r.LastRun, r.Error = "", "" }); err == nil {
		s.host.Note("fire", r)
		err = s.host.Fire(s.life, r) // not ctx: an agent may cancel the schedule that woke it
	}
	// One that was removed before its run opened has not failed.
	if err == nil || (s.life.Err() == nil && (ctx.Err() == nil || s.read(e).LastRun != "")) {
		s.conclude(e, err)
	}
}

// awaitSeat returns nil if ctx ends first.
func (s *Scheduler) awaitSeat(ctx context.Context, seat Seat, id string) (release func()) {
	for ctx.Err() == nil {
		freed := s.freed.Next()
		held, changed := seat.Held()
		if !held {
			if release, ok := s.claim(id); ok {
				return release
			}
		}
		select {
		case <-freed:
		case <-changed:
		case <-ctx.Done():
		}
	}
	return nil
}

// awaitRoom returns when the seat is under its limit, or a person may have raised that.
func (s *Scheduler) awaitRoom(ctx context.Context, e *entry, limit int, until time.Time) {
	why := fmt.Sprintf("its seat has had the %d firings that wakes_per_day allows in 24 hours", limit)
	told := s.read(e).Error == why
	r := s.update(e, func(r *Record) { r.Error = why })
	if !told {
		s.host.Note("limit", r)
		r = s.tell(e, fmt.Sprintf("is put off until %s, as %s. To have it sooner, raise that in the configuration and approve this.",
			until.In(e.seat.Zone()).Format(time.RFC3339), why))
	}
	waiting, stop := context.WithCancel(ctx)
	defer stop()
	if isPending(e.seat, r.Told) {
		s.keepers.Go(func() {
			if _, err := e.seat.Decision(waiting, r.Told); err == nil {
				stop()
			}
		})
	}
	if err := s.host.Sleep(waiting, until); err != nil && waiting.Err() == nil {
		s.fail(e, fmt.Errorf("it cannot wait: %w", err), true)
	}
}

// conclude ends a firing. A schedule goes on from now, so what it missed is not made up.
func (s *Scheduler) conclude(e *entry, failure error) {
	r := s.read(e)
	var next time.Time
	if r.Repeats {
		var err error
		next, err = r.trigger().next(time.Now())
		failure = cmp.Or(failure, err)
	}
	if failure != nil {
		s.fail(e, failure, next.IsZero())
	}
	if !next.IsZero() {
		s.update(e, func(r *Record) { r.State, r.Next, r.Cause = protocols.WakeWaiting, next, "" })
	} else if failure == nil {
		s.drop(r.ID)
		e.remove() // even if the disk has kept it
	}
}

// fail makes a failure known. If it is final, the wake-up stays for a person to decide on.
func (s *Scheduler) fail(e *entry, failure error, final bool) {
	r := s.update(e, func(r *Record) { r.Error = fmt.Sprintf("%.2000s", failure) })
	if s.host.Seat(r.SeatID) == nil {
		e.remove()
		return
	}
	s.host.Note("fail", r)
	s.host.Log.Warn("a wake-up failed", "wake", r.ID, "seat", r.Seat, "error", r.Error)
	text := "failed: " + r.Error + "\n"
	if r.LastRun != "" {
		text += fmt.Sprintf("`usher runs attach %s` shows what it did. ", r.LastRun)
	}
	if _, gone := s.Get(r.Owner, r.ID); gone != nil {
		s.tell(e, text+"It has been removed, so there is nothing to decide.")
		return
	} else if !final {
		s.tell(e, text+fmt.Sprintf("Its schedule goes on; `usher wake rm %s` ends it.", r.ID))
		return
	}
	s.update(e, func(r *Record) { r.Told = "" })
	s.tell(e, text+choice)
	s.update(e, func(r *Record) { r.State = protocols.WakeFailed })
}

// tell puts news of a wake-up in the inbox, unless the last is still there: a
// schedule that keeps failing must not fill it.
func (s *Scheduler) tell(e *entry, news string) Record {
	r := s.read(e)
	if isPending(e.seat, r.Told) {
		return r
	}
	item, err := e.seat.Tell(fmt.Sprintf("The wake-up %s (%s) %s", r.ID, r.When, news))
	if err != nil {
		s.host.Log.Error("tell of a wake-up", "wake", r.ID, "error", err)
	}
	return s.update(e, func(r *Record) { r.Told = item })
}

func isPending(seat Seat, item string) bool {
	now, cancel := context.WithCancel(context.Background())
	cancel()
	status, err := seat.Decision(now, item)
	return err == nil && status == protocols.StatusPending
}

// awaitPerson tries a failed wake-up again, or drops it, as a person decides.
func (s *Scheduler) awaitPerson(ctx context.Context, e *entry, r Record) {
	switch status, err := e.seat.Decision(ctx, r.Told); {
	case ctx.Err() != nil:
	case err != nil: // the inbox has no such item, so it stays in the list until it is removed
		<-ctx.Done()
	case status == protocols.StatusDenied:
		s.drop(r.ID)
		e.remove()
	case status != protocols.StatusApproved: // words, which may mean either
		s.tell(e, "takes no answer in words. "+choice)
	case r.Cause == "": // it was the waiting that failed
		s.update(e, func(r *Record) { r.State, r.Error = protocols.WakeWaiting, "" })
	default:
		s.update(e, func(r *Record) { r.State = protocols.WakeDue })
	}
}
