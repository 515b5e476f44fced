package client

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"

	"usher/protocols"
)

// Connect returns a client of the daemon that the usher command would use. That is
// the one of USHER_HOST, with USHER_TOKEN or USHER_TOKEN_FILE, and USHER_CA. Without
// USHER_HOST it needs usher on the PATH, and starts the daemon if need be.
func Connect(ctx context.Context) (*Client, error) {
	if host := variable("USHER_HOST"); host != "" {
		o, err := remoteOptions(host)
		if err != nil {
			return nil, err
		}
		return New(o), nil
	}
	output, err := exec.CommandContext(ctx, "usher", "status", "--json").Output()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return nil, fmt.Errorf("`usher status` failed (%w): %s", err, bytes.TrimSpace(exit.Stderr))
	}
	if err != nil {
		return nil, fmt.Errorf("%w; install Usher with `make install`, or give New the daemon's socket", err)
	}
	var daemon protocols.Daemon
	if err := decode(output, &daemon); err != nil {
		return nil, err
	}
	return New(Options{Socket: daemon.Socket}), nil
}
