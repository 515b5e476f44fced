package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"text/tabwriter"
	"time"
)

// No more seats start once ours use mostUsedMB, or the machine has under leastLeftMB.
const mostUsedMB, leastLeftMB = 8000, 6000

// A crowd is seats of one kind.
type crowd struct {
	name  string
	batch int // started at once
	start func(*driver)
	work  func(*driver)
}

var (
	emptySeats = crowd{"Empty seats", 50,
		func(v *driver) { v.create(); v.screenshot() },
		func(v *driver) { v.copyAndPaste(); v.seeEmpty(); v.screenshot() }}
	editors = crowd{"Seats with an editor", 5,
		func(v *driver) { v.create(); v.openEditor() },
		func(v *driver) { v.edit(); v.sh("echo "+v.name, v.name+"\n"); v.screenshot() }}
)

// A level is what so many seats cost.
type level struct {
	seats    int
	start    time.Duration // of all so far
	all      time.Duration // for all to do their work at once
	daemonMB float64
	totalMB  float64
}

// gather grows a crowd tenfold at a time, up to most seats, and prints what each level costs.
func (c crowd) gather(ctx context.Context, d *daemon, most int) (levels []level, err error) {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	_, _ = fmt.Fprintf(table, "%s\tStarted in\tAll driven at once in\tDaemon\tAll processes\tFor each\n", c.name)
	defer func() { err = errors.Join(err, table.Flush()) }()
	_, idleMB := d.memory()
	var seats []*driver
	var starting time.Duration
	for goal, room := 1, error(nil); len(seats) < most && room == nil; goal *= 10 {
		for len(seats) < min(goal, most) {
			if room = d.checkRoom(); room != nil {
				break
			}
			first := len(seats)
			for n := first; n < min(first+c.batch, goal, most); n++ {
				seats = append(seats, d.drive(ctx, fmt.Sprint("seat", n)))
			}
			took, err := together(seats[first:], c.start)
			if starting += took; err != nil {
				return levels, err
			}
		}
		if len(seats) == 0 {
			return nil, room
		}
		l := level{seats: len(seats), start: starting}
		var times [3]time.Duration
		for i := range times {
			if times[i], err = together(seats, c.work); err != nil {
				return levels, err
			}
		}
		slices.Sort(times[:])
		l.all = times[1]
		l.daemonMB, l.totalMB = d.memory()
		levels = append(levels, l)
		_, _ = fmt.Fprintf(table, "%d\t%.2f s\t%.3f s\t%.0f MB\t%.0f MB\t%.2f MB\n",
			l.seats, l.start.Seconds(), l.all.Seconds(), l.daemonMB, l.totalMB, (l.totalMB-idleMB)/float64(l.seats))
		if room != nil {
			_, _ = fmt.Fprintf(table, "Stopped early: %v.\n", room)
		}
	}
	return levels, errors.Join(table.Flush(), d.verify(ctx))
}

// together has all seats work at once. The error names the first that went wrong.
func together(drivers []*driver, work func(*driver)) (time.Duration, error) {
	began := time.Now()
	var all sync.WaitGroup
	for _, v := range drivers {
		all.Go(func() { work(v) })
	}
	all.Wait()
	wrong := slices.DeleteFunc(slices.Clone(drivers), func(v *driver) bool { return v.err == nil })
	if len(wrong) > 0 {
		return 0, fmt.Errorf("%d of %d seats went wrong; the first: %w", len(wrong), len(drivers), wrong[0].err)
	}
	return time.Since(began), nil
}

// memory returns the proportional set size of the daemon, and of it with all that it has started.
func (d *daemon) memory() (daemonMB, totalMB float64) {
	for _, pid := range family(d.PID) {
		if totalMB += megabytes(proc(pid, "smaps_rollup"), "Pss"); pid == d.PID {
			daemonMB = totalMB
		}
	}
	return daemonMB, totalMB
}

// checkRoom says why no more seats should start.
func (d *daemon) checkRoom() error {
	machine, err := os.ReadFile("/proc/meminfo")
	if err != nil {
		return err
	}
	if left := megabytes(string(machine), "MemAvailable"); left < leastLeftMB {
		return fmt.Errorf("the machine has only %.0f MB left", left)
	}
	if _, used := d.memory(); used >= mostUsedMB {
		return fmt.Errorf("%.0f MB are in use", used)
	}
	return nil
}
