// Package agentloop has a model do a task in a seat.
//
// A run is a series of turns. In each, the model is sent what is new and either
// calls tools or answers. It has the four tools and nothing else, and they reach
// the seat through the daemon's API, like any other caller's. The model's key
// stays in this process.
//
// While a person holds the seat, the run waits and asks nothing of the model. No
// call is made again afterwards: the model is shown the screen, and decides.
package agentloop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"usher/client"
	"usher/internal/home"
	"usher/protocols"
)

// Options choose the model and bound its runs.
type Options struct {
	// Model is a spec such as openai:MODEL, or the name of one of Config's tables.
	// If it is empty, a model is picked.
	Model string
	// BaseURL, Tools ("usher" or "native") and Effort beat what Config says of the model.
	// A local: model ignores BaseURL.
	BaseURL, Tools, Effort string
	// Config is the user's configuration, of which the loop reads the tables.
	Config home.Config
	// Getenv looks up the variable that holds a backend's key, as os.Getenv does.
	// Without it there are no keys.
	Getenv func(name string) string
	// MaxTurns is how many replies the model may give in a run. It must be positive.
	MaxTurns int
	// The other budgets are none if 0. MaxTokens counts input and output, MaxTime
	// leaves out waiting for a person, and MaxCost is in US dollars and needs prices.
	MaxCalls, MaxTokens int
	MaxTime             time.Duration
	MaxCost             float64
	// Progress, if set, is given a line for each thing that happens. A line holds
	// text from the model and the seat, and is not escaped for a terminal. News of
	// a model server comes from another goroutine, and can come at the same time.
	Progress func(line string)
	// Started, if set, is called once the run is in the ledger.
	Started func(protocols.Run)
	// Answered, if set, is called with the run's id once the model has answered, and
	// before the run's end is in the ledger. Its error fails the run.
	Answered func(run string) error
}

// Loop does tasks with one model.
type Loop struct {
	options Options
	choice
}

// New checks the options, without a request to the model or the daemon.
func New(o Options) (*Loop, error) {
	if o.Getenv == nil {
		o.Getenv = func(string) string { return "" }
	}
	if o.Progress == nil {
		o.Progress = func(string) {}
	}
	if o.Started == nil {
		o.Started = func(protocols.Run) {}
	}
	chosen, err := choose(o)
	if err == nil {
		err = o.checkBudgets(chosen)
	}
	if err != nil {
		return nil, err
	}
	return &Loop{options: o, choice: chosen}, nil
}

// Model returns the model's spec, and the reason for it if it was picked.
func (l *Loop) Model() (spec, why string) { return l.spec, l.why }

// Reason says why a run ended.
type Reason string

// The ends of a run.
const (
	// Done is a model that gave its answer.
	Done Reason = "done"
	// MaxTurns is a model that was still at work after its last turn.
	MaxTurns Reason = "max_turns"
	// MaxCalls, MaxTime, MaxTokens and MaxCost are the same for the other budgets.
	MaxCalls  Reason = "max_calls"
	MaxTime   Reason = "max_time"
	MaxTokens Reason = "max_tokens"
	MaxCost   Reason = "max_cost"
	// NoProgress is a model that kept repeating itself, or making invalid calls.
	NoProgress Reason = "no_progress"
	// Interrupted is a run whose context ended.
	Interrupted Reason = "interrupted"
	// Stopped is a run that a person stopped through the daemon.
	Stopped Reason = protocols.RunStopped
	// Refused is a model, or its provider's filter, that declined.
	Refused Reason = "refused"
	// Failed is any other end: no reply, no usable reply, or no seat or ledger.
	Failed Reason = "failed"
)

