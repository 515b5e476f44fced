package mcp

import (
	"context"
	"errors"
	"sync"
	"time"

	"usher/client"
	"usher/protocols"
)

// recordTime bounds the write of a run's end, which goes ahead after a signal.
const recordTime = 10 * time.Second

var (
	errStopped = protocols.Errorf(protocols.Denied, "a person stopped this session, and it can make no more calls; they can connect the MCP server anew")
	errClosed  = protocols.Errorf(protocols.Interrupted, "the session has ended; connect anew")
)

// session is one client's calls. They are one run, or one for each daemon that they reach.
type session struct {
	options Options
	task    string

	mu     sync.Mutex
	run    *run // nil before the first call
	closed bool
}

// run is an open run in the ledger.
type run struct {
	id     string
	daemon *client.Client
	// life ends when a person stops the run, or the daemon goes.
	life  context.Context
	leave func()
	ended sync.Once
}

func (s *session) call(ctx context.Context, call client.Call) (client.Result, error) {
	r, err := s.current(ctx)
	if err != nil {
		return client.Result{}, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(r.life, cancel)()
	call.Run = r.id
	result, err := r.daemon.Seat(s.options.Seat).Call(ctx, call)
	if err != nil && r.stopped() {
		err = errStopped
	} else if refusal, ok := errors.AsType[*protocols.Error](context.Cause(r.life)); err != nil && ok && refusal.Code == protocols.Denied {
		err = refusal // its token has ended
	} else if err != nil && r.life.Err() != nil {
		err = protocols.Errorf(protocols.Interrupted, "the daemon stopped, and the seat's applications with it; its files are kept, and the next call starts it again")
	}
	return result, err
}

// current returns the run that a call belongs to, and opens one if need be.
func (s *session) current(ctx context.Context) (*run, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.closed:
		return nil, errClosed
	case s.run != nil && s.run.stopped():
		return nil, errStopped
	case s.run != nil && s.run.life.Err() == nil:
		return s.run, nil
	}
	daemon, err := s.options.Connect(ctx)
	if err != nil {
		return nil, err
	}
	opened, life, leave, err := daemon.LeadRun(context.WithoutCancel(ctx), protocols.RunRequest{Seat: s.options.Seat, Task: s.task, Model: "mcp"})
	if err != nil {
		daemon.Close()
		return nil, err
	}
	s.run = &run{id: opened.ID, daemon: daemon, life: life, leave: leave}
	context.AfterFunc(life, s.run.end)
	return s.run, nil
}

func (s *session) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed = true; s.run != nil {
		s.run.end()
	}
}

func (r *run) stopped() bool { return errors.Is(context.Cause(r.life), client.ErrStopped) }

// end records the run's end. Where that fails, the daemon counts the run as lost.
func (r *run) end() {
	r.ended.Do(func() {
		defer r.daemon.Close()
		defer r.leave()
		event := protocols.RunEvent{Kind: "end", Reason: "done"}
		if r.stopped() {
			event.Reason = protocols.RunStopped
		} else if r.life.Err() != nil {
			return
		}
		ctx, cancel := context.WithTimeout(context.Background(), recordTime)
		defer cancel()
		_ = r.daemon.RecordRun(ctx, r.id, event)
	})
}
