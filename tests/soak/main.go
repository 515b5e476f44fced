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
	"syscall"
	"time"
)

var (
	length = flag.Duration("time", time.Hour, "soak for this `long`")
	speed  = flag.Float64("speed", 1, "work this many `times` as fast as the usual 5,400 seats an hour")
)

func main() {
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := withDaemon(ctx, soak)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "soak:", err)
		os.Exit(1)
	}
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
