// Bench measures bin/usher through its public API, with the ledger on, and prints
// a table. docs/performance.md has the method.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"text/tabwriter"
	"time"

	"usher/client"
	"usher/protocols"
)

const (
	program = "bin/usher"
	samples = 100
)

func main() {
	if err := run(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// bench has a daemon of its own. After the first error it measures nothing more.
type bench struct {
	*client.Client
	daemon protocols.Daemon
	table  *tabwriter.Writer
	err    error
}

func run(ctx context.Context) (err error) {
	home, err := os.MkdirTemp("", "usher-bench-")
	if err != nil {
		return err
	}
	usher := func(args ...string) *exec.Cmd {
		command := exec.CommandContext(ctx, program, args...)
		command.Env, command.Stderr = append(os.Environ(), "USHER_HOME="+home, "USHER_FIREWALL=off"), os.Stderr
		return command
	}
	defer func() { err = errors.Join(err, usher("stop", "--json").Run(), os.RemoveAll(home)) }()
	status, err := usher("status", "--json").Output()
	if err != nil {
		return err
	}
	b := &bench{table: tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)}
	if err := json.Unmarshal(status, &b.daemon); err != nil {
		return err
	}
	b.Client = client.New(client.Options{Socket: b.daemon.Socket})
	defer b.Close()

	fmt.Fprintln(b.table, "\tMedian\t95th percentile\tGoal")
	b.seats(ctx)
	b.history(ctx)
	b.memory(ctx)
	b.widgets(ctx)
	b.large(ctx)
	b.vnc(ctx)
	return errors.Join(b.err, b.table.Flush())
}

// time prints how long do takes.
func (b *bench) time(name, goal string, do func(i int) error) {
	times := make([]time.Duration, samples)
	for i := range times {
		if b.err != nil {
			return
		}
		start := time.Now()
		if err := do(i); err != nil {
			b.err = fmt.Errorf("%s: %w", name, err)
		}
		times[i] = time.Since(start)
	}
	slices.Sort(times)
	ms := func(percentile int) float64 { return times[samples*percentile/100].Seconds() * 1000 }
	fmt.Fprintf(b.table, "%s\t%.1f ms\t%.1f ms\t%s\n", name, ms(50), ms(95), goal)
}
