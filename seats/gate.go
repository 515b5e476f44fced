package seats

import (
	"context"
	"errors"
	"time"

	"usher/internal/ledger"
	"usher/internal/steps"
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
	// reads looks at the desktop, and does not wait for the disk.
	reads access = iota
	// inquires is reads for the inbox, and adds puts something there. Both go on
	// while a person holds the seat.
	inquires
	adds
	// drives has the desktop to itself.
	drives
)

func (a access) changes() bool { return a == adds || a == drives }

// call is one use of a tool, whose reply is an R.
type call[R any] struct {
	tool   string
	access access
	// args is what the ledger gets of the request. do may change it, for the result.
	args any
	// aims is set by the do of an act.
	aims []steps.Aim
	do   func(context.Context) (R, error)
	// isOutline says that the reply's text is the whole outline.
	isOutline bool
	// wordless says that the caller is given no text.
	wordless bool
}

// body is the body of an intent, and with more filled in, of a result.
type body struct {
	Tool  string           `json:"tool"`
	Seat  string           `json:"seat"`
	Args  any              `json:"args"`
	MS    *int64           `json:"ms,omitempty"`
	Reply any              `json:"reply,omitempty"`
	Error *protocols.Error `json:"error,omitempty"`
	// Aims lets an act be played in another seat.
	Aims []steps.Aim `json:"aims,omitempty"`
	// Commit has the files as the call left them, if it changed any.
	Commit int64 `json:"commit,omitempty"`
}

// through takes a checked call through the gate of a seat.
func (k *call[R]) through(ctx context.Context, s *Seat, c Caller) (reply R, err error) {
	ctx, done, err := s.begin(ctx)
	if err != nil {
		return reply, err
	}
	defer done()
	if err := s.vault.Err(); err != nil {
		return reply, err
	}
	// The ledger strikes its own copy.
	defer func() { reply, err = withoutSecrets(s.vault.Striker(), reply, err) }()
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
	if k.access == reads || k.access == drives {
		var leave func()
		if ctx, leave, err = s.asAgent(ctx); err != nil {
			return reply, err
		}
		defer leave()
	}
	if k.access == drives {
		release, err := s.takeTurn(ctx)
		if err != nil {
			return reply, s.publicError(ctx, err)
		}
		defer s.endTurn(c, release)
	}
	s.notices.atWork(c.Run)
	return k.recorded(ctx, s, c)
}

// recorded does the call between its intent and its result.
func (k *call[R]) recorded(ctx context.Context, s *Seat, c Caller) (reply R, err error) {
	intent, err := k.write(ctx, s, entry(s.id, c, ledger.KindIntent, body{Tool: k.tool, Seat: s.name, Args: k.args}))
	if err != nil {
		return reply, ledgerDown(err)
	}
	var files keeping
	if k.access == drives {
		files.catchUp(s)
	}
	start := time.Now()
	reply, err = k.do(ctx)
	if k.access == reads && s.Held() { // it may have seen what the person did
		reply, err = *new(R), errHeld
	}
	result := body{Tool: k.tool, Seat: s.name, Args: k.args, Aims: k.aims, MS: new(time.Since(start).Milliseconds())}
	text := textOf(&reply)
	if k.access == drives {
		result.Commit = files.record(s, callCommit(intent, c))
		if *text != "" {
			*text += files.remarks()
		}
	}
	if err != nil {
		result.Error = s.publicError(ctx, err)
		err = result.Error
		result.Error.Message = strike(result.Error.Message)
	}
	if !k.wordless {
		k.inform(ctx, s, c, &reply, result.Error)
	}
	result.Reply = withoutImage(reply)
	stored := entry(s.id, c, ledger.KindResult, result)
	if _, lost := k.write(ctx, s, stored); lost != nil {
		s.manager.options.Log.Error("store a call's result", "seat", s.name, "error", lost)
		s.manager.options.Ledger.Note(stored) // it is written if the ledger comes back
		cure := "mend the ledger (`usher doctor`)"
		if errors.Is(lost, ledger.ErrFull) {
			cure = lost.Error()
		}
		return reply, protocols.Errorf(protocols.LedgerUnavailable,
			"the call was carried out, but the ledger could not store its result, so see what happened before you repeat it; %s", cure)
	}
	return reply, err
}

// inform adds what the agent has yet to be told to a reply, or to its failure.
func (k *call[R]) inform(ctx context.Context, s *Seat, c Caller, reply *R, failure *protocols.Error) {
	text, news := textOf(reply), s.tellRepaired(ctx, c, reply)+s.tellRefused(ctx, c, reply)
	if failure == nil || (*text != "" && k.tool == "act") { // only act's failure has a text of its own
		*text = s.tell(ctx, c, *text, k.isOutline) + news + s.offerSecrets(c, k.tool, k.isOutline)
		return
	}
	if told := s.tell(ctx, c, *text, false); told != "" {
		failure.Message += "\n" + told
	}
	failure.Message += news
}

// write returns the entry's number, if it has waited for the disk.
func (k *call[R]) write(ctx context.Context, s *Seat, e ledger.Entry) (seq int64, err error) {
	if !k.access.changes() {
		s.manager.options.Ledger.Note(e)
		return 0, nil
	}
	return s.manager.options.Ledger.AppendSeq(context.WithoutCancel(ctx), e)
}

func textOf(reply any) *string {
	switch r := reply.(type) {
	case *protocols.SeeReply:
		return &r.Text
	case *protocols.ActReply:
		return &r.Text
	case *protocols.ShReply:
		return &r.Text
	}
	return &reply.(*protocols.AskReply).Text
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

func (s *Seat) takeTurn(ctx context.Context) (release func(), err error) {
	select {
	case s.turn <- struct{}{}:
		if s.Held() { // its context may not have heard yet
			<-s.turn
			return nil, errHeld
		}
		return func() { <-s.turn }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// publicError puts any error in the API's terms.
func (s *Seat) publicError(ctx context.Context, err error) *protocols.Error {
	switch {
	case s.life.Err() != nil:
		err = errClosed
	case errors.Is(context.Cause(ctx), errHeld):
		err = errHeld
	case errors.Is(context.Cause(ctx), errReset):
		err = errReset
	case ctx.Err() != nil:
		err = errCancelled
		if cause, ok := errors.AsType[*protocols.Error](context.Cause(ctx)); ok && cause.Code == protocols.Denied { // its token has ended
			err = cause
		}
	}
	if errors.Is(err, errHeld) && s.paused() {
		err = errPaused
	}
	if api, ok := errors.AsType[*protocols.Error](err); ok {
		return new(*api)
	}
	return &protocols.Error{Code: protocols.Internal, Message: err.Error()}
}
