package main

import (
	"cmp"
	"time"

	"usher/internal/home"
)

// budgets are those in force for a run. A zero one is none.
type budgets struct {
	Turns   int     `json:"max_turns"`
	Calls   int     `json:"max_calls,omitempty"`
	Seconds float64 `json:"max_seconds"`
	Tokens  int     `json:"max_tokens,omitempty"`
	Cost    float64 `json:"max_cost,omitempty"`

	time time.Duration
}

func (f *budgetFlags) inForce(config home.Config) budgets {
	longest := time.Duration(cmp.Or(f.time, config.MaxTime, defaultMaxTime))
	return budgets{
		Turns:   int(cmp.Or(f.turns, config.MaxTurns, defaultMaxTurns)),
		Calls:   int(cmp.Or(f.calls, config.MaxCalls)),
		Seconds: longest.Seconds(),
		Tokens:  int(cmp.Or(f.tokens, config.MaxTokens)),
		Cost:    float64(cmp.Or(f.cost, config.MaxCost)),
		time:    longest,
	}
}

func (b budgets) String() string {
	return limitsText(limit{true, count(b.Turns, "turn")}, limit{b.Calls > 0, count(b.Calls, "call")},
		limit{true, b.time.String() + " at work"}, limit{b.Tokens > 0, count(b.Tokens, "token")}, limit{b.Cost > 0, dollars(&b.Cost)})
}
