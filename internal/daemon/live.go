package daemon

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"usher/internal/ledger"
	"usher/protocols"
	"usher/seats"
)

// stopGrace is how long a loop has to end its stopped run, before the daemon does.
const stopGrace = 3 * time.Second

// liveRun is a run that this daemon opened, and that has not ended.
type liveRun struct {
	id, seat, seatID string
	owner            int
	// led is set if its loop keeps a connection open, and so hears of a stop.
	led bool
	// stopped ends when a person stops the run. cut ends when its calls must.
	stopped, cut   context.Context
	stop, cutCalls context.CancelFunc
	// over is closed once its end has gone to the ledger.
	over chan struct{}
	once sync.Once
	// leave tells its seat that it is over.
	leave func()
}

// liveRuns is a set of runs. Its zero value is empty.
type liveRuns struct {
	mu   sync.Mutex
	byID map[string]*liveRun
}

func (l *liveRuns) add(c seats.Caller, id string, seat *seats.Seat, led bool) *liveRun {
	info := seat.Info()
	run := &liveRun{id: id, owner: c.UID, seat: info.Name, seatID: info.ID, leave: seat.Attend(id), led: led, over: make(chan struct{})}
	run.stopped, run.stop = context.WithCancel(context.Background())
	run.cut, run.cutCalls = context.WithCancel(context.Background())
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byID == nil {
		l.byID = map[string]*liveRun{}
	}
	l.byID[id] = run
	return run
}

// get returns nil for a run that is not live, or not the caller's.
func (l *liveRuns) get(c seats.Caller, id string) *liveRun {
	l.mu.Lock()
	defer l.mu.Unlock()
	if run := l.byID[id]; run != nil && run.owner == c.UID && c.Sees(run.seat) {
		return run
	}
	return nil
}

func (l *liveRuns) all() []*liveRun {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Collect(maps.Values(l.byID))
}

// end calls last and forgets the run, unless that has been done.
func (l *liveRuns) end(run *liveRun, last func()) {
	run.once.Do(func() {
		run.leave()
		last()
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.byID, run.id)
		close(run.over)
	})
}

// abandon records the end of a run whose loop has not.
func (s *server) abandon(run *liveRun) {
	s.runs.end(run, func() {
		end := protocols.RunEvent{Kind: ledger.KindEnd, Reason: protocols.RunLost}
		if run.stopped.Err() != nil {
			end.Reason = protocols.RunStopped
		}
		s.note("usher", ledger.Entry{Seat: run.seatID, Run: run.id, Kind: ledger.KindEnd}, end)
	})
}

// lead keeps a loop's connection for as long as its run lasts. The first line
// is the run, and a second one tells of a stop.
func (s *server) lead(r *request, run *liveRun, about protocols.Run) (any, error) {
	defer s.abandon(run)
	return s.stream(r, func(send func(any) error) error {
		err := send(about)
		for stopped := run.stopped.Done(); err == nil; stopped = nil {
			select {
			case <-stopped:
				about.Running, about.Reason = false, protocols.RunStopped
				err = send(about)
			case <-r.Context().Done():
				err = r.Context().Err()
			}
		}
		return err
	})
}

func (s *server) stopRun(r *request) (any, error) {
	if err := r.decode(&struct{}{}); err != nil {
		return nil, err
	}
	run := s.runs.get(r.caller, r.PathValue("id"))
	if run == nil {
		return s.showRun(r) // it is over already, or there is none
	}
	s.note(r.actor(), ledger.Entry{Seat: run.seatID, Run: run.id, Kind: ledger.KindStop}, nothing)
	run.stop()
	if run.led {
		select {
		case <-run.over:
		case <-time.After(stopGrace):
		}
	}
	run.cutCalls()
	// Once it is forgotten, only the entry on disk refuses its calls. Tail waits for that.
	_, _ = s.ledger.Tail(context.WithoutCancel(r.Context()), ledger.Filter{Run: run.id, Last: 1})
	s.abandon(run)
	if err := s.inbox.WithdrawRun(run.seatID, run.id); err != nil {
		s.log.Error("withdraw a stopped run's requests", "run", run.id, "error", err)
	}
	return s.showRun(r)
}

// beginCall refuses a call of a stopped run, and ties any other to its run. The
// caller must call done.
func (s *server) beginCall(r *request) (ctx context.Context, done func(), err error) {
	run := s.runs.get(r.caller, r.caller.Run)
	if s.isStopped(r, run) {
		return nil, nil, protocols.Errorf(protocols.Denied, "a person stopped the run %s, and it can make no more calls; start another", r.caller.Run)
	}
	if run == nil {
		return r.Context(), func() {}, nil
	}
	ctx, cancel := context.WithCancel(r.Context())
	unhook := context.AfterFunc(run.cut, cancel)
	return ctx, func() {
		unhook()
		cancel()
	}, nil
}

func (s *server) isStopped(r *request, run *liveRun) bool {
	if run != nil || r.caller.Run == "" {
		return run != nil && run.stopped.Err() != nil
	}
	// With a ledger that cannot be read, the seat refuses all that changes anything.
	stops, _ := s.ledger.Count(r.Context(), s.own(r, ledger.Filter{Run: r.caller.Run, Kind: ledger.KindStop}))
	return stops > 0
}
