package desktop

import (
	"context"
	"os"
	"time"

	"golang.org/x/time/rate"

	"usher/internal/knock"
	"usher/sandbox"
	"usher/seats/internal/output"
	"usher/seats/internal/presets"
)

const (
	// restartPause keeps an X server that refuses its client from being started in a tight loop.
	restartPause = 250 * time.Millisecond
	// One that has died is restarted so many times in a row, and once more for each restartEvery that has passed.
	restartBurst = 5
	restartEvery = 30 * time.Second

	x11Restarted = "Xwayland died: its X11 windows are lost, and their programs have mostly quit. It is restarted for the next X11 program that you open."
	x11Gone      = "Xwayland keeps dying, and is no longer restarted: its X11 windows are lost, and X11 programs cannot start. `usher seat reset` starts it afresh."
)

// offerX11 gives a sandbox a display, whose server runs from the first
// connection on, and again from the next if it ends.
func (d *Desktop) offerX11(box *sandbox.Sandbox) error {
	l, err := box.Listen(presets.X11Socket)
	if err != nil {
		return err
	}
	defer l.Close()
	listener, err := l.File()
	if err != nil {
		return err
	}
	go func() {
		<-box.Done()
		_ = listener.Close()
	}()
	go func() {
		defer listener.Close() // X11 programs then fail at once
		for restarts := rate.NewLimiter(rate.Every(restartEvery), restartBurst); knock.Await(listener) == nil; {
			soonest := time.After(restartPause)
			switch died, err := d.runX11(box, listener); {
			case err != nil:
				d.options.Log.Warn("cannot start an X server", "error", err)
				return
			case died && !restarts.Allow():
				d.died(box, "Xwayland", x11Gone)
				return
			case died:
				d.died(box, "Xwayland", x11Restarted)
			}
			<-soonest
		}
	}()
	return nil
}

// runX11 returns when the server has ended, which it also does for want of clients.
func (d *Desktop) runX11(box *sandbox.Sandbox, listener *os.File) (died bool, err error) {
	pipe, err := output.NewPipe(d.Log.Writer("Xwayland"))
	if err != nil {
		return false, err
	}
	argv, files, err := d.Screen.Xwayland()
	var helper *sandbox.Process
	if err == nil {
		helper, err = box.Run(context.Background(), sandbox.Command{
			Path: sandbox.Self, Argv: argv, Files: append([]*os.File{nil, nil, pipe.In, listener}, files...),
		})
	}
	for _, f := range append(files, pipe.In) {
		_ = f.Close()
	}
	return err == nil && helper.Exit() != 0, err
}
