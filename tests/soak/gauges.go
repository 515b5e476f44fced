package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"text/tabwriter"
)

// A gauge is something that must stay flat, or under a cap.
type gauge struct {
	name string
	read func(d *daemon, metrics map[string]float64) float64
	// most is what it may be at the end, given its start and the last metrics.
	most func(start float64, metrics map[string]float64) float64
}

var gauges = []gauge{
	{"Memory, MB", func(d *daemon, _ map[string]float64) float64 { return megabytes(proc(d.PID, "status"), "RssAnon") }, flat(1.25, 16)},
	{"Heap goal, MB", metric("go_memstats_next_gc_bytes", mb), flat(1.15, 8)},
	{"Mappings", func(d *daemon, _ map[string]float64) float64 { return lines(proc(d.PID, "maps")) }, flat(1.1, 32)},
	{"Descriptors", metric("process_open_fds", 1), flat(1, 8)},
	{"Goroutines", metric("go_goroutines", 1), flat(1, 4)},
	{"Processes", func(d *daemon, _ map[string]float64) float64 { return float64(len(family(d.PID))) }, flat(1, 1)},
	{"Mounts", (*daemon).mounts, flat(1, 0)},
	{"Cgroups", (*daemon).countCgroups, flat(1, 0)},
	{"Seats' folders", func(d *daemon, _ map[string]float64) float64 {
		folders, _ := os.ReadDir(filepath.Join(d.Home, "seats"))
		return float64(len(folders))
	}, flat(1, 0)},
}

var diskGauges = []gauge{
	{"The lasting seat, MB", disk("seats"), under(128)},
	{"Ledger, MB", disk("ledger.db*"), mostLedger},
	{"Inbox and notes, MB", func(d *daemon, _ map[string]float64) float64 {
		return onDisk(d.Home, "inbox.db*") + onDisk(d.Home, "memory.db*")
	}, under(16)},
	{"Logs, MB", disk("daemon*.log"), under(9)},
}

func metric(name string, unit float64) func(*daemon, map[string]float64) float64 {
	return func(_ *daemon, metrics map[string]float64) float64 { return metrics[name] / unit }
}

func disk(pattern string) func(*daemon, map[string]float64) float64 {
	return func(d *daemon, _ map[string]float64) float64 { return onDisk(d.Home, pattern) }
}

func flat(factor, slack float64) func(float64, map[string]float64) float64 {
	return func(start float64, _ map[string]float64) float64 { return start*factor + slack }
}

func under(limit float64) func(float64, map[string]float64) float64 { return flat(0, limit) }

// mostLedger allows the cap on results, the WAL and the reserve, and what each entry keeps for good.
func mostLedger(_ float64, metrics map[string]float64) float64 {
	const fixed, perEntry = 16 << 20, 750
	return (ledgerResults + fixed + perEntry*metrics["usher_ledger_entries"]) / mb
}

func lines(text string) float64 { return float64(strings.Count(text, "\n")) }

// mounts counts those of the sandboxes, and those in the state folder.
func (d *daemon) mounts(map[string]float64) (n float64) {
	seen := map[string]bool{"": true} // a zombie has no namespace
	for _, pid := range family(d.PID) {
		space, _ := os.Readlink(fmt.Sprintf("/proc/%d/ns/mnt", pid))
		if pid == d.PID {
			n += float64(strings.Count(proc(pid, "mountinfo"), " "+d.dir))
		} else if !seen[space] {
			n += lines(proc(pid, "mountinfo"))
		}
		seen[space] = true
	}
	return n
}

// cgroups are those that a daemon was seen to hold open. Their names do not tell whose they are.
type cgroups struct {
	mu   sync.Mutex
	dirs map[string]bool
}

func (d *daemon) noteCgroups() {
	open, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", d.PID))
	d.cgroups.mu.Lock()
	defer d.cgroups.mu.Unlock()
	for _, fd := range open {
		if dir, _ := os.Readlink(fd); strings.HasPrefix(dir, "/sys/fs/cgroup/") && strings.HasPrefix(filepath.Base(dir), "usher-") {
			d.cgroups.dirs[dir] = true
		}
	}
}

// countCgroups counts those that still exist.
func (d *daemon) countCgroups(map[string]float64) float64 {
	d.noteCgroups()
	d.cgroups.mu.Lock()
	defer d.cgroups.mu.Unlock()
	maps.DeleteFunc(d.cgroups.dirs, func(dir string, _ bool) bool {
		_, err := os.Stat(dir)
		return err != nil
	})
	return float64(len(d.cgroups.dirs))
}

// readings has the samples of each gauge.
type readings struct {
	samples map[string][]float64
	metrics map[string]float64 // the latest
}

func (r *readings) take(ctx context.Context, d *daemon) (err error) {
	d.Close() // idle connections are the caller's, and no leak
	if r.metrics, err = d.metrics(ctx); err != nil {
		return err
	}
	for _, g := range slices.Concat(gauges, diskGauges) {
		r.samples[g.name] = append(r.samples[g.name], g.read(d, r.metrics))
	}
	return nil
}

// thirds picks one of the first, middle and last few samples.
func thirds(samples []float64, pick func([]float64) float64) (start, middle, end float64) {
	n := min(5, (len(samples)+2)/3)
	return pick(samples[:n]), pick(samples[(len(samples)-n)/2:][:n]), pick(samples[len(samples)-n:])
}

// judge prints the table, and names what has grown too much.
func (r *readings) judge() (err error) {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	_, _ = fmt.Fprintln(table, "\tStart\tMiddle\tEnd\tAt most")
	for i, g := range slices.Concat(gauges, diskGauges) {
		pick := slices.Min[[]float64] // a leak raises the floor, and work in passing only the peaks
		if i >= len(gauges) {
			pick = slices.Max[[]float64]
		}
		start, middle, end := thirds(r.samples[g.name], pick)
		most := g.most(start, r.metrics)
		_, _ = fmt.Fprintf(table, "%s\t%.4g\t%.4g\t%.4g\t%.4g\n", g.name, start, middle, end, most)
		if i >= len(gauges) { // a cap holds at all times
			end = slices.Max(r.samples[g.name])
		}
		if end > most {
			err = errors.Join(err, fmt.Errorf("%s: grew from %.4g to %.4g, past %.4g", g.name, start, end, most))
		}
	}
	return errors.Join(table.Flush(), err)
}
