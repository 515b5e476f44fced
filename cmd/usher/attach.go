package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	agentloop "usher/agent-loop"
	"usher/client"
	"usher/protocols"
)

// attachBacklog is how many of a run's entries attach looks back over.
const attachBacklog = 10_000

func runsAttachCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "attach [RUN]",
		Short: "Show a run's steps, and follow it to its end",
		Long: `Show a run's steps so far on stderr, and follow it to its end. The answer goes to stdout, and the
exit status is the run's. Ctrl-C only detaches. RUN is a run's id, or a seat's name for the
latest run in it; without it, the latest run of all.`,
		Example: `  run=$(usher run "Tidy the folder" --detach) && usher runs attach $run`,
		Args:    needs("[RUN]"),
		RunE: func(command *cobra.Command, args []string) error {
			return a.attach(command.Context(), optional(args))
		},
	}
}

func (a *app) attach(ctx context.Context, name string) error {
	c, run, err := a.findRun(ctx, name)
	if err != nil {
		return err
	}
	a.note("%s in the seat %s: %s", run.ID, run.Seat, oneLine(run.Task, 200))
	f := &follower{app: a, run: run, asked: map[string]bool{}}
	if err := f.follow(ctx, c); ctx.Err() != nil {
		a.note("Detached; the run goes on. To stop it: usher runs stop %s", run.ID)
		return exitWith(statusInterrupted, nil)
	} else if err != nil {
		return err
	}
	if run, err = c.Run(ctx, run.ID); err != nil {
		return err
	}
	a.report(run, run.Answer)
	a.note("\n%s", filesHint(run.Seat))
	if seat, _ := c.Seat(run.Seat).Info(ctx); seat.Work != nil { // it may have been removed
		a.note("To read its proposal: usher history diff %s --proposal", run.Seat)
	}
	return runOutcome(run)
}

// runOutcome is the error with which a run's own command ended.
func runOutcome(run protocols.Run) error {
	words := "the run ended as " + runState(run)
	switch run.Reason {
	case string(agentloop.Done):
		return nil
	case protocols.RunLost:
		words = "the run was lost: its process or the daemon went away before its end"
	}
	err := errors.New(cmp.Or(run.Error, words))
	status, _ := runFailure(agentloop.Reason(run.Reason), err)
	return exitWith(status, err)
}

// follower shows a run as it goes.
type follower struct {
	*app
	run   protocols.Run
	calls int
	held  bool
	asked map[string]bool // the requests that have been shown as pending
}

// follow returns when the run has ended.
func (f *follower) follow(ctx context.Context, c *client.Client) error {
	entries, err := c.Ledger(ctx, client.LedgerFilter{Run: f.run.ID, Without: "net", Last: attachBacklog})
	if err != nil || slices.ContainsFunc(entries, f.show) || !f.run.Running {
		return err
	}
	for event, err := range c.Events(ctx, entries[len(entries)-1].Seq) {
		switch {
		case err != nil:
			return err
		case event.Seats != nil:
			f.showHold(*event.Seats)
		case event.Inbox != nil:
			f.showRequests(*event.Inbox)
		case event.Entry != nil && f.show(*event.Entry):
			return nil
		}
	}
	return nil
}

// show prints an entry if it concerns the run, and reports whether it is its end.
// Steps come from the intent, which has none of the text that they type.
func (f *follower) show(entry protocols.LedgerEntry) (end bool) {
	if entry.Run != f.run.ID && (entry.Seat != f.run.SeatID || entry.Run != "" || entry.Kind == "watch") {
		return false
	}
	var call callBody
	_ = json.Unmarshal(entry.Body, &call) // a purged body shows as a call with no name
	switch words := describeEntry(entry); {
	case words != "":
		f.note("     %s", oneLine(words, 200))
	case entry.Run == "" || call.Reply.Status == string(protocols.StatusPending) || call.isPoll() && entry.Kind == "intent":
	case entry.Kind == "intent":
		f.calls++
		f.note("%3d  %s", f.calls, oneLine(describeCall(call.Tool, call.Args), 200))
	case entry.Kind == "result":
		f.note("     → %s", call.outcome())
	}
	return entry.Kind == "end"
}

// isPoll reports whether a call only asks after an earlier request.
func (b callBody) isPoll() bool {
	var request protocols.AskRequest
	return b.Tool == "ask" && json.Unmarshal(b.Args, &request) == nil && request.ID != ""
}

func (f *follower) showHold(seats []protocols.Seat) {
	held := slices.ContainsFunc(seats, func(s protocols.Seat) bool { return s.ID == f.run.SeatID && s.Held != nil })
	if held && !f.held {
		f.note("     %s", heldHint(f.run.Seat))
	}
	f.held = held
}

func (f *follower) showRequests(items []protocols.InboxItem) {
	for _, item := range items {
		if item.Run == f.run.ID && item.Status == protocols.StatusPending && !f.asked[item.ID] {
			f.asked[item.ID] = true
			f.note("%s", indent("     ", strings.Join([]string{
				fmt.Sprintf("The agent waits for %s:", item.For), itemBody(item), replyHint(item),
			}, "\n")))
		}
	}
}
