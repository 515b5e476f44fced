package agentloop

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"usher/agent-loop/internal/fit"
	"usher/agent-loop/internal/model"
	"usher/internal/home"
	"usher/protocols"
)

// ending is an error that gives a run its reason.
type ending struct {
	reason Reason
	words  string
}

func (e *ending) Error() string { return e.words }

func atLimit(reason Reason, limit, flag string) error {
	return &ending{reason, fmt.Sprintf("the model had not finished at the limit of %s; raise it with %s", limit, flag)}
}

func (o Options) checkBudgets(c choice) error {
	switch {
	case o.MaxTurns < 1:
		return fmt.Errorf("the limit on turns is %d; make it 1 or more", o.MaxTurns)
	case o.MaxCalls < 0 || o.MaxTokens < 0 || o.MaxTime < 0 || !(o.MaxCost >= 0):
		return errors.New("a budget is below 0; make it more, or 0 for none")
	case o.MaxCost > 0 && c.table.Prices == nil && !c.backend.priced:
		return fmt.Errorf("a cost budget needs the prices of %s; give them in %s, in US dollars for a million tokens, or use --max-tokens:\n"+
			"  %s\n  prices = { input = 3.00, output = 15.00 }", c.spec, cmp.Or(home.ConfigPath(), "the configuration"), c.heading())
	}
	return nil
}

// meter adds up what a run has spent.
type meter struct {
	total protocols.RunEvent
	// guess stands in for total while the server has counted nothing, so that a
	// budget holds even then. history is the estimated size of the conversation.
	guess   protocols.RunEvent
	history int
}

// imageTokens is a guess at a screenshot's tokens.
const imageTokens = 1500

func newMeter(setup model.Setup) meter {
	m := meter{history: fit.Tokens(setup.System)}
	for _, tool := range setup.Tools {
		m.history += fit.Tokens(tool.Description) + len(tool.Parameters)/4
	}
	return m
}

// add counts a turn, and returns its entry for the ledger. Prices, if there are
// any, beat the cost that a backend was told.
func (m *meter) add(sent model.Message, reply model.Reply, prices *home.Prices) protocols.RunEvent {
	turn := protocols.RunEvent{
		Kind: "usage", Turns: 1, InputTokens: reply.InputTokens, OutputTokens: reply.OutputTokens,
		CacheReadTokens: reply.CacheReadTokens, CacheWriteTokens: reply.CacheWriteTokens, Model: clip(reply.Model, lineWidth),
	}
	if turn.Cost = reply.Cost; prices != nil && turn.InputTokens+turn.OutputTokens > 0 {
		turn.Cost = costOf(turn, prices)
	}
	accumulate(&m.total, turn)

	guess := protocols.RunEvent{InputTokens: m.history + fit.Tokens(sent.Text), OutputTokens: fit.Tokens(reply.Text)}
	for _, result := range sent.Results {
		if guess.InputTokens += fit.Tokens(result.Text); result.Image != nil {
			guess.InputTokens += imageTokens
		}
	}
	for _, call := range reply.Calls {
		guess.OutputTokens += fit.Tokens(string(call.Args))
	}
	if m.history = guess.InputTokens + guess.OutputTokens; prices != nil {
		guess.Cost = costOf(guess, prices)
	}
	accumulate(&m.guess, guess)
	return turn
}

func accumulate(total *protocols.RunEvent, turn protocols.RunEvent) {
	total.Turns += turn.Turns
	total.InputTokens += turn.InputTokens
	total.OutputTokens += turn.OutputTokens
	total.CacheReadTokens += turn.CacheReadTokens
	total.CacheWriteTokens += turn.CacheWriteTokens
	if turn.Cost != nil {
		total.Cost = new(dollars(total.Cost) + *turn.Cost)
	}
}

func dollars(cost *float64) float64 { return *cmp.Or(cost, new(0.0)) }

// costOf prices cached tokens as any other input, unless they have prices of their own.
func costOf(turn protocols.RunEvent, p *home.Prices) *float64 {
	fresh := max(turn.InputTokens-turn.CacheReadTokens-turn.CacheWriteTokens, 0)
	return new((float64(fresh)**p.Input + float64(turn.OutputTokens)**p.Output +
		float64(turn.CacheReadTokens)**cmp.Or(p.CacheRead, p.Input) + float64(turn.CacheWriteTokens)**cmp.Or(p.CacheWrite, p.Input)) / 1e6)
}

// spent returns the budget that allows no further turn, or nil.
func (m *meter) spent(o Options) error {
	used, estimated := m.total, ""
	if used.InputTokens+used.OutputTokens == 0 {
		used, estimated = m.guess, " (by an estimate, as its server counts no tokens)"
	}
	switch {
	case m.total.Turns >= o.MaxTurns:
		return atLimit(MaxTurns, count(o.MaxTurns, "turn"), "--max-turns")
	case o.MaxTokens > 0 && used.InputTokens+used.OutputTokens >= o.MaxTokens:
		return atLimit(MaxTokens, count(o.MaxTokens, "token")+estimated, "--max-tokens")
	case o.MaxCost > 0 && max(dollars(used.Cost), dollars(m.total.Cost)) >= o.MaxCost:
		return atLimit(MaxCost, "$"+home.Dollars(o.MaxCost).String()+estimated, "--max-cost")
	}
	return nil
}

// clock times a run, and stands still while it waits for a person, or for what they approved.
type clock struct {
	start time.Time
	// waited is the part of stood that a person took.
	stood, waited time.Duration
	limit         time.Duration
	alarm         *time.Timer
}

// startClock calls expire when the limit has been worked, unless that is 0.
func startClock(limit time.Duration, expire func(error)) *clock {
	c := &clock{start: time.Now(), limit: cmp.Or(limit, 1<<63-1)}
	c.alarm = time.AfterFunc(c.limit, func() { expire(atLimit(MaxTime, limit.String(), "--max-time")) })
	return c
}

func (c *clock) worked() time.Duration { return time.Since(c.start) - c.waited }

// stop keeps the time until resume out of the limit. Then decided tells when the person had done their part.
func (c *clock) stop(decided func() time.Time) (resume func()) {
	c.alarm.Stop()
	start := time.Now()
	return func() {
		c.waited += max(min(decided().Sub(start), time.Since(start)), 0)
		c.stood += time.Since(start)
		c.alarm.Reset(c.limit - (time.Since(c.start) - c.stood))
	}
}
