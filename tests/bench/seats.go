package main

import (
	"context"
	"errors"
	"fmt"

	"usher/protocols"
)

// seats measures what a seat costs before it has an application.
func (b *bench) seats(ctx context.Context) {
	name := func(i int) string { return fmt.Sprint("seat", i) }
	before := b.daemonMemory()
	b.time("Seat start, to its first screenshot", "20 ms", func(i int) error {
		if _, err := b.NewSeat(ctx, protocols.SeatRequest{Name: name(i)}); err != nil {
			return err
		}
		_, err := b.Seat(name(i)).See(ctx, protocols.SeeRequest{Image: true})
		return err
	})
	fmt.Fprintf(b.table, "Memory of an empty seat\t%.2f MB\t\t1 MB\n", float64(b.daemonMemory()-before)/float64(b.samples)/1e6)

	b.time("First command, which starts the sandbox", "", func(i int) error {
		_, err := b.Seat(name(i)).Sh(ctx, protocols.ShRequest{Command: "true"})
		return err
	})
	for i := range b.samples {
		b.err = errors.Join(b.err, b.RemoveSeat(ctx, name(i), true))
	}
}

func (b *bench) daemonMemory() int {
	total, err := privateMemory(b.daemon.PID)
	b.err = errors.Join(b.err, err)
	return total
}
