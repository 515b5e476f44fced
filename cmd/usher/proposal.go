package main

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"usher/client"
	"usher/protocols"
)

// summarizeProposal is "+2 ~1 -3 a, b, c, …".
func summarizeProposal(p protocols.Proposal) string {
	d := p.Details()
	c := protocols.Commit{Added: d.Added, Changed: d.Changed, Removed: d.Removed}
	for _, change := range p.Changes[:min(len(p.Changes), 3)] {
		c.Paths = append(c.Paths, change.Path)
	}
	return describeChanges(c)
}

// proposalText is all that an apply would do, and all that it would not.
func proposalText(p protocols.Proposal) string {
	return visible(diffText(protocols.Diff{Changes: p.Changes}) + leftLines("Left out", p.LeftOut, p.LeftOutCount) + unshownLine(p))
}

// unshownLine comes last, since a mark on a path is lost in a long diff.
func unshownLine(p protocols.Proposal) string {
	var paths []string
	for _, c := range p.Changes {
		if c.NoPatch != "" {
			paths = append(paths, c.Path)
		}
	}
	if len(paths) == 0 {
		return ""
	}
	return fmt.Sprintf("Not shown, but part of an apply: the content of %s (%s)\n", count(len(paths), "file"), somePaths(paths, len(paths)))
}

func (a *app) showProposal(ctx context.Context, seat *client.Seat, name string, o client.ProposalOptions) error {
	p, err := a.proposalToRead(ctx, seat, o)
	if err != nil {
		return err
	}
	switch a.report(p, proposalText(p)); {
	case len(p.Changes) == 0:
		a.note("The seat %s has no change to apply.", name)
	case p.Folder == "":
		a.note("\nTo apply it, name the folder: usher history apply %s --work DIR", name)
	default:
		a.note("\nTo apply just this: usher history apply %s --at %d --hash %s", name, p.Commit, p.Hash)
	}
	return nil
}

func applyLook(item protocols.InboxItem) itemLook {
	d := item.Details.Apply
	return itemLook{
		gist: fmt.Sprintf("+%d ~%d -%d in %s", d.Added, d.Changed, d.Removed, d.Folder), deed: "changes the folder",
		facts: [][2]string{{"Folder", d.Folder}, {"Paths", fmt.Sprintf("%d added, %d changed, %d removed", d.Added, d.Changed, d.Removed)}},
	}
}

// proposalOf returns the changes that a pending item is about, or nil for any other item.
func (a *app) proposalOf(ctx context.Context, item protocols.InboxItem) (*protocols.Proposal, error) {
	if item.For != "apply" || item.Status != protocols.StatusPending {
		return nil, nil
	}
	c, err := a.connect(ctx)
	if err != nil {
		return nil, err
	}
	p, err := c.ProposalOf(ctx, item)
	return &p, err
}

// describeWhole is describeItem with the changes of a proposal.
func describeWhole(item protocols.InboxItem, p *protocols.Proposal) string {
	if p == nil {
		return describeItem(item)
	}
	return describeItem(item) + "\n" + proposalText(*p)
}

// describeWorkEntry words an entry about the folder that a seat is a copy of.
func describeWorkEntry(entry protocols.LedgerEntry) string {
	var check protocols.FolderCheck
	var e protocols.ApplyEvent
	_, _ = json.Unmarshal(entry.Body, &check), json.Unmarshal(entry.Body, &e) // an altered body gives fewer words
	what := fmt.Sprintf("commit %d to %s", e.Commit, check.Folder)
	switch who := userName(entry.Actor); e.Event {
	case "work":
		return "it is a copy of " + check.Folder
	case protocols.ApplyBegun:
		return who + " began to apply " + what
	case protocols.ApplyDone:
		return who + " applied " + what
	case protocols.ApplyFailed:
		return fmt.Sprintf("%s could not apply %s: %s", who, what, e.Error)
	case protocols.ApplyUndone:
		return who + " took back the apply of " + what
	}
	return strings.Join(strings.Fields(describeCheck(check)), " ")
}
