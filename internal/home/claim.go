package home

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// claimTimeout is how long a daemon waits for another to finish starting or stopping.
const claimTimeout = 30 * time.Second

// ErrRunning says that another daemon serves the state folder.
var ErrRunning = errors.New("a daemon is running already")

// Claim is the right to be a state folder's daemon.
type Claim struct {
	folder       Folder
	start, alive *os.File
	short        string // the socket, if it lies outside the folder
}

// Claim makes this process the folder's daemon, or returns ErrRunning. Other
// daemons that start wait until it has called Listen or Release.
func (f Folder) Claim(ctx context.Context) (*Claim, error) {
	ctx, cancel := context.WithTimeout(ctx, claimTimeout)
	defer cancel()
	start, err := lock(ctx, f.file("start.lock"))
	if err != nil {
		return nil, err
	}
	var alive *os.File
	if _, err = f.Running(ctx); err == nil {
		err = ErrRunning
	} else if errors.Is(err, ErrNotRunning) {
		alive, err = lock(ctx, f.file("daemon.lock")) // one that is stopping still holds it
	}
	if err != nil {
		_ = start.Close()
		return nil, err
	}
	return &Claim{folder: f, start: start, alive: alive}, nil
}

// Listen opens the daemon's socket.
func (c *Claim) Listen() (*net.UnixListener, error) {
	defer func() { _ = c.start.Close() }()
	listener, err := c.folder.listen()
	c.short = c.folder.shortSocket()
	return listener, err
}

// Release removes the socket, and lets another daemon have the folder.
func (c *Claim) Release() {
	removeShort(c.short)
	// If the folder was deleted and made again, what is in it is not ours.
	held, _ := c.alive.Stat()
	if current, err := os.Stat(c.alive.Name()); err == nil && os.SameFile(held, current) {
		c.folder.removeSocket()
	}
	_ = c.alive.Close()
	_ = c.start.Close()
}

// lock waits for the lock on a file. Closing the file lets go of it.
func lock(ctx context.Context, path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	locked := make(chan error, 1)
	go func() { locked <- unix.Flock(int(file.Fd()), unix.LOCK_EX) }()
	select {
	case err = <-locked:
		if err == nil {
			return file, nil
		}
		_ = file.Close()
		return nil, fmt.Errorf("cannot lock %s: %w; set USHER_HOME to a folder on a local disk", path, err)
	case <-ctx.Done():
		go func() { _, _ = <-locked, file.Close() }()
		return nil, fmt.Errorf("another daemon holds %s and does not answer (%w); `fuser %[1]s` names it, so that you can end it", path, ctx.Err())
	}
}
