// Soak tries bin/usher through its public API, with a daemon of its own: for a long time, or with
// -density under many seats and unruly ones. docs/performance.md has the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"syscall"
	"time"
)

var (
	length = flag.Duration("time", time.Hour, "soak for this `long`")
	speed  = flag.Float64("speed", 1, "work this many `times` as fast as the usual 5,400 seats an hour")

	dense    = flag.Bool("density", false, "measure density, and do not soak")
	only     = flag.String("only", "", "with -density, measure the parts that match this `pattern`: empty, editors, neighbours, ledger")
	empties  = flag.Int("seats", 1000, "with -density, make this `number` of empty seats")
	apps     = flag.Int("apps", 100, "with -density, make this `number` of seats with an editor")
	plotPath = flag.String("plot", "", "with -density, draw time and memory into this SVG `file`")
)

func main() {
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var err error
	if *dense {
		err = density(ctx)
	} else {
		err = withDaemon(ctx, soak)
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "soak:", err)
		os.Exit(1)
	}
}

// density gives each part a daemon of its own, and goes on after one that fails.
func density(ctx context.Context) error {
	wanted, err := regexp.Compile(*only)
	if err != nil {
		return err
	}
	var curves []curve
	gather := func(c crowd, most int) func(context.Context, *daemon) error {
		return func(ctx context.Context, d *daemon) error {
			levels, err := c.gather(ctx, d, most)
			if len(levels) > 0 {
				curves = append(curves, curve{c.name, levels})
			}
			return err
		}
	}
	matched := false
	for _, part := range []struct {
		name  string
		trial func(context.Context, *daemon) error
	}{{"empty", gather(emptySeats, *empties)}, {"editors", gather(editors, *apps)}, {"neighbours", neighbours}, {"ledger", longLedger}} {
		if wanted.MatchString(part.name) && ctx.Err() == nil {
			matched, err = true, errors.Join(err, withDaemon(ctx, part.trial))
			fmt.Println()
		}
	}
	switch {
	case !matched:
		return fmt.Errorf("no part matches %q; the parts are empty, editors, neighbours and ledger", *only)
	case err != nil || *plotPath == "":
		return err
	case curves == nil:
		return errors.New("there is nothing to plot without the part empty or editors")
	}
	return plot(*plotPath, curves)
}

// withDaemon runs a trial on a new daemon.
func withDaemon(ctx context.Context, trial func(context.Context, *daemon) error) error {
	d, err := startDaemon()
	if err != nil {
		return err
	}
	err = trial(ctx, d)
	return errors.Join(err, d.stop(err != nil && ctx.Err() == nil))
}
