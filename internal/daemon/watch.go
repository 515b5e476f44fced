package daemon

import (
	"cmp"
	"context"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"usher/internal/ledger"
	"usher/internal/suggest"
	"usher/protocols"
	"usher/seats"
)

func (s *server) openConsole(r *request) (any, error) {
	var wanted protocols.WatchRequest
	if err := r.decode(&wanted); err != nil {
		return nil, err
	}
	if wanted != (protocols.WatchRequest{ConsolePort: wanted.ConsolePort}) {
		return nil, protocols.Errorf(protocols.BadRequest, "VNC serves one seat; use POST /v1/seats/NAME/watch")
	}
	link, err := s.consoleLink(r, wanted, func() error { return nil })
	return protocols.Watch{URL: link}, err
}

// consoleLink opens the caller's console, unless its port is taken or first fails.
func (s *server) consoleLink(r *request, wanted protocols.WatchRequest, first func() error) (string, error) {
	if err := s.admitPorts(r.caller.UID, wanted); err != nil {
		return "", err
	}
	return s.consoles[r.caller.UID].open(wanted.ConsolePort, func(opened string) error {
		err := first()
		if err == nil && opened != "" {
			s.note(r.actor(), ledger.Entry{Kind: ledger.KindWatch}, map[string]string{"event": "open", "console": opened})
		}
		return err
	})
}

func (s *server) closeConsole(r *request) (any, error) {
	if s.consoles[r.caller.UID].closePort() {
		s.note(r.actor(), ledger.Entry{Kind: ledger.KindWatch}, map[string]string{"event": "close"})
	}
	return nothing, nil
}

func (s *server) watchSeat(r *request) (any, error) {
	var wanted protocols.WatchRequest
	seat, err := s.seatWith(r, &wanted)
	if err != nil {
		return nil, err
	}
	var reply protocols.Watch
	link, err := s.consoleLink(r, wanted, func() (err error) {
		reply, err = seat.Watch(r.Context(), r.caller, wanted)
		return err
	})
	reply.URL = link + "&seat=" + url.QueryEscape(r.PathValue("seat"))
	return reply, err
}

func (s *server) unwatchSeat(r *request) (any, error) {
	seat, err := s.seat(r)
	if err != nil {
		return nil, err
	}
	return nothing, seat.Unwatch(r.Context(), r.caller)
}

func (s *server) takeSeat(r *request) (any, error) {
	var wanted protocols.TakeRequest
	seat, err := s.seatWith(r, &wanted)
	if err != nil {
		return nil, err
	}
	via := cmp.Or(wanted.Via, "cli")
	if via != "cli" && via != "console" {
		return nil, protocols.Errorf(protocols.BadRequest, `"via" is "cli" or "console", not %.40q`, via)
	}
	err = seat.Take(r.Context(), r.caller, via)
	return seat.Info(), err
}

// message makes the route of a person's word to a seat's agent.
func message(tell func(*seats.Seat, context.Context, seats.Caller, string) error) func(*server, *request) (any, error) {
	return func(s *server, r *request) (any, error) {
		var word protocols.Message
		seat, err := s.seatWith(r, &word)
		if err != nil {
			return nil, err
		}
		err = tell(seat, r.Context(), r.caller, word.Text)
		return seat.Info(), err
	}
}

// accessOf reads a viewer's access, and returns the right that it needs.
func accessOf(name string) (seats.Access, right, error) {
	switch name {
	case "", "watch":
		return seats.AccessWatch, watch, nil
	case "password":
		return seats.AccessPassword, watch, nil
	case "control":
		return seats.AccessControl, approve, nil
	}
	return 0, "", protocols.Errorf(protocols.BadRequest, "%s", suggest.Unknown("access", name, []string{"watch", "control", "password"}))
}

func (s *server) serveRFB(r *request) (any, error) {
	access, needed, err := accessOf(r.query.Get("access"))
	if err != nil {
		return nil, err
	}
	if err := s.permit(r, needed); err != nil {
		return nil, err
	}
	if access == seats.AccessPassword && r.caller.Token != nil { // a password may give more than the token has
		return nil, protocols.Errorf(protocols.Denied, "a token needs no password; ask for the access watch or control")
	}
	seat, err := s.seat(r)
	if err != nil {
		return nil, err
	}
	if !strings.EqualFold(r.Header.Get("Upgrade"), "rfb") {
		return nil, protocols.Errorf(protocols.BadRequest, `this route speaks RFB; send the headers "Connection: Upgrade" and "Upgrade: rfb"`)
	}
	conn, buffered, err := http.NewResponseController(r.w).Hijack()
	if err != nil {
		return nil, err
	}
	_, _ = io.WriteString(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: rfb\r\n\r\n")
	if early := buffered.Reader.Buffered(); early > 0 {
		conn = readFrom{conn, io.MultiReader(io.LimitReader(buffered, int64(early)), conn)}
	}
	seat.ServeRFB(r.Context(), r.caller, conn, access)
	return nil, nil
}

// readFrom is a connection whose first bytes have been read already.
type readFrom struct {
	net.Conn
	reader io.Reader
}

func (c readFrom) Read(data []byte) (int, error) { return c.reader.Read(data) }
