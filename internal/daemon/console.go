package daemon

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"golang.org/x/net/netutil"

	"usher/client"
	"usher/internal/home"
	"usher/protocols"
)

// Any user of the machine can connect to the console's port, so what a
// connection can hold is bounded. Replies are streams, and have no time limit.
const (
	consoleHeaderTimeout = 10 * time.Second
	consoleIdleTimeout   = time.Minute
	consoleConnections   = 512
)

// console is the port of one user's web page, which is closed until somebody asks to watch.
type console struct {
	page   func(*client.Client, string) http.Handler
	socket string
	log    *slog.Logger

	mu    sync.Mutex
	port  int // 0 while closed
	token string
	close func() // ends the listener and all of its connections
	over  bool   // the daemon has stopped
}

// open returns the console's link, on that port unless it is 0. It first calls
// also, with the address if that is new, and changes nothing if that fails.
func (c *console) open(port int, also func(opened string) error) (link string, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.over:
		return "", errStopping
	case port != 0 && !home.IsPort(port):
		return "", protocols.Errorf(protocols.BadRequest, "the console's port goes from 1 to 65535, not %d", port)
	case c.port != 0 && (port == 0 || port == c.port):
		return c.link(), also("")
	}
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
	if err != nil {
		return "", protocols.Errorf(protocols.BadRequest,
			"the console cannot listen on 127.0.0.1:%d (%v); free that port, or choose another with `usher watch --port`", port, errors.Unwrap(err))
	}
	if err := also(listener.Addr().String()); err != nil {
		_ = listener.Close()
		return "", err
	}
	c.closeLocked()
	c.serve(listener)
	return c.link(), nil
}

func (c *console) link() string { return fmt.Sprintf("http://127.0.0.1:%d/#token=%s", c.port, c.token) }

func (c *console) serve(listener net.Listener) {
	c.port, c.token = listener.Addr().(*net.TCPAddr).Port, rand.Text()
	daemon := client.New(client.Options{Socket: c.socket})
	ctx, cancel := context.WithCancel(context.Background())
	web := &http.Server{
		Handler:           c.page(daemon, c.token),
		BaseContext:       func(net.Listener) context.Context { return ctx },
		MaxHeaderBytes:    maxHeaderBytes,
		ReadHeaderTimeout: consoleHeaderTimeout,
		IdleTimeout:       consoleIdleTimeout,
		ErrorLog:          slog.NewLogLogger(c.log.Handler(), slog.LevelError),
	}
	go func() { _ = web.Serve(netutil.LimitListener(listener, consoleConnections)) }()
	c.close = func() {
		cancel() // which ends the WebSockets, of which the server keeps no track
		_ = web.Close()
		_ = listener.Close() // in case Serve has not begun
		daemon.Close()
	}
}

// closePort reports whether the console was open.
func (c *console) closePort() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.closeLocked()
}

func (c *console) closeLocked() bool {
	if c.port == 0 {
		return false
	}
	c.close()
	c.port, c.token = 0, ""
	return true
}

// shut closes the console for good.
func (c *console) shut() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.over = true
	c.closeLocked()
}
