package main

import (
	"context"
	"fmt"
	"io"
	"slices"

	"usher/client"
	"usher/internal/steps"
	"usher/protocols"
)

// exportSteps writes a run as a file for usher play.
func (a *app) exportSteps(ctx context.Context, name, output string) error {
	c, run, err := a.findRun(ctx, name)
	if err != nil {
		return err
	} else if run.Running {
		return fmt.Errorf("%s is still running; wait for its end, or stop it with `usher runs stop %[1]s`", run.ID)
	}
	var exporter steps.Exporter
	if err := a.readRun(ctx, c, run, &exporter); err != nil {
		return err
	}
	data, calls, notes := exporter.File()
	if calls == 0 {
		return fmt.Errorf("%s carried out no step or command, so there is nothing to play; `usher runs ls` lists the others", run.ID)
	}
	for _, note := range notes {
		a.note("Line %d: %s.", note.Line, note.Text)
	}
	complete := !slices.ContainsFunc(notes, func(n steps.Note) bool { return n.Missing })
	if !complete {
		a.note(`The file does not play until the lines that have "missing" are mended.`)
	}
	write := func(w io.Writer) error {
		_, err := io.WriteString(w, safeJSON(string(data)))
		return err
	}
	if output == "" || output == "-" {
		return write(a.stdout)
	}
	if err := writeWhole(output, write); err != nil {
		return fmt.Errorf("cannot write %s: %w", output, err)
	}
	a.report(map[string]any{"run": run.ID, "file": output, "calls": calls, "complete": complete, "notes": append([]steps.Note{}, notes...)},
		fmt.Sprintf("Wrote %s of %s to %s.", count(calls, "call"), run.ID, output))
	return nil
}

// readRun gives the exporter all that happened in the seat during a run, and during those that it resumes.
func (a *app) readRun(ctx context.Context, c *client.Client, run protocols.Run, exporter *steps.Exporter) error {
	if run.Resumes != "" {
		earlier, err := c.Run(ctx, run.Resumes)
		if err == nil {
			err = a.readRun(ctx, c, earlier, exporter)
		}
		if err != nil {
			return err
		}
	}
	own, err := a.selectEntries(ctx, client.LedgerFilter{Run: run.ID, Without: "net"})
	if err != nil {
		return err
	}
	all := selection{client: c, filter: client.LedgerFilter{Seat: run.SeatID, Without: "net", Since: run.Started}, last: own.last}
	return all.each(ctx, func(e protocols.LedgerEntry) error {
		exporter.Add(e, e.Run == run.ID)
		return nil
	})
}
