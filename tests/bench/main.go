// Bench measures bin/usher through its public API, with the ledger on, and prints
// a table. docs/performance.md has the method.
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"usher/client"
	"usher/protocols"
)

const program = "bin/usher"

// part is some rows that can be measured without the others.
type part struct {
	name    string
	samples int // for each row, unless a flag gives another number
	measure func(*bench, context.Context)
}

var parts = []part{
	{"seats", 100, (*bench).seats},
	{"history", 100, (*bench).history},
	{"memory", 100, (*bench).memory},
	{"widgets", 100, (*bench).widgets},
	{"large", 100, (*bench).large},
	{"vnc", 60, (*bench).vnc},
	{"peers-start", 30, (*bench).peersStart},
	{"peers-empty", 40, (*bench).peersEmpty},
	{"peers-editor", 8, (*bench).peersEditor},
	{"peers-png", 30, (*bench).peersPNG},
	{"peers-outline", 30, (*bench).peersOutline},
	{"peers-idle", 5, (*bench).peersIdle},
	{"peers-typing", 3, (*bench).peersTyping},
	{"peers-click", 30, (*bench).peersClick},
}

var (
	only    = flag.String("only", "", "measure the parts whose names match this `pattern`")
	samples = flag.Uint("samples", 0, "take this `number` of samples for each row, in place of the part's own")
	plotTo  = flag.String("plot", "", "draw the ratios to the peers in this SVG `file`")
)

func main() {
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	chosen, err := choose(*only)
	if err == nil {
		err = run(ctx, chosen)
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// choose returns the parts whose names match a pattern.
func choose(pattern string) (chosen []part, err error) {
	wanted, err := regexp.Compile(pattern)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, p := range parts {
		names = append(names, p.name)
		if wanted.MatchString(p.name) {
			chosen = append(chosen, p)
		}
	}
	if chosen == nil {
		return nil, fmt.Errorf("no part matches %q; the parts are %s", pattern, strings.Join(names, ", "))
	}
	return chosen, nil
}

// bench measures nothing more after the first error.
type bench struct {
	*client.Client
	daemon  protocols.Daemon
	samples int
	made    int               // seats, to name the next
	table   *tabwriter.Writer // of Usher alone, and of VNC
	rows    []*row            // beside the peers
	err     error
}

func run(ctx context.Context, chosen []part) error {
	b := &bench{table: tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)}
	if !strings.HasPrefix(chosen[0].name, "peers") {
		fmt.Fprintln(b.table, "\tMedian\t95th percentile\tGoal")
	}
	for _, p := range chosen {
		start := time.Now()
		if err := b.measure(ctx, p); err != nil {
			b.err = fmt.Errorf("%s: %w", p.name, err)
			break
		}
		fmt.Fprintf(os.Stderr, "%s took %.0f s\n", p.name, time.Since(start).Seconds())
	}
	err := errors.Join(b.err, b.table.Flush())
	if b.rows != nil {
		fmt.Println()
		printRows(os.Stdout, b.rows)
	}
	if err == nil && *plotTo != "" {
		err = os.WriteFile(*plotTo, plot(b.rows), 0o644)
	}
	return err
}

// measure gives a part a daemon of its own, whose heap no other part has grown.
func (b *bench) measure(ctx context.Context, p part) (err error) {
	home, err := os.MkdirTemp("", "usher-bench-")
	if err != nil {
		return err
	}
	usher := func(args ...string) *exec.Cmd {
		command := exec.CommandContext(context.WithoutCancel(ctx), program, args...)
		command.Env, command.Stderr = append(os.Environ(), "USHER_HOME="+home, "USHER_FIREWALL=off"), os.Stderr
		return command
	}
	defer func() { err = errors.Join(err, usher("stop", "--json").Run(), os.RemoveAll(home)) }()
	status, err := usher("status", "--json").Output()
	if err != nil {
		return err
	}
	if err := json.Unmarshal(status, &b.daemon); err != nil {
		return err
	}
	b.Client = client.New(client.Options{Socket: b.daemon.Socket})
	defer b.Close()

	b.samples = cmp.Or(int(*samples), p.samples)
	p.measure(b, ctx)
	return b.err
}

// time prints how long do takes.
func (b *bench) time(name, goal string, do func(i int) error) {
	times := make([]time.Duration, b.samples)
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
	ms := func(percentile int) float64 { return times[b.samples*percentile/100].Seconds() * 1000 }
	fmt.Fprintf(b.table, "%s\t%.1f ms\t%.1f ms\t%s\n", name, ms(50), ms(95), goal)
}
