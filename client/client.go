// Package client is the Go client of Usher's API: HTTP and JSON on the daemon's
// Unix socket, whose path `usher status --json` prints, or over TLS to another machine.
//
// A request that the daemon refuses fails with a *protocols.Error. Any other
// error means that no answer came. Cancelling a call's context hangs up, which
// ends the call in the daemon too. A Client is safe for concurrent use.
package client

import (
	"bytes"
	"cmp"
	"context"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"

	"usher/protocols"
)

// Options say where the daemon is.
type Options struct {
	// Socket is the path of the daemon's socket.
	Socket string
	// Host, in its place, is a daemon on another machine: HOST, whose port is then 7443,
	// HOST:PORT or an https:// URL. It needs a Token from `usher token new`.
	Host, Token string
	// RootCAs are the authorities that may vouch for Host. The default is the system's.
	RootCAs *x509.CertPool
}

// Client talks to one daemon.
type Client struct {
	options   Options
	transport *http.Transport
}

// New returns a client. It connects at the first request.
func New(o Options) *Client {
	c := &Client{options: o}
	c.transport = &http.Transport{DialContext: c.dial, DisableCompression: true}
	if o.Host != "" {
		c.transport = &http.Transport{DialTLSContext: c.dial, DisableCompression: true, IdleConnTimeout: idleTimeout, MaxIdleConnsPerHost: maxIdle}
	}
	return c
}

// Close closes the connections that are not in use.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

// dial connects, and checks who listens before anything is sent to them.
func (c *Client) dial(ctx context.Context, _, _ string) (net.Conn, error) {
	if c.options.Host != "" {
		return c.dialTLS(ctx)
	}
	conn, err := new(net.Dialer).DialContext(ctx, "unix", c.options.Socket)
	if err != nil {
		return nil, err
	}
	uid, err := peerUID(conn.(*net.UnixConn))
	if err == nil && !trusted(uid, os.Geteuid()) {
		err = fmt.Errorf("user %d listens on %s, and is neither you nor root; use a daemon of your own", uid, c.options.Socket)
	}
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	return conn, nil
}

func (c *Client) newRequest(ctx context.Context, method, path string, header http.Header, body io.Reader) (*http.Request, error) {
	origin := "http://usher"
	if header == nil {
		header = http.Header{}
	}
	if c.options.Host != "" {
		address, err := addressOf(c.options.Host)
		if err != nil {
			return nil, err
		}
		origin = "https://" + address
		header.Set("Authorization", "Bearer "+c.options.Token)
	}
	request, err := http.NewRequestWithContext(ctx, method, origin+"/v1"+path, body)
	if err == nil {
		request.Header = header
	}
	return request, err
}

// send makes a request, and returns the response whatever its status.
func (c *Client) send(ctx context.Context, method, path string, header http.Header, body io.Reader) (*http.Response, error) {
	request, err := c.newRequest(ctx, method, path, header, body)
	if err != nil {
		return nil, err
	}
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return nil, noAnswer(ctx, err)
	}
	return response, nil
}

// open makes a request, and returns the body of a success.
func (c *Client) open(ctx context.Context, method, path string, header http.Header, body io.Reader) (io.ReadCloser, error) {
	response, err := c.send(ctx, method, path, header, body)
	if err != nil {
		return nil, err
	}
	if succeeded(response) {
		return response.Body, nil
	}
	defer func() { _ = response.Body.Close() }()
	return nil, failureOf(ctx, response)
}

// failureOf reads why a request was refused.
func failureOf(ctx context.Context, response *http.Response) error {
	data, err := readAll(ctx, response.Body)
	if err != nil {
		return err
	}
	failure, err := parseFailure(response, data)
	if err != nil {
		return err
	}
	return failure.Error
}

// exchange sends request as JSON, unless it is nil, and decodes the reply.
func exchange[Reply any](ctx context.Context, c *Client, method, path string, request any) (reply Reply, err error) {
	var data []byte
	if request != nil {
		if data, err = encode(request); err != nil {
			return reply, err
		}
	}
	return fetch[Reply](ctx, c, method, path, jsonHeader(), bytes.NewReader(data))
}

// fetch is exchange for a request's body of any type.
func fetch[Reply any](ctx context.Context, c *Client, method, path string, header http.Header, request io.Reader) (reply Reply, err error) {
	body, err := c.open(ctx, method, path, header, request)
	if err != nil {
		return reply, err
	}
	defer func() { _ = body.Close() }()
	data, err := readAll(ctx, body)
	if err != nil {
		return reply, err
	}
	err = decode(data, &reply)
	return reply, err
}

// encode leaves <, > and & as they are: escaped, markup would reach the limit
// on a request's size long before other text does.
func encode(request any) ([]byte, error) {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(request)
	return data.Bytes(), err
}

func decode(data []byte, into any) error {
	if err := cmp.Or(json.Unmarshal(data, into), checkRunIDs(into)); err != nil {
		return fmt.Errorf("the daemon's reply is malformed: %w", err)
	}
	return nil
}

func readAll(ctx context.Context, body io.Reader) ([]byte, error) {
	data, err := io.ReadAll(body)
	if err != nil {
		return nil, noAnswer(ctx, err)
	}
	return data, nil
}

func parseFailure(response *http.Response, data []byte) (protocols.Failure, error) {
	var failure protocols.Failure
	if json.Unmarshal(data, &failure) != nil || failure.Error == nil {
		return failure, fmt.Errorf("the server is not Usher's daemon: it answered %s, %.100q", response.Status, data)
	}
	return failure, nil
}

func noAnswer(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF // so that nobody takes it for the end of a stream
	}
	return fmt.Errorf("no answer from the daemon: %w", err)
}

func succeeded(response *http.Response) bool { return response.StatusCode/100 == 2 }

func jsonHeader() http.Header { return http.Header{"Content-Type": {"application/json"}} }

func segment(name string) string { return "/" + url.PathEscape(name) }
