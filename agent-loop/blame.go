package agentloop

import (
	"context"
	"errors"
	"time"

	"usher/agent-loop/internal/model"
)

// unusable is the error of a model that did reply, with nothing to go on with.
type unusable struct{ error }

// waits times the requests to a model.
type waits struct {
	total time.Duration
	// unanswered is the time of a request that got no reply, which is the run's last.
	unanswered time.Duration
}

func (w *waits) send(ctx context.Context, chat model.Conversation, message model.Message) (model.Reply, error) {
	start := time.Now()
	reply, err := chat.Send(ctx, message)
	took := time.Since(start)
	if w.total += took; err != nil {
		w.unanswered = took
	}
	return reply, err
}

// outage says whether the model's server ended a run: by failing, or by a silence that took most of the run's time.
func (w *waits) outage(reason Reason, err error, worked time.Duration) bool {
	return errors.As(err, new(model.Outage)) || (reason == MaxTime && w.unanswered > worked/2)
}