// Summary is how a run went.
type Summary struct {
	// Run is the run's id in the ledger; empty if it could not be opened.
	Run    string
	Reason Reason
	// Answer is the model's last word, if Reason is Done.
	Answer string

	Turns, InputTokens, OutputTokens int
	// Calls counts the model's tool calls.
	Calls int
	// Cost is in US dollars, if it is known.
	Cost *float64
	// Worked is the run's time, less what it Waited for a person.
	Worked, Waited time.Duration
	// ModelTime is the part of Worked that went on waiting for the model.
	ModelTime time.Duration
	// Outage says that the model's server ended the run, for a cause that may pass.
	// Unusable says that the run Failed as the model's replies were empty or cut short.
	Outage, Unusable bool
}

// Run does a task in a seat that exists. The summary is filled however the run
// ends. The error says what went wrong, and is nil only for a run that is Done
// and whose end is in the ledger.
func (l *Loop) Run(ctx context.Context, daemon *client.Client, seat, task string) (Summary, error) {
	return l.lead(ctx, daemon, protocols.RunRequest{Seat: seat, Task: task})
}

// Resume is Run for the task of a run that is over. The model is told what was done,
// and the correction if there is one. The budgets start afresh.
func (l *Loop) Resume(ctx context.Context, daemon *client.Client, seat string, earlier protocols.Run, correction string) (Summary, error) {
	return l.lead(ctx, daemon, protocols.RunRequest{Seat: seat, Task: earlier.Task, Resumes: earlier.ID, Correction: correction})
}

// Server returns the scheme and host of the model's server, or "" if it has no URL.
// Any other part of a base URL may be a credential.
func (l *Loop) Server() string {
	if l.backend.host != "" && l.config.BaseURL == "" && l.config.Socket == "" {
		return "https://" + l.backend.host
	}
	base, err := url.Parse(l.config.BaseURL)
	if err != nil || base.Host == "" {
		return ""
	}
	return fmt.Sprintf("%s://%s", base.Scheme, base.Host)
}

func (l *Loop) lead(ctx context.Context, daemon *client.Client, request protocols.RunRequest) (Summary, error) {
	request.Model, request.Server, request.Settings = l.spec, l.Server(), l.Settings()
	opened, life, leave, err := daemon.LeadRun(ctx, request)
	if err != nil {
		reason, err := cutShort(ctx, ctx, err)
		return Summary{Reason: reason}, err
	}
	defer leave()
	l.options.Started(opened)

	life, expire := context.WithCancelCause(life)
	defer expire(nil)
	r := &run{
		Loop: l, id: opened.ID, request: request, daemon: daemon, seat: daemon.Seat(request.Seat),
		view:     view{config: l.config, task: request.Task + " " + request.Correction},
		progress: newProgress(l.options.Progress), stall: newStall(l.table.ReusesIDs), clock: startClock(l.options.MaxTime, expire),
	}
	defer r.clock.alarm.Stop()
	reason, err := Done, r.converse(life)
	end, worked := r.meter.total, r.clock.worked()
	if err != nil {
		reason, err = cutShort(ctx, life, err)
	} else if l.options.Answered != nil {
		if err = l.options.Answered(r.id); err != nil {
			reason = Failed
		}
	}
	if err != nil {
		end.Error = err.Error()
	}
	end.Kind, end.Reason, end.Answer = "end", string(reason), r.answer
	return Summary{
		Run: r.id, Reason: reason, Answer: r.answer, Turns: end.Turns, InputTokens: end.InputTokens, OutputTokens: end.OutputTokens,
		Calls: r.calls, Cost: end.Cost, Worked: worked, Waited: r.clock.waited,
		ModelTime: r.waits.total, Outage: r.waits.outage(reason, err, worked), Unusable: errors.As(err, new(unusable)),
	}, errors.Join(err, r.record(ctx, end))
}

// cutShort says why a run that has no answer is over.
func cutShort(ctx, life context.Context, err error) (Reason, error) {
	err = cmp.Or(context.Cause(life), err)
	switch end, ok := errors.AsType[*ending](err); {
	case ctx.Err() != nil:
		return Interrupted, errors.New("the run was interrupted")
	case errors.Is(err, client.ErrStopped):
		return Stopped, err
	case ok:
		return end.reason, err
	default:
		return Failed, err
	}
}
