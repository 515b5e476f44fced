package main

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	agentloop "usher/agent-loop"
	"usher/client"
	"usher/internal/home"
	"usher/protocols"
)

func init() { register(runCommand) }

type runFlags struct {
	seat    seatFlags
	model   modelFlags
	budgets budgetFlags
	resume  string
	dryRun  bool
	// wake is set in the process that the daemon starts for a wake-up.
	wake string
	// detach asks for a process of its own, and detached is set in that process.
	detach, detached bool
	all              *pflag.FlagSet
}

func runCommand(a *app) *cobra.Command {
	var f runFlags
	command := &cobra.Command{
		Use:     "run TASK",
		GroupID: groupAgents,
		Short:   "Have a model do a task in a seat",
		Long: `Have a model do a task in a seat. Progress goes to stderr, and the answer to stdout.

` + agentloop.Specs() + `

Without --model, it picks from the configuration, a ready NPU, a key that is set and an
installed vendor CLI, in that order. With --resume, TASK is a correction and may be left out.

Ctrl-C stops the run, and keeps the seat and its files. The exit status is 0 if the model
answered, 1 if the run failed or was stopped, 2 for wrong usage, 3 at a budget or without
progress, and 130 after Ctrl-C. With --detach the run outlives its terminal: see usher runs.`,
		Example: `  usher run "Write a note in mousepad and save it as note.txt" --model openai:gpt-6.2-sol
  usher run "Fix the typos in README.md" --work . --model local:/tmp/llama.sock --max-time 5m
  usher run --resume run-4fk2abcdxy "Leave the headings as they are"`,
		Args: func(command *cobra.Command, args []string) error {
			if command.Flags().Changed("resume") || f.wake != "" {
				return needs("[CORRECTION]")(command, args)
			}
			return needs("TASK")(command, args)
		},
		RunE: func(command *cobra.Command, args []string) error {
			if f.detached {
				f.model.baseURL = os.Getenv(detachedURL)
			}
			switch {
			case f.wake != "":
				return a.fire(command.Context(), f.wake)
			case !command.Flags().Changed("resume"):
				return a.runTask(command.Context(), &f, args[0])
			case f.resume == "":
				return usagef("--resume needs a run's id, or a seat's name for its latest run; `usher runs ls` lists them")
			}
			return a.resumeTask(command.Context(), &f, strings.TrimSpace(optional(args)))
		},
	}
	f.all = command.Flags()
	f.all.StringVar(&f.resume, "resume", "", "go on with `RUN`, a run's id or a seat's name for its latest run")
	f.all.BoolVarP(&f.detach, "detach", "d", false, "run in the background, and print the run's id")
	f.all.BoolVar(&f.detached, home.DetachFlag, false, "")
	_ = f.all.MarkHidden(home.DetachFlag)
	f.all.StringVar(&f.wake, "wake", "", "")
	_ = f.all.MarkHidden("wake")
	f.all.BoolVar(&f.dryRun, "dry-run", false, "check the flags, the model and the seat, print the plan, and run nothing")
	command.MarkFlagsMutuallyExclusive("dry-run", "wake")
	f.model.add(command, "the model's `SPEC`, as listed above (default $USHER_MODEL)")
	f.budgets.add(command)
	f.seat.add(command)
	f.seat.addStrict(command)
	return command
}

func (f *runFlags) started(run protocols.Run) {
	if f.detached {
		home.Announce(run.ID)
	}
}

// runTask checks all that it can before it starts the daemon or makes a seat.
func (a *app) runTask(ctx context.Context, f *runFlags, task string) error {
	if strings.TrimSpace(task) == "" {
		return usagef("the task is empty; say in words what the model should do")
	}
	loop, err := a.newLoop(&f.model, &f.budgets, f.started)
	if err != nil {
		return err
	}
	return a.startRun(ctx, f, task, func(c *client.Client, seat string) (agentloop.Summary, error) {
		return loop.Run(ctx, c, seat, task)
	})
}

