package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	agentloop "usher/agent-loop"
	"usher/client"
	"usher/internal/home"
	"usher/protocols"
)

// fire is the process that the daemon starts for a wake-up.
func (a *app) fire(ctx context.Context, id string) error {
	c, w, loop, err := a.wakeLoop(ctx, id)
	if err != nil {
		return err
	}
	defer c.Close()
	summary, err := a.within(ctx, c, w.Seat, &seatFlags{}, func() (agentloop.Summary, error) { return loop.Wake(ctx, c, w) })
	return a.endRun(w.Seat, modelFlags{spec: w.Model}, summary, err)
}

// wakeCheckCommand is how the daemon learns whether a firing would find its model.
func wakeCheckCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "check ID",
		Short:   "Check a wake-up's model, as its firing would",
		Example: "  usher wake check w3",
		Hidden:  true,
		Args:    needs("ID"),
		RunE: func(command *cobra.Command, args []string) error {
			_, _, _, err := a.wakeLoop(command.Context(), args[0])
			return err
		},
	}
}

// wakeLoop returns a loop with a wake-up's model and budgets.
func (a *app) wakeLoop(ctx context.Context, id string) (c *client.Client, w protocols.Wake, loop *agentloop.Loop, err error) {
	if err := refuseRemote("usher run --wake"); err != nil {
		return nil, w, nil, err
	}
	if c, err = a.connect(ctx); err == nil {
		w, err = c.Wake(ctx, id)
	}
	if err != nil {
		return nil, w, nil, err
	}
	s := w.Settings
	_ = os.Chdir(s.Dir) // a model that needs the folder says what it misses
	loop, err = a.newLoop(&modelFlags{spec: w.Model, tools: s.Tools, effort: s.Effort}, &budgetFlags{
		turns: home.Count(s.MaxTurns), calls: home.Count(s.MaxCalls), tokens: home.Count(s.MaxTokens),
		time: home.Duration(s.MaxTimeS * float64(time.Second)), cost: home.Dollars(s.MaxCost),
	}, nil)
	if err == nil && loop.Server() != w.Server { // else what a local server was told would go to a cloud
		err = fmt.Errorf("%s was at %s, and would now be at %s", w.Model, cmp.Or(w.Server, "its usual server"), cmp.Or(loop.Server(), "its usual server"))
	}
	if err == nil {
		return c, w, loop, nil
	}
	config, _ := a.config() // err has its fault
	if cure := agentloop.KeyCure(agentloop.Options{Model: w.Model, Config: config}, w.Server); cure != "" {
		err = protocols.Errorf(codeFailed, "a firing has no shell's variables and no --base-url. In %s, %s. (Without that: %s)", home.ConfigPath(), cure, err)
	}
	return nil, w, nil, err
}

// noteWakes tells of the wake-ups that a run has left. After Ctrl-C it removes them.
func (a *app) noteWakes(ctx context.Context, c *client.Client, seat string, run agentloop.Summary) {
	ctx = context.WithoutCancel(ctx)
	wakes, _ := c.Wakes(ctx, seat) // the run's outcome stands either way
	for _, w := range wakes {
		if w.Run == "" || w.Run != run.Run {
			continue
		}
		if run.Reason == agentloop.Interrupted {
			if _, err := c.RemoveWake(ctx, w.ID); err == nil {
				a.note("Removed its wake-up %s: %s.", w.ID, w.When)
				continue
			}
		}
		a.note("The task goes on at the wake-up %s: %s. To call that off: usher wake rm %[1]s", w.ID, w.When)
		a.warnOfWakes(w)
	}
}
