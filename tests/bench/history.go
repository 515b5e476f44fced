package main

import (
	"context"
	"errors"
	"fmt"

	"usher/protocols"
)

// history measures commits and undo in a workspace of 50,000 files. What a
// call's history adds is its time less that of the same call in the first row.
func (b *bench) history(ctx context.Context) {
	seat := b.Seat("history")
	sh := func(command string) error {
		reply, err := seat.Sh(ctx, protocols.ShRequest{Command: command, TimeoutS: 600})
		if err == nil && reply.Exit != 0 {
			err = errors.New(reply.Text)
		}
		return err
	}
	_, err := b.NewSeat(ctx, protocols.SeatRequest{Name: "history"})
	b.err = errors.Join(b.err, err, sh("true"))
	b.time("Command that changes nothing, in an empty workspace", "", func(int) error { return sh("true") })

	b.err = errors.Join(b.err, sh(`mkdir -p {1..25}/{1..20} && for d in */*; do for f in {1..100}; do printf '%s %1000s' $d $f > $d/$f; done; done`))
	b.time("The same, among 50,000 files", "2 ms more", func(int) error { return sh("true") })
	b.time("Command that changes one of them", "50 ms more", func(i int) error { return sh(fmt.Sprintf("echo %d >> 7/7/%d", i, i%100+1)) })
	b.time("Its undo, which walks them all", "", func(int) error {
		done, err := seat.Undo(ctx)
		if err == nil && done.Commit.Changed != 1 {
			err = fmt.Errorf("it changed %d files", done.Commit.Changed)
		}
		return err
	})
	b.err = errors.Join(b.err, b.RemoveSeat(ctx, "history", true))
}
