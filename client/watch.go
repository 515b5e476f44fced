package client

import (
	"bufio"
	"context"
	"net"
	"net/http"
	"net/url"
	"slices"

	"usher/protocols"
)

// Console opens the console to browsers, and returns its link.
func (c *Client) Console(ctx context.Context, r protocols.WatchRequest) (protocols.Watch, error) {
	return exchange[protocols.Watch](ctx, c, http.MethodPost, "/watch", r)
}

// CloseConsole closes the console's port. Its link no longer works.
func (c *Client) CloseConsole(ctx context.Context) error {
	_, err := exchange[struct{}](ctx, c, http.MethodDelete, "/watch", nil)
	return err
}

// Watch opens the seat to VNC viewers, and the console to browsers.
func (s *Seat) Watch(ctx context.Context, r protocols.WatchRequest) (protocols.Watch, error) {
	return exchange[protocols.Watch](ctx, s.client, http.MethodPost, s.path+"/watch", r)
}

// Unwatch closes the seat's VNC port and its viewers. Its passwords no longer work.
func (s *Seat) Unwatch(ctx context.Context) error {
	_, err := exchange[struct{}](ctx, s.client, http.MethodDelete, s.path+"/watch", nil)
	return err
}

// Take takes the seat from its agent, and returns once the running call has stopped.
func (s *Seat) Take(ctx context.Context, r protocols.TakeRequest) error {
	return s.tell(ctx, "/take", r)
}

// Release hands the seat back, with a note for the agent that may be empty.
func (s *Seat) Release(ctx context.Context, note string) error {
	return s.tell(ctx, "/release", protocols.Message{Text: note})
}

// Released returns once no person holds the seat, which may be at once.
func (s *Seat) Released(ctx context.Context) error {
	for event, err := range s.client.Events(ctx, 0) {
		if err != nil {
			return err
		}
		if event.Seats != nil && !slices.ContainsFunc(*event.Seats, s.isHeld) {
			break
		}
	}
	return nil
}

func (s *Seat) isHeld(seat protocols.Seat) bool { return seat.Name == s.name && seat.Held != nil }

// Say gives the agent a word, which comes in its next reply.
func (s *Seat) Say(ctx context.Context, text string) error {
	return s.tell(ctx, "/say", protocols.Message{Text: text})
}

func (s *Seat) tell(ctx context.Context, route string, request any) error {
	_, err := exchange[protocols.Seat](ctx, s.client, http.MethodPost, s.path+route, request)
	return err
}

// RFB connects a viewer to the seat. With access "watch" or "control" the server
// asks for no password, and with "password" for one of those that Watch gives.
// The connection outlasts ctx.
func (s *Seat) RFB(ctx context.Context, access string) (net.Conn, error) {
	header := http.Header{"Connection": {"Upgrade"}, "Upgrade": {"rfb"}}
	request, err := s.client.newRequest(ctx, http.MethodGet, s.path+"/rfb?access="+url.QueryEscape(access), header, nil)
	if err != nil {
		return nil, err
	}
	conn, err := s.client.dial(ctx, "", "")
	if err != nil {
		return nil, noAnswer(ctx, err)
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	upgraded := bufferedConn{Conn: conn, reader: bufio.NewReader(conn)}
	if err := upgraded.upgrade(ctx, request); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return upgraded, nil
}

// bufferedConn keeps what was read past the end of the HTTP response.
type bufferedConn struct {
	net.Conn
	reader *bufio.Reader
}

func (c bufferedConn) Read(data []byte) (int, error) { return c.reader.Read(data) }

func (c bufferedConn) upgrade(ctx context.Context, request *http.Request) error {
	if err := request.Write(c.Conn); err != nil {
		return noAnswer(ctx, err)
	}
	response, err := http.ReadResponse(c.reader, request)
	if err != nil {
		return noAnswer(ctx, err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode == http.StatusSwitchingProtocols {
		return nil
	}
	return failureOf(ctx, response)
}
