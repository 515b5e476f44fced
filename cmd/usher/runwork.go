package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	agentloop "usher/agent-loop"
	"usher/client"
	"usher/internal/archive"
	"usher/internal/proposal"
	"usher/protocols"
)

func (f *seatFlags) addStrict(command *cobra.Command) {
	command.Flags().BoolVar(&f.strict, "strict", false, "fail if the --work folder changes during the run")
}

func errNothingStrict(seat string) error {
	return usagef("--strict checks the folder of --work, and the seat %s has none", seat)
}

// workReport is how a run has left the folder that its seat is a copy of.
type workReport struct {
	Check    *protocols.FolderCheck  `json:"folder_check,omitempty"`
	Proposal *protocols.ApplyDetails `json:"proposal,omitempty"`
	// Item is the id of the proposal in the inbox.
	Item string `json:"inbox_item,omitempty"`
	text string
}

// workRun is a run's part in its seat's folder. That of a seat without one is nil, and does nothing.
type workRun struct {
	*app
	daemon *client.Client
	name   string
	folder string
	strict bool
	before *proposal.Survey
	// failure is why there is no survey.
	failure error
	// conflicts keep the proposal from being applied, at the run's end.
	conflicts proposal.Conflicts
}

// beginWork brings the folder's changes into a seat, and notes how the folder is. Only with --strict does a
// fault in that keep the run from starting.
func (a *app) beginWork(ctx context.Context, c *client.Client, name string, f *seatFlags) (*workRun, error) {
	info, err := c.Seat(name).Info(ctx)
	if err == nil && info.Work == nil && f.strict {
		err = errNothingStrict(name)
	}
	if err != nil || info.Work == nil {
		return nil, err
	}
	r := &workRun{app: a, daemon: c, name: name, folder: info.Work.Folder, strict: f.strict}
	w, err := a.openWork(ctx, c.Seat(name), "")
	if err == nil {
		defer w.Close()
		if !f.copied {
			a.catchUp(ctx, w)
		}
		r.before, err = w.survey(ctx, nil)
	}
	if r.failure = err; f.strict || ctx.Err() != nil {
		return r, err
	}
	return r, nil
}

// catchUp is a sync that stops nothing.
func (a *app) catchUp(ctx context.Context, w *workFolder) {
	if done, err := a.sync(ctx, w, ""); err != nil {
		a.note("The copy lacks the later changes of %s: %v", w.work.Folder, err)
	} else {
		a.note("%s", w.describeSync(done))
	}
}

// catchUpSeat is catchUp for a session that is no run.
func (a *app) catchUpSeat(ctx context.Context, seat *client.Seat) {
	w, err := a.openWork(ctx, seat, "")
	if err != nil {
		a.note("The copy lacks the later changes of its folder: %v", err)
		return
	}
	defer w.Close()
	a.catchUp(ctx, w)
}

func (w *workFolder) survey(ctx context.Context, earlier *proposal.Survey) (*proposal.Survey, error) {
	patterns, err := w.exclude()
	if err != nil {
		return nil, err
	}
	excluded, err := archive.Excluder(patterns)
	if err != nil {
		return nil, err
	}
	return w.Survey(ctx, excluded, earlier)
}

// end records whether the folder is untouched, lists the proposal, and leaves both in the app for the run's
// report. Its error is that of --strict.
func (r *workRun) end(ctx context.Context, run string) error {
	if r == nil || run == "" {
		return nil
	}
	ctx = context.WithoutCancel(ctx) // a second Ctrl-C ends the process
	seat := r.daemon.Seat(r.name)
	check, p, err := r.look(ctx, seat)
	if check.Run, check.Folder = run, r.folder; err != nil {
		check.Error = err.Error()
	}
	r.work = workReport{Check: &check, text: describeCheck(check)}
	recorded := seat.RecordCheck(ctx, check)
	if recorded != nil {
		r.work.text += fmt.Sprintf("The ledger lacks that check: %v\n", recorded)
	}
	if item, _ := seat.Offer(ctx); p != nil { // `usher inbox` offers it too
		r.work.Proposal, r.work.Item = new(p.Details()), item.ID
		r.work.text += r.describeProposal(*p, item.ID)
	}
	if !r.strict || check.Untouched && recorded == nil {
		return nil
	}
	return errors.New("--strict fails the run, as " + r.folder + " is not shown to be untouched")
}

