package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	agentloop "usher/agent-loop"
	"usher/internal/home"
	"usher/protocols"
)

const (
	defaultMaxTurns = 50
	defaultMaxTime  = home.Duration(30 * time.Minute)
)

// modelFlags choose a model.
type modelFlags struct {
	spec, baseURL, tools, effort string
	// server is that of the model that was chosen.
	server string
}

func (f *modelFlags) add(command *cobra.Command, usage string) {
	command.Flags().StringVar(&f.spec, "model", "", usage)
	f.addSettings(command)
}

func (f *modelFlags) addSettings(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.baseURL, "base-url", "", "the `URL` of the model's server (default $OPENAI_BASE_URL or the like, or its maker's)")
	flags.StringVar(&f.tools, "tools", "", "the `SET` of tools: usher, or native for the maker's own computer tool (default usher)")
	flags.StringVar(&f.effort, "effort", "", "how hard the model thinks: a `LEVEL` such as low, medium or high")
}

// options are those of a loop with that model.
func (f *modelFlags) options(spec string, config home.Config, limits budgets) agentloop.Options {
	return agentloop.Options{
		Model: spec, BaseURL: f.baseURL, Tools: f.tools, Effort: f.effort, Config: config, Getenv: os.Getenv,
		MaxTurns: limits.Turns, MaxCalls: limits.Calls, MaxTime: limits.time, MaxTokens: limits.Tokens, MaxCost: limits.Cost,
	}
}

// budgetFlags bound a run.
type budgetFlags struct {
	turns, calls, tokens home.Count
	time                 home.Duration
	cost                 home.Dollars
}

func (f *budgetFlags) add(command *cobra.Command) {
	flags := command.Flags()
	flags.Var(&f.turns, "max-turns", fmt.Sprintf("stop after N replies of the model (default %d)", defaultMaxTurns))
	flags.Var(&f.calls, "max-calls", "stop after N tool calls")
	flags.Var(&f.time, "max-time", "stop after this long at work, such as 90s or 2h (default 30m)")
	flags.Var(&f.tokens, "max-tokens", "stop after N tokens, in and out together")
	flags.Var(&f.cost, "max-cost", "stop after this many US dollars, by the prices in the configuration")
}

// newLoop fills in what the flags left out, and says which model that gave.
// Without budgets it is for no run, and the configuration's do not apply.
func (a *app) newLoop(m *modelFlags, b *budgetFlags, started func(protocols.Run)) (*agentloop.Loop, error) {
	config, err := a.config()
	if err != nil {
		return nil, err
	}
	if b == nil {
		b, config.MaxCost = &budgetFlags{}, 0
	}
	spec := strings.TrimSpace(cmp.Or(strings.TrimSpace(m.spec), config.Model))
	if m.baseURL != "" && strings.HasPrefix(cmp.Or(config.Models[spec].Model, spec), "local:") {
		return nil, usagef("--base-url does not apply to local:SOCKET; leave one out")
	}
	options := m.options(spec, config, b.inForce(config))
	options.Progress = func(line string) { a.note("%s", line) }
	options.Started = started
	options.Answered = func(run string) error { return a.answered(run) }
	loop, err := agentloop.New(options)
	if err != nil {
		return nil, exitWith(statusUsage, err)
	}
	spec, why := loop.Model()
	if strings.TrimSpace(m.spec) == "" {
		if os.Getenv("USHER_MODEL") != "" {
			why = cmp.Or(why, "USHER_MODEL names it")
		}
		a.note("Picked %s, since %s. --model names another.", spec, cmp.Or(why, "the configuration names it"))
	}
	m.spec, m.server = spec, loop.Server()
	return loop, nil
}
