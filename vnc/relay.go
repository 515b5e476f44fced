package vnc

import (
	"context"
	"errors"
	"io"
	"net"
	"time"
)

// Relay lets a viewer in by the door's Lock and TLS, and then joins it to the server
// that dial reaches, which must ask for no password. It returns when either has
// gone or ctx has ended, and closes conn.
func (s *Server) Relay(ctx context.Context, conn net.Conn, d Door, dial func(ctx context.Context, control bool) (net.Conn, error)) {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	defer conn.Close()
	context.AfterFunc(ctx, func() { _ = conn.Close() })

	viewer := handshake{conn: conn, server: s, door: d}
	err := viewer.run(ctx, end)
	if viewer.admitted {
		defer s.leave(viewer.control)
	}
	if err != nil {
		return
	}
	server, err := dial(ctx, viewer.control)
	if err != nil {
		return
	}
	defer server.Close()
	context.AfterFunc(ctx, func() { _ = server.Close() })
	if (&handshake{conn: server}).enter() != nil {
		return
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		_, err := io.Copy(server, viewer.conn)
		end(err)
	}()
	_, err = io.Copy(viewer.conn, server)
	end(err)
	<-done
}

// enter is a viewer's side of a handshake without a password, up to ServerInit.
func (h *handshake) enter() error {
	const version, shared = "RFB 003.008\n", 1
	expect := func(want ...byte) {
		if string(h.read(len(want))) != string(want) {
			h.fail("the server lets no viewer in")
		}
	}
	h.allow(stepTimeout)
	expect([]byte(version)...)
	h.write([]byte(version)...)
	expect(1, securityNone)
	h.write(securityNone)
	expect(0, 0, 0, 0)
	h.write(shared)
	return errors.Join(h.err, h.conn.SetDeadline(time.Time{}))
}