// endCutShort is end for a run that did not get so far. That has failed either way, and records its own end
// first, since a stop does not wait long for it.
func (r *workRun) endCutShort(ctx context.Context, run string) {
	if r != nil && r.work.Check == nil {
		_ = r.end(ctx, run)
	}
}

func (r *workRun) look(ctx context.Context, seat *client.Seat) (check protocols.FolderCheck, _ *protocols.Proposal, err error) {
	w, err := r.openWork(ctx, seat, "")
	if err != nil {
		return check, nil, err
	}
	defer w.Close()
	var found *protocols.Proposal
	if p, err := w.review(ctx, client.ProposalOptions{Names: true}); err == nil {
		found = &p
		r.conflicts, _ = errors.AsType[proposal.Conflicts](w.Check(p))
	} else {
		r.note("Cannot work out the proposal: %v", err)
	}
	if r.failure != nil {
		return check, found, r.failure
	}
	after, err := w.survey(ctx, r.before)
	if err == nil {
		check, err = w.Compare(r.before, after)
	}
	return check, found, err
}

// within does a model's run between beginWork and end.
func (a *app) within(ctx context.Context, c *client.Client, seat string, f *seatFlags, run func() (agentloop.Summary, error)) (agentloop.Summary, error) {
	work, err := a.beginWork(ctx, c, seat, f)
	if err != nil {
		return agentloop.Summary{}, err
	}
	a.answered = func(run string) error { return work.end(ctx, run) }
	summary, err := run()
	work.endCutShort(ctx, summary.Run)
	return summary, err
}

func describeCheck(c protocols.FolderCheck) string {
	switch {
	case c.Error != "":
		return fmt.Sprintf("Cannot tell whether %s is untouched: %s\n", c.Folder, c.Error)
	case c.Untouched && c.Applied > 0:
		return fmt.Sprintf("%s is untouched, but for the %s that you applied.\n", c.Folder, count(c.Applied, "path"))
	case c.Untouched:
		return c.Folder + " is untouched.\n"
	}
	text := c.Folder + " has changed during the run:\n"
	for _, d := range c.Differences {
		text += fmt.Sprintf("  %s: %s\n", oneLine(d.Path, 400), d.What)
	}
	if more := c.DifferenceCount - len(c.Differences); more > 0 {
		text += fmt.Sprintf("  and %d more\n", more)
	}
	return text
}

func (r *workRun) describeProposal(p protocols.Proposal, item string) string {
	const shown = 20
	leftOut := leftLines("Left out", p.LeftOut[:min(len(p.LeftOut), shown)], p.LeftOutCount)
	if len(p.Changes) == 0 {
		return "The seat has no change to apply.\n" + leftOut
	}
	first := protocols.Diff{Changes: p.Changes[:min(len(p.Changes), shown)], More: max(len(p.Changes)-shown, 0)}
	apply := "usher history apply " + r.name
	if len(r.conflicts) > 0 {
		apply = fmt.Sprintf("first settle %s with usher seat sync %s", somePaths(r.conflicts, len(r.conflicts)), r.name)
	} else if item != "" {
		apply += ", or usher inbox approve " + item
	}
	return strings.Join([]string{
		"The seat proposes:", indent("  ", visible(diffText(first)+leftOut)),
		"To read it:  usher history diff " + r.name + " --proposal", "To apply it: " + apply,
	}, "\n") + "\n"
}

// whereFilesAre ends a run's notes.
func (a *app) whereFilesAre(seat string) string {
	if a.work.Proposal != nil {
		return a.work.text
	}
	return a.work.text + filesHint(seat)
}
