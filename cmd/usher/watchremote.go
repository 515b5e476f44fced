package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"time"

	"usher/client"
	"usher/internal/console"
	"usher/internal/keyring"
	"usher/protocols"
	"usher/vnc"
)

// watchRemote serves the console and VNC on this machine, and carries both over the client's TLS. So
// the daemon opens no port, and a viewer can do no more than the token can, for no longer.
func (a *app) watchRemote(ctx context.Context, c *client.Client, seat string, r protocols.WatchRequest, cert string) error {
	daemon, err := c.Status(ctx)
	if err == nil && seat != "" {
		_, err = c.Seat(seat).Info(ctx)
	}
	if err != nil {
		return err
	}
	ctx, end := context.WithCancel(ctx)
	defer end()
	var watch protocols.Watch
	if watch.URL, err = serveConsole(ctx, c, r.ConsolePort); err != nil {
		return err
	}
	if seat != "" {
		watch.URL += "&seat=" + url.QueryEscape(seat)
		if err := a.relayVNC(ctx, c.Seat(seat), r, &watch); err != nil {
			return err
		}
	}
	if !slices.Contains(daemon.Token.Rights, keyring.Approve) {
		watch.ControlPassword = ""
	}
	shown := false
	for _, err = range c.Events(ctx, 0) { // which ends when the token or the daemon does
		if err == nil && !shown {
			a.reportWatch(watch, cert)
			a.note("This machine serves that until Ctrl-C, with the rights of the token %s.", daemon.Token.Name)
			shown = true
		}
	}
	if shown && ctx.Err() != nil {
		return nil
	}
	return err
}

// serveConsole returns the link of a console that lasts until ctx ends.
func serveConsole(ctx context.Context, c *client.Client, port int) (string, error) {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
	if err != nil {
		return "", fmt.Errorf("the console cannot listen on 127.0.0.1:%d (%w); free that port, or choose another with --port", port, errors.Unwrap(err))
	}
	token := rand.Text()
	web := &http.Server{
		Handler: console.New(c, token), BaseContext: func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute,
	}
	context.AfterFunc(ctx, func() { _ = web.Close() })
	go func() { _ = web.Serve(listener) }()
	return fmt.Sprintf("http://%s/#token=%s", listener.Addr(), token), nil
}

// relayVNC opens a port with passwords of its own until ctx ends, and puts them in watch.
func (a *app) relayVNC(ctx context.Context, seat *client.Seat, r protocols.WatchRequest, watch *protocols.Watch) error {
	door := vnc.Door{Lock: vnc.NewLock()}
	if r.TLSCert != "" {
		pair, err := tls.X509KeyPair([]byte(r.TLSCert), []byte(r.TLSKey))
		if err != nil {
			return usagef("TLS needs a certificate and its key, both in PEM: %v", err)
		}
		door.TLS = &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12}
	}
	address, err := vnc.ListenAddress(cmp.Or(r.VNC, "127.0.0.1:0"), door.TLS != nil)
	if err != nil {
		return usagef("with USHER_HOST, --vnc is a port of this machine: %v", err)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("cannot serve VNC: %w; choose another address, or none for a free port", err)
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	watch.VNC = listener.Addr().String()
	watch.Password, watch.ControlPassword = door.Lock.Passwords()
	dial := func(ctx context.Context, control bool) (net.Conn, error) {
		conn, err := seat.RFB(ctx, map[bool]string{false: "watch", true: "control"}[control])
		if err != nil {
			a.note("A viewer could not be connected: %v", err)
		}
		return conn, err
	}
	go func() {
		var viewers vnc.Server
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go viewers.Relay(ctx, conn, door, dial)
		}
	}()
	return nil
}
