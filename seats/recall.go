package seats

import (
	"context"
	"encoding/json"

	"usher/internal/ledger"
	"usher/protocols"
)

// recall reports whether the call's id was seen before, and gives the stored reply.
func (k *call[R]) recall(ctx context.Context, s *Seat, c Caller, reply *R) (seen bool, err error) {
	entries, err := s.manager.options.Ledger.Call(ctx, s.id, c.Call)
	if err != nil && k.access.changes() {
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
