package console

import (
	"errors"
	"io"
	"net/http"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"usher/protocols"
)

const (
	maxPageSockets = 256
	maxStrangers   = 32
	// maxMessage is of a viewer's messages. The largest holds its clipboard.
	maxMessage = 2 << 20
)

// places bounds a number of open sockets.
type places chan struct{}

// serve runs f in a free place, or refuses the request.
func (p places) serve(w http.ResponseWriter, f func()) {
	select {
	case p <- struct{}{}:
		defer func() { <-p }()
		f()
	default:
		refuse(w, http.StatusServiceUnavailable, "too many viewers are connected; close some")
	}
}

// accept opens the socket of a request whose Origin has been checked. Old
// versions of noVNC insist on the subprotocol.
func accept(w http.ResponseWriter, r *http.Request) (*websocket.Conn, error) {
	return websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{"binary"}, InsecureSkipVerify: true})
}

// news is the daemon's Event, with the entry put into words.
type news struct {
	Seats *[]protocols.Seat      `json:"seats,omitempty"`
	Inbox *[]protocols.InboxItem `json:"inbox,omitempty"`
	Step  *step                  `json:"step,omitempty"`
}

func (s *server) serveEvents(w http.ResponseWriter, r *http.Request) {
	s.pages.serve(w, func() {
		socket, err := accept(w, r)
		if err != nil {
			return
		}
		defer func() { _ = socket.CloseNow() }()
		ctx := socket.CloseRead(r.Context())
		for event, err := range s.daemon.Events(ctx, 0) {
			if err != nil {
				return
			}
			next := news{Seats: event.Seats, Inbox: event.Inbox}
			if event.Entry != nil {
				next.Step = stepOf(*event.Entry)
			}
			if next != (news{}) && wsjson.Write(ctx, socket, next) != nil {
				return
			}
		}
	})
}

func (s *server) serveRFB(w http.ResponseWriter, r *http.Request) {
	if _, given := tokenOf(r); !given {
		if !loopback(originHost(r)) {
			refuse(w, http.StatusForbidden, "serve noVNC from localhost")
			return
		}
		s.strangers.serve(w, func() { s.relay(w, r, "password") })
	} else if s.admit(w, r) {
		access := "watch"
		if r.URL.Query().Has("control") {
			access = "control"
		}
		s.pages.serve(w, func() { s.relay(w, r, access) })
	}
}

// relay carries RFB between a WebSocket and a seat, until either ends.
func (s *server) relay(w http.ResponseWriter, r *http.Request, access string) {
	socket, err := accept(w, r)
	if err != nil {
		return
	}
	defer func() { _ = socket.CloseNow() }()
	seat, err := s.seat(r).RFB(r.Context(), access)
	if refusal, ok := errors.AsType[*protocols.Error](err); ok && refusal.Code == protocols.Denied && access == "control" {
		seat, err = s.seat(r).RFB(r.Context(), "watch") // a token that may not approve still sees the screen
	}
	if err != nil {
		return // the daemon's words would name the seats that there are
	}
	viewer := websocket.NetConn(r.Context(), socket, websocket.MessageBinary)
	socket.SetReadLimit(maxMessage) // after NetConn, which lifts the limit
	done := make(chan struct{})
	go func() {
		defer close(done)
		_, _ = io.Copy(seat, viewer)
		_ = seat.Close()
	}()
	_, _ = io.Copy(viewer, seat)
	_ = viewer.Close()
	<-done
}
