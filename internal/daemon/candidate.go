package daemon

import (
	"context"
	"errors"
	"fmt"

	"usher/internal/broker"
	"usher/internal/inbox"
	"usher/protocols"
)

// tryCandidate has the broker try an approved candidate. The item's hash is the trial's key.
func (s *server) tryCandidate(ctx context.Context, item inbox.Item) protocols.Result {
	c := item.Details.Candidate
	change, err := broker.For(item.Owner).Try(ctx, broker.Trial{
		Candidate: c.Name, Digest: c.Digest, Approved: !c.Policy, Key: item.Hash,
		For: fmt.Sprintf("request %s of the seat %s of user %d", item.ID, item.Seat, item.Owner),
	})
	if refusal, ok := errors.AsType[*protocols.Error](err); ok {
		return protocols.Result{State: protocols.ResultFailed, Text: "Nothing was changed: " + refusal.Message}
	} else if err != nil {
		return s.learnOutcome(ctx, item)
	}
	return resultOf(change)
}

// learnOutcome asks the broker how a trial ended, after either of us has gone away.
func (s *server) learnOutcome(ctx context.Context, item inbox.Item) protocols.Result {
	change, err := broker.For(item.Owner).Outcome(ctx, item.Hash)
	if refusal, ok := errors.AsType[*protocols.Error](err); ok && refusal.Code == protocols.NotFound {
		return protocols.Result{State: protocols.ResultFailed, Text: "The broker has no record of the trial; ask again."}
	} else if err != nil {
		return protocols.Result{State: protocols.ResultUncertain, Text: fmt.Sprintf("The outcome is not known here (%v); `usher broker status` tells how things stand.", err)}
	}
	return resultOf(change)
}

// resumeCandidates learns the outcomes that the last daemon missed, as when a candidate restarted it.
func (s *server) resumeCandidates() {
	items, err := s.inbox.Reopen("candidate")
	if err != nil {
		s.log.Error("cannot ask after uncertain candidates", "error", err)
	}
	for _, item := range items {
		s.conclude(item, (*server).learnOutcome)
	}
}

func resultOf(change broker.Change) protocols.Result {
	if change.State == broker.Healthy {
		return protocols.Result{State: protocols.ResultDone, Text: change.String()}
	}
	return protocols.Result{State: protocols.ResultFailed, Text: change.String()}
}
