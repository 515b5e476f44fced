package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"usher/client"
	"usher/protocols"
)

// runPlan is what a run would do, for --dry-run.
type runPlan struct {
	Model   string `json:"model"`
	Server  string `json:"server,omitempty"`
	Resumes string `json:"resumes,omitempty"`
	protocols.Contract
	// Copy is what --work would copy.
	Copy    *copied `json:"copy,omitempty"`
	Budgets budgets `json:"budgets"`
}

// planRun makes the checks of the seat that a run would, and prints its plan.
func (a *app) planRun(ctx context.Context, c *client.Client, f *runFlags) error {
	config, err := a.config()
	if err != nil {
		return err
	}
	plan := runPlan{Model: f.model.spec, Server: f.model.server, Resumes: f.resume, Budgets: f.budgets.inForce(config)}
	seat, err := findSeat(ctx, c, &f.seat)
	if err == nil {
		plan.Contract, err = c.Contract(ctx, seat.Name)
	} else if hasCode(err, protocols.NoSeat) {
		err = a.planSeat(ctx, c, &f.seat, &plan)
	}
	if err == nil && f.seat.strict && plan.Work == "" {
		err = errNothingStrict(plan.Seat)
	}
	if err == nil {
		a.report(plan, plan.describe())
		a.note("\nNothing was run. `usher contract` says what an agent may and may not do.")
	}
	return err
}

func (a *app) planSeat(ctx context.Context, c *client.Client, f *seatFlags, plan *runPlan) error {
	request, err := a.seatRequest(f)
	if err != nil {
		return err
	}
	if plan.Contract, err = c.PlanSeat(ctx, request); err != nil {
		return err
	}
	if plan.Seat = f.name; f.work == "" { // a name that was drawn would not be the run's
		return nil
	} else if plan.KeptFiles {
		return errKeptFiles(f.name)
	}
	size, err := a.pack(upload{source: f.work, exclude: f.exclude}, func(stream io.Reader) error {
		_, err := io.Copy(io.Discard, stream)
		return err
	})
	if err != nil {
		return fmt.Errorf("cannot copy %s: %w", f.work, err)
	}
	plan.Copy = &size
	plan.Work, err = spellFolder(f.work)
	return err
}

func (p runPlan) describe() string {
	seat, work := "a new one", ""
	switch {
	case p.Exists:
		seat = p.Seat + ", which exists"
	case p.KeptFiles:
		seat = p.Seat + ", made anew with the files that it left"
	case p.Seat != "":
		seat = p.Seat + ", a new one"
	}
	if p.Work != "" {
		work = "a copy of " + p.Work
	}
	if p.Copy != nil {
		work += ": " + p.Copy.String()
	}
	var text strings.Builder
	for _, row := range [][2]string{
		{"Model", strings.TrimSuffix(p.Model+" at "+p.Server, " at ")},
		{"Resumes", p.Resumes},
		{"Seat", fmt.Sprintf("%s, %dx%d", seat, p.Size[0], p.Size[1])},
		{"Work", work},
		{"System", cmp.Or(p.Image, "the host's")},
		{"Mounts", cmp.Or(strings.Join(p.Mounts, ", "), "none")},
		{"Hosts", cmp.Or(strings.Join(p.Allow, ", "), "none")},
		{"Ports", strings.Trim(fmt.Sprint(p.Forward), "[]")},
		{"Variables", strings.Join(p.Env, ", ")},
		{"Secrets", strings.Join(p.Secrets, ", ")},
		{"Caps", describeCaps(p.Contract)},
		{"Budgets", p.Budgets.String()},
	} {
		if row[1] != "" {
			fmt.Fprintf(&text, "%-10s %s\n", row[0], unbroken(row[1]))
		}
	}
	return text.String()
}
