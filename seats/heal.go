package seats

import (
	"context"
	"fmt"

	"usher/internal/ledger"
	"usher/protocols"
)

var errReset = protocols.Errorf(protocols.Interrupted, "a person has reset the seat; open again what you need")

// Reset ends the running call and every program, and empties $HOME. The workspace, its
// history, the seat's settings and any hold stay as they are.
func (s *Seat) Reset(ctx context.Context, c Caller) error {
	ctx, done, err := s.begin(context.WithoutCancel(ctx))
	if err != nil {
		return err
	}
	defer done()
	if err := s.manager.record(ctx, s.personEntry(c, ledger.KindSeat, map[string]any{"event": "reset", "seat": s.name})); err != nil {
		return err
	}
	s.mu.Lock()
	s.stopAgent(errReset)
	s.admitAgent()
	s.mu.Unlock()
	ctx, end, err := s.beginFileWork(ctx)
	if err != nil {
		return err
	}
	defer end()
	s.notices.add(notice{line: "reset the seat: all its programs were ended, and $HOME, /tmp and the clipboard emptied. /workspace is as it was."})
	return s.desktop.Reset(ctx, func() error {
		if err := s.manager.store.EmptyHome(s.id); err != nil {
			return fmt.Errorf("the seat's programs were ended, but its $HOME is not empty; reset it again: %w", err)
		}
		return nil
	})
}

// tellRepaired gives a reply the news of what has died in the seat, and returns it as a line for its text.
func (s *Seat) tellRepaired(ctx context.Context, c Caller, reply any) string {
	if ctx.Err() != nil { // nobody may read it
		return ""
	}
	news := s.desktop.Repairs.Take(c.Run)
	if news == "" {
		return ""
	}
	switch r := reply.(type) {
	case *protocols.SeeReply:
		r.Repaired = news
	case *protocols.ActReply:
		r.Repaired = news
	case *protocols.ShReply:
		r.Repaired = news
	}
	return "\n" + news
}
