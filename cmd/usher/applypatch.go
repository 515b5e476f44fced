package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"usher/client"
	"usher/internal/proposal"
	"usher/protocols"
)

func (a *app) writePatch(ctx context.Context, seat *client.Seat, f applyFlags, file string) error {
	if file = cmp.Or(file, f.patch); file == "-" && a.json {
		return usagef("the patch goes to stdout; name a FILE for it, or leave --json out")
	}
	p, err := a.proposalToRead(ctx, seat, client.ProposalOptions{At: f.at, Names: true})
	if err := cmp.Or(err, f.checkHash(p)); err != nil {
		return err
	}
	var sides [2]io.ReadCloser
	for i := range sides {
		if sides[i], err = seat.ProposedFiles(ctx, p.Commit, i == 0); err != nil {
			return err
		}
		defer func() { _ = sides[i].Close() }()
	}
	var lacking []string
	write := func(w io.Writer) (err error) {
		lacking, err = proposal.WritePatch(ctx, w, p, sides[0], sides[1])
		return err
	}
	switch {
	case file != "-":
		if err := writeWhole(file, write); err != nil {
			return fmt.Errorf("cannot write %s: %w", file, err)
		}
		a.report(struct {
			protocols.ApplyDetails
			File string `json:"file"`
		}{p.Details(), file}, fmt.Sprintf("Wrote %s: %s", file, summarizeProposal(p)))
	case isTerminal(a.stdout):
		var text strings.Builder
		err = write(&text)
		a.say("%s", text.String())
	default:
		err = write(a.stdout)
	}
	if a.note("%s", leftLines("Left out", p.LeftOut, p.LeftOutCount)); len(lacking) > 0 {
		a.note("A patch cannot hold an empty folder, or a mode other than executable: %s", somePaths(lacking, len(lacking)))
	}
	return err
}
