package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"usher/protocols"
)

// seats measures what a seat costs before it has an application.
func (b *bench) seats(ctx context.Context) {
	name := func(i int) string { return fmt.Sprint("seat", i) }
	before := b.privateMemory()
	b.time("Seat start, to its first screenshot", "20 ms", func(i int) error {
		if _, err := b.NewSeat(ctx, protocols.SeatRequest{Name: name(i)}); err != nil {
			return err
		}
		_, err := b.Seat(name(i)).See(ctx, protocols.SeeRequest{Image: true})
		return err
	})
	fmt.Fprintf(b.table, "Memory of an empty seat\t%.2f MB\t\t1 MB\n", float64(b.privateMemory()-before)/float64(b.samples)/1e6)

	b.time("First command, which starts the sandbox", "", func(i int) error {
		_, err := b.Seat(name(i)).Sh(ctx, protocols.ShRequest{Command: "true"})
		return err
	})
	for i := range b.samples {
		b.err = errors.Join(b.err, b.RemoveSeat(ctx, name(i), true))
	}
}

// privateMemory returns the bytes that the daemon shares with no other process.
func (b *bench) privateMemory() (total int) {
	rollup, err := os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", b.daemon.PID))
	b.err = errors.Join(b.err, err)
	for line := range strings.Lines(string(rollup)) {
		var field string
		var kB int
		if _, err := fmt.Sscan(line, &field, &kB); err == nil && strings.HasPrefix(field, "Private_") {
			total += kB << 10
		}
	}
	return total
}
