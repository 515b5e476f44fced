package seats

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"usher/internal/ledger"
	"usher/protocols"
)

var (
	errStopping  = protocols.Errorf(protocols.Interrupted, "the daemon is stopping; try again")
	errClosed    = protocols.Errorf(protocols.Interrupted, "the seat was removed, or its daemon stopped; `usher seat ls` shows which")
	errCancelled = protocols.Errorf(protocols.Interrupted, "the call was cancelled by its caller")
)

// access says what a call may do to a seat.
type access int

const (
	// reads changes nothing, and does not wait for the disk.
	reads access = iota
	// adds changes something outside the desktop, and needs no turn.
	adds
	// drives has the desktop to itself.
	drives
)

// call is one use of a tool, whose reply is an R.
type call[R any] struct {
	tool   string
	access access
	// args is what the ledger gets of the request. do may change it, for the result.
	args any
	do   func(context.Context) (R, error)
}

// body is the body of an intent, and with more filled in, of a result.
type body struct {
	Tool  string           `json:"tool"`
	Seat  string           `json:"seat"`
	Args  any              `json:"args"`
	MS    *int64           `json:"ms,omitempty"`
	Reply any              `json:"reply,omitempty"`
	Error *protocols.Error `json:"error,omitempty"`
}

// through takes a checked call through the gate of a seat.
func (k *call[R]) through(ctx context.Context, s *Seat, c Caller) (reply R, err error) {
	ctx, done, err := s.begin(ctx)
	if err != nil {
		return reply, err
	}
	defer done()
	if c.Call != "" {
		release, err := s.claim(ctx, c.Call)
		if err != nil {
			return reply, s.publicError(ctx, err)
		}
		defer release()
		if seen, err := k.recall(ctx, s, c, &reply); seen || err != nil {
			return reply, err
		}
	}
	if k.access == drives {
		release, err := s.takeTurn(ctx)
		if err != nil {
			return reply, s.publicError(ctx, err)
		}
		defer release()
	}
	return k.recorded(ctx, s, c)
}

// recorded does the call between its intent and its result.
func (k *call[R]) recorded(ctx context.Context, s *Seat, c Caller) (reply R, err error) {
	if err := k.write(ctx, s, entry(s.id, c, ledger.KindIntent, body{Tool: k.tool, Seat: s.name, Args: k.args})); err != nil {
		return reply, err
	}
	start := time.Now()
	reply, err = k.do(ctx)
	result := body{Tool: k.tool, Seat: s.name, Args: k.args, MS: new(time.Since(start).Milliseconds()), Reply: withoutImage(reply)}
	if err != nil {
		result.Error = s.publicError(ctx, err)
		err = result.Error
	}
	stored := entry(s.id, c, ledger.KindResult, result)
	if lost := k.write(ctx, s, stored); lost != nil {
		s.manager.options.Log.Error("store a call's result", "seat", s.name, "error", lost)
		s.manager.options.Ledger.Note(stored) // it is written if the ledger comes back
		return reply, protocols.Errorf(protocols.LedgerUnavailable,
			"the call was carried out, but the ledger could not store its result; mend the ledger (`usher doctor`), and see what happened before you repeat it")
	}
	return reply, err
}

func (k *call[R]) write(ctx context.Context, s *Seat, e ledger.Entry) error {
	if k.access == reads {
		s.manager.options.Ledger.Note(e)
		return nil
	}
	return s.manager.record(ctx, e)
}

// record returns once an entry is on disk, even if the caller has gone.
func (m *Manager) record(ctx context.Context, e ledger.Entry) error {
	if err := m.options.Ledger.Append(context.WithoutCancel(ctx), e); err != nil {
		return ledgerDown(err)
	}
	return nil
}

func ledgerDown(err error) error {
	if api, ok := errors.AsType[*protocols.Error](err); ok {
		return api
	}
	return protocols.Errorf(protocols.LedgerUnavailable, "nothing was done, as the ledger cannot record it (%v); `usher doctor` says how to mend it", err)
}

func entry(seatID string, c Caller, kind string, content any) ledger.Entry {
	data, _ := json.Marshal(content) // all of it is plain data
	return ledger.Entry{Seat: seatID, Run: c.Run, Call: c.Call, Actor: fmt.Sprint("uid:", c.UID), Kind: kind, Body: data}
}

// withoutImage returns a reply as the ledger keeps it.
func withoutImage(reply any) any {
	switch r := reply.(type) {
	case protocols.SeeReply:
		r.Image = nil
		return r
	case protocols.ActReply:
		r.Image = nil
		return r
	}
	return reply
}

// recall reports whether the call's id was seen before, and gives the stored reply.
func (k *call[R]) recall(ctx context.Context, s *Seat, c Caller, reply *R) (seen bool, err error) {
	entries, err := s.manager.options.Ledger.Call(ctx, s.id, c.Call)
	if err != nil && k.access != reads {
		return false, ledgerDown(err)
	}
	for _, e := range entries {
		stored := body{Reply: reply}
		if seen = true; e.Kind != ledger.KindResult || json.Unmarshal(e.Body, &stored) != nil {
			continue
		}
		if stored.Tool != k.tool {
			*reply = *new(R)
			return true, badRequest("the call id %q was used for %s already; give each call an id of its own", c.Call, stored.Tool)
		}
		if stored.Error != nil {
			return true, stored.Error
		}
		return true, nil
	}
	if seen {
		return true, protocols.Errorf(protocols.Interrupted, "the call %q was started before, but has no stored result; see what it did, and repeat it under a new id if need be", c.Call)
	}
	return false, nil
}

// claim waits until no other call with that id is running.
func (s *Seat) claim(ctx context.Context, id string) (release func(), err error) {
	for {
		s.mu.Lock()
		over, taken := s.running[id]
		if !taken {
			over = make(chan struct{})
			s.running[id] = over
		}
		s.mu.Unlock()
		if !taken {
			return func() {
				s.mu.Lock()
				defer s.mu.Unlock()
				delete(s.running, id)
				close(over)
			}, nil
		}
		select {
		case <-over:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (s *Seat) takeTurn(ctx context.Context) (release func(), err error) {
	select {
	case s.turn <- struct{}{}:
		return func() { <-s.turn }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// publicError puts any error in the API's terms.
func (s *Seat) publicError(ctx context.Context, err error) *protocols.Error {
	if s.life.Err() != nil {
		err = errClosed
	} else if ctx.Err() != nil {
		err = errCancelled
	}
	api, _ := errors.AsType[*protocols.Error](err)
	return cmp.Or(api, &protocols.Error{Code: protocols.Internal, Message: err.Error()})
}
