package main

import (
	"cmp"
	"context"
	"fmt"

	agentloop "usher/agent-loop"
	"usher/client"
	"usher/protocols"
)

// resumeTask goes on with a run that is over: in its seat and with its model, unless
// the flags name others.
func (a *app) resumeTask(ctx context.Context, f *runFlags, correction string) error {
	c, earlier, err := a.findRun(ctx, f.resume)
	if err != nil {
		return err
	}
	defer c.Close()
	if err := checkResumable(earlier, correction); err != nil {
		return exitWith(statusUsage, err)
	}
	if f.seat.name == "" {
		seat, err := c.Seat(earlier.Seat).Info(ctx)
		if err != nil && !hasCode(err, protocols.NoSeat) {
			return err
		}
		if seat.ID != earlier.SeatID {
			return protocols.Errorf(protocols.NoSeat, "the seat of %s was removed; name one to go on in, as with --seat %s", earlier.ID, earlier.Seat)
		}
		f.seat.name = earlier.Seat
	}
	if err := checkInherited(earlier); err != nil && f.model.spec == "" {
		return err
	}
	// The ledger has no base URL. Without it, what a local server was told would go to a cloud.
	inherits := f.model.spec == "" && f.model.baseURL == ""
	f.resume, f.model.spec = earlier.ID, cmp.Or(f.model.spec, earlier.Model)
	loop, err := a.newLoop(&f.model, &f.budgets, f.started)
	used := fmt.Sprintf("%s used %s at %s", earlier.ID, earlier.Model, cmp.Or(earlier.Server, "a server that the ledger does not name"))
	switch {
	case err != nil && inherits && earlier.Server != "":
		return exitWith(statusUsage, fmt.Errorf("%s, and now: %w", used, err))
	case err != nil:
		return err
	case inherits && loop.Server() != earlier.Server:
		return exitWith(statusUsage, fmt.Errorf("%s, and this run would use %s; give --base-url, or --model to move it", used, cmp.Or(loop.Server(), "its usual server")))
	}
	return a.startRun(ctx, f, correction, func(c *client.Client, seat string) (agentloop.Summary, error) {
		return loop.Resume(ctx, c, seat, earlier, correction)
	})
}

func checkResumable(run protocols.Run, correction string) error {
	switch {
	case run.Running:
		return fmt.Errorf("%s is still running; give it a word with `usher say %s TEXT`, or stop it first with `usher runs stop %[1]s`", run.ID, run.Seat)
	case run.Task == "" || run.Model == "":
		return fmt.Errorf("%s has no task for a model in the ledger; start a new run with `usher run TASK`", run.ID)
	case run.Reason == string(agentloop.Done) && correction == "":
		return fmt.Errorf("%s is done; say what is left to do, as in: usher run --resume %[1]s \"Also save a copy\"", run.ID)
	}
	return nil
}