// startRun calls run in the flags' seat, or leaves the command's argument to a detached process.
func (a *app) startRun(ctx context.Context, f *runFlags, argument string, run func(*client.Client, string) (agentloop.Summary, error)) error {
	if _, err := f.seat.request(); err != nil {
		return err
	}
	daemon, err := a.connect(ctx)
	if err != nil {
		return err
	}
	defer daemon.Close()
	if f.dryRun {
		return a.planRun(ctx, daemon, f)
	}
	seat, err := a.useSeat(ctx, daemon, &f.seat)
	if err != nil {
		return err
	}
	if f.detach {
		return a.detach(ctx, f, seat.Name, argument)
	}
	a.note("Running %s in the seat %s. To watch it: usher watch %[2]s", f.model.spec, seat.Name)
	summary, err := a.within(ctx, daemon, seat.Name, &f.seat, func() (agentloop.Summary, error) { return run(daemon, seat.Name) })
	defer a.noteWakes(ctx, daemon, seat.Name, summary)
	return a.endRun(seat.Name, f.model, summary, err)
}

// explainOldDaemon adds the cure to a daemon's refusal of a field that the loop itself sent.
func explainOldDaemon(err error) error {
	if hasCode(err, protocols.BadRequest) && strings.Contains(err.Error(), "unknown field") {
		return fmt.Errorf("%w\nThe daemon is older than this program. End it with `usher stop`, which keeps the seats' files, and run again", err)
	}
	return err
}

// runReport is how a run went, for --json.
type runReport struct {
	Run           string           `json:"run"`
	Seat          string           `json:"seat"`
	Model         string           `json:"model"`
	Reason        agentloop.Reason `json:"reason"`
	Answer        string           `json:"answer"`
	Turns         int              `json:"turns"`
	Calls         int              `json:"calls"`
	InputTokens   int              `json:"input_tokens"`
	OutputTokens  int              `json:"output_tokens"`
	Cost          *float64         `json:"cost,omitempty"`
	Seconds       float64          `json:"seconds"`
	WaitedSeconds float64          `json:"waited_seconds"`
	// Files is a source for usher cp.
	Files string           `json:"files"`
	Error *protocols.Error `json:"error,omitempty"`
	workReport
}

// endRun reports a run, however it ended.
func (a *app) endRun(seat string, model modelFlags, s agentloop.Summary, err error) error {
	status, failure := runFailure(s.Reason, err)
	a.report(runReport{
		Run: s.Run, Seat: seat, Model: model.spec, Reason: s.Reason, Answer: s.Answer,
		Turns: s.Turns, Calls: s.Calls, InputTokens: s.InputTokens, OutputTokens: s.OutputTokens, Cost: s.Cost,
		Seconds: s.Worked.Round(time.Millisecond).Seconds(), WaitedSeconds: s.Waited.Round(time.Millisecond).Seconds(),
		Files: seat + ":/workspace", Error: failure, workReport: a.work,
	}, s.Answer)

	took := fmt.Sprintf("%.1f s", s.Worked.Seconds())
	if s.Cost != nil {
		took = dollars(s.Cost) + ", " + took
	}
	if s.Waited > 0 {
		took += fmt.Sprintf(" (and %.1f s waiting for you)", s.Waited.Seconds())
	}
	a.note("\n%s, %s in and %d out, %s.\n%s",
		count(s.Turns, "turn"), count(s.InputTokens, "token"), s.OutputTokens, took, a.whereFilesAre(seat))
	if err == nil {
		return nil
	}
	if s.Turns > 0 {
		again := s.Run
		if model.baseURL != "" { // not spelled out, since it may hold a password
			again += " --base-url URL"
		}
		a.note("To go on with it: usher run --resume %s [CORRECTION]", again)
	}
	return exitWith(status, explainOldDaemon(err))
}

// dollars writes a cost, or a dash for one that is not known.
func dollars(cost *float64) string {
	switch {
	case cost == nil:
		return "-"
	case *cost > 0 && *cost < 1:
		return fmt.Sprintf("$%.4f", *cost)
	}
	return fmt.Sprintf("$%.2f", *cost)
}

// runFailure gives the end of a run its exit status, and the form of the API's errors.
func runFailure(reason agentloop.Reason, err error) (int, *protocols.Error) {
	if err == nil {
		return 0, nil
	}
	switch reason {
	case agentloop.MaxTurns, agentloop.MaxCalls, agentloop.MaxTime, agentloop.MaxTokens, agentloop.MaxCost, agentloop.NoProgress:
		return statusBudget, &protocols.Error{Code: protocols.Limit, Message: err.Error()}
	case agentloop.Stopped:
		return statusFailed, &protocols.Error{Code: protocols.Interrupted, Message: err.Error()}
	case agentloop.Interrupted:
		return statusInterrupted, &protocols.Error{Code: protocols.Interrupted, Message: err.Error()}
	}
	return statusFailed, asFailure(err)
}
