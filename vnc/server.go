package vnc

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"image"
	"log/slog"
	"net"
	"net/netip"
	"sync"
	"time"

	"usher/vnc/internal/message"
)

const (
	// maxViewers is how many may watch, and how many more may have control.
	maxViewers = 32
	// stepTimeout is how long the steps of a handshake that need no person may take.
	stepTimeout = 10 * time.Second
	// personTimeout is how long a person has to accept a certificate and type a password.
	personTimeout = 90 * time.Second
	// writeTimeout is how long a viewer may read nothing of what it is sent.
	writeTimeout = 2 * time.Minute
)

// Server has the viewers of one screen. Its zero value is ready.
type Server struct {
	mu      sync.Mutex
	viewers map[bool]int // by whether they have control
	asked   image.Point  // the size that a viewer last asked for
}

// Door is one way in to a screen.
type Door struct {
	// Name is the desktop's, which viewers show as their title.
	Name string
	// Lock has the passwords. Without one every viewer is let in, and Control
	// says whether it may do more than watch.
	Lock    *Lock
	Control bool
	// TLS, which needs a Lock, is then demanded of every viewer.
	TLS *tls.Config
	// Open is called for each viewer that is let in. The desktop calls changed,
	// which never blocks, after each change. ctx ends when the viewer goes.
	Open func(ctx context.Context, control bool, changed func(Change)) Desktop
	// Log hears why a viewer was disconnected. It may be nil.
	Log *slog.Logger
}

// Serve returns when the viewer has gone or ctx has ended, and closes conn.
func (s *Server) Serve(ctx context.Context, conn net.Conn, d Door) {
	ctx, end := context.WithCancelCause(ctx)
	defer conn.Close()
	context.AfterFunc(ctx, func() { _ = conn.Close() })

	h := handshake{conn: conn, server: s, door: d}
	err := h.run(ctx, end)
	if h.admitted {
		defer s.leave(h.control)
	}
	if err == nil {
		newViewer(s, h.conn, h.control).serve(ctx, end, d)
	}
	end(err)
	if err = context.Cause(ctx); errors.Is(err, message.ErrBad) || errors.Is(err, errFault) {
		cmp.Or(d.Log, slog.New(slog.DiscardHandler)).Warn("disconnected a VNC viewer", "error", err)
	}
}

func (s *Server) admit(control bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.viewers == nil {
		s.viewers = map[bool]int{}
	}
	if s.viewers[control] == maxViewers {
		return false
	}
	s.viewers[control]++
	return true
}

func (s *Server) leave(control bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.viewers[control]--
}

func (s *Server) noteAsked(size image.Point) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.asked = size
}

func (s *Server) wasAsked(size image.Point) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.asked == size
}

// ListenAddress checks HOST:PORT as a place to serve viewers, and returns it as
// it is to be listened on. Without TLS only loopback will do: VNC's own check
// is weak, and all that follows it is in the clear. No name is looked up.
func ListenAddress(address string, withTLS bool) (string, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return "", fmt.Errorf("%q is not HOST:PORT, such as 127.0.0.1:5900", address)
	}
	if host == "localhost" {
		host = "127.0.0.1"
	}
	if ip, err := netip.ParseAddr(host); !withTLS && (err != nil || !ip.IsLoopback()) {
		return "", fmt.Errorf("%q is not a loopback address, so it needs TLS; give a certificate and its key, or stay on 127.0.0.1 and use ssh -L", address)
	}
	return net.JoinHostPort(host, port), nil
}
