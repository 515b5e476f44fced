package main

import (
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"text/tabwriter"
	"time"

	"usher/client"
	"usher/internal/sqlite"
	"usher/protocols"
)

//go:embed testdata/commits.py
var commitFlood string

// Each trial of the quiet seat lasts for trialTime, or as long as its neighbour's purge.
const trialTime = 4 * time.Second

// neighbours times a quiet seat beside each kind of unruly one.
func neighbours(ctx context.Context, d *daemon) error {
	t := newTrials(ctx, d, "A quiet seat")
	t.time("alone")
	for _, n := range []struct{ name, command string }{
		{"beside 64 spinning processes", "for i in $(seq 64); do setsid sh -c 'while :; do :; done' & done"},
		{"beside a flood of output", "yes &"},
		{"beside a flood of commits", "python3 commits.py &"},
	} {
		unruly := d.drive(ctx, "unruly")
		unruly.create()
		unruly.upload("commits.py", commitFlood)
		if unruly.sh(n.command+"\necho $! > pid", ""); unruly.err == nil {
			t.time(n.name)
		}
		unruly.sh("kill $(cat pid)", "") // which fails unless it was still at it
		unruly.remove(true)
		t.err = errors.Join(t.err, unruly.err)
	}

	large := d.drive(ctx, "large")
	large.create()
	large.sh("cd; seq 100 | xargs mkdir; for d in $(seq 100); do (cd $d; seq 500 | xargs touch); done", "")
	purging, purged := context.WithCancel(ctx)
	go func() {
		defer purged()
		large.remove(true)
	}()
	t.until(purging, "beside the purge of 50,000 files")
	return errors.Join(t.err, t.quiet.err, large.err, t.table.Flush())
}

// longLedger times the same calls, and the routes that read the ledger, before and after it has a million entries.
func longLedger(ctx context.Context, d *daemon) error {
	t := newTrials(ctx, d, "A ledger")
	t.quiet.inRun(func() { t.quiet.sh("true", "") })
	t.columns = append(t.columns,
		column{"runs", func(v *driver) {
			v.do("list runs", func() error {
				runs, err := d.Runs(ctx, "")
				v.expect(err != nil || len(runs) == 1, "there are %d runs", len(runs))
				return err
			})
		}},
		column{"entries since", func(v *driver) {
			v.do("read the ledger", func() error {
				entries, err := d.Ledger(ctx, client.LedgerFilter{Since: time.Now().Add(time.Hour)})
				v.expect(err != nil || len(entries) == 0, "there are %d entries from the future", len(entries))
				return err
			})
		}})
	t.time("that is new")
	if err := d.padLedger(); err != nil {
		return err
	}
	t.time("of a million entries")
	return errors.Join(t.quiet.err, t.table.Flush())
}

// padLedger adds a million entries to the first seat, while the daemon is stopped. Their hashes do not verify.
func (d *daemon) padLedger() error {
	if err := d.command("stop", "--json").Run(); err != nil {
		return err
	}
	db, err := sql.Open("sqlite", filepath.Join(d.Home, "ledger.db"))
	if err != nil {
		return err
	}
	err = sqlite.Transact(db, func(tx *sql.Tx) error {
		_, err := tx.Exec(`PRAGMA cache_size = -200000;
			WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 1000000)
			INSERT INTO entries SELECT head.seq + i, time + i, seat, 'run-' || (i / 100), 'call-' || (i / 2), actor,
				iif(i % 2, 'intent', 'result'), body_hash, head.hash FROM n, head, entries WHERE entries.seq = 1;
			INSERT INTO bodies SELECT entries.seq, '', '{"tool":"sh"}' FROM entries, head WHERE entries.seq > head.seq;
			UPDATE head SET seq = seq + 1000000`)
		return err
	})
	return errors.Join(err, db.Close(), d.start())
}

// A column is a call that is timed.
type column struct {
	name string
	call func(*driver)
}

// trials is a table of the quiet seat's times.
type trials struct {
	title   string // until it is printed
	table   *tabwriter.Writer
	columns []column
	quiet   *driver
	err     error
}

func newTrials(ctx context.Context, d *daemon, title string) *trials {
	t := &trials{title: title, table: tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0), quiet: d.drive(ctx, "quiet")}
	t.quiet.create()
	t.columns = []column{
		{"sh", func(v *driver) { v.sh("echo quiet", "quiet\n") }},
		{"screenshot", (*driver).screenshot},
		{"a new seat", func(v *driver) {
			v.do("make another", func() error {
				_, err := d.NewSeat(ctx, protocols.SeatRequest{Name: "new"})
				return errors.Join(err, d.RemoveSeat(ctx, "new", true))
			})
		}},
	}
	return t
}

func (t *trials) time(row string) {
	t.quiet.sh("true", "") // the sandbox's start is not timed
	ctx, cancel := context.WithTimeout(t.quiet.ctx, trialTime)
	defer cancel()
	t.until(ctx, row)
}

// until makes the calls in turn until ctx ends, and adds a row of their medians and 95th percentiles.
func (t *trials) until(ctx context.Context, row string) {
	if t.title != "" {
		for _, c := range t.columns {
			t.title += "\t" + c.name
		}
		_, _ = fmt.Fprintln(t.table, t.title+"\tDaemon's CPU")
		t.title = ""
	}
	times := make([][]time.Duration, len(t.columns))
	began, used := time.Now(), processorTime(t.quiet.d.PID)
	for more := true; more; more = sleep(ctx, 50*time.Millisecond) {
		for i, c := range t.columns {
			start := time.Now()
			c.call(t.quiet)
			times[i] = append(times[i], time.Since(start))
		}
	}
	for _, all := range times {
		slices.Sort(all)
		row += fmt.Sprintf("\t%.1f / %.1f ms", all[len(all)/2].Seconds()*1000, all[len(all)*95/100].Seconds()*1000)
	}
	_, _ = fmt.Fprintf(t.table, "%s\t%.0f%%\n", row, 100*(processorTime(t.quiet.d.PID)-used).Seconds()/time.Since(began).Seconds())
}
