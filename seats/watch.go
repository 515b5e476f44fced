package seats

import (
	"context"
	"net"

	"usher/protocols"
)

// Access says how a viewer comes by its rights.
type Access int

// The kinds of access.
const (
	// AccessPassword asks the viewer for one of the seat's two passwords.
	AccessPassword Access = iota
	// AccessWatch and AccessControl ask for nothing: the caller has been checked.
	AccessWatch
	AccessControl
)

type viewers struct{}

func (*viewers) close() {}

// Watch opens the seat to VNC viewers.
func (s *Seat) Watch(context.Context, Caller, protocols.WatchRequest) (protocols.Watch, error) {
	return protocols.Watch{}, errClosed
}

// Unwatch closes the seat's port.
func (s *Seat) Unwatch(context.Context, Caller) error { return errClosed }

// ServeRFB serves a viewer until it has gone, and closes conn.
func (s *Seat) ServeRFB(_ context.Context, _ Caller, conn net.Conn, _ Access) { _ = conn.Close() }
