package daemon

import (
	"errors"
	"io"
	"net/http"

	"golang.org/x/sys/unix"

	"usher/protocols"
)

func (s *server) status(r *request) (any, error) {
	about := s.about
	if r.caller.UID != s.uid {
		about.Socket = about.SharedSocket
	}
	if token := r.caller.Token; token != nil {
		about = protocols.Daemon{Version: about.Version, Started: about.Started, Token: (*protocols.TokenRequest)(token)}
	}
	about.Seats = len(s.seats.List(r.caller))
	return about, nil
}

// stopDaemon sends a reply with no length, which ends when its connection does,
// and leaves it to the kernel to close that: the caller's read then returns at
// the moment that this process is gone.
func (s *server) stopDaemon(r *request) (any, error) {
	if err := r.decode(&struct{}{}); err != nil {
		return nil, err
	}
	conn, _, err := http.NewResponseController(r.w).Hijack()
	if err != nil {
		return nil, err
	}
	control(conn, func(fd int) { _, _ = unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0) })
	_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nConnection: close\r\n\r\n{}\n")
	_ = conn.Close()
	s.stop(errors.New("asked to by " + r.actor()))
	return nil, nil
}
