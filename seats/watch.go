package seats

import (
	"cmp"
	"context"
	"crypto/tls"
	"net"
	"path/filepath"
	"sync"

	"usher/internal/ledger"
	"usher/protocols"
	"usher/seats/internal/viewing"
	"usher/vnc"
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

const (
	anyLoopbackPort = "127.0.0.1:0"
	unixSocket      = "unix"
)

// viewers are a seat's ways in for VNC.
type viewers struct {
	server vnc.Server
	typing viewing.Typing

	mu        sync.Mutex
	passwords *passwords    // nil until they are needed
	port      *viewing.Port // nil unless it is open
	asked     string        // the address that the port was asked for by
}

// passwords last until the seat is unwatched, and so do the viewers that used them.
type passwords struct {
	lock    *vnc.Lock
	life    context.Context
	end     context.CancelFunc
	serving sync.WaitGroup
}

// needPasswords needs v.mu.
func (v *viewers) needPasswords(seatLife context.Context) *passwords {
	if v.passwords == nil {
		v.passwords = &passwords{lock: vnc.NewLock()}
		v.passwords.life, v.passwords.end = context.WithCancel(seatLife)
	}
	return v.passwords
}

// close ends the port, the passwords and their viewers, and reports whether there was a port.
func (v *viewers) close() (wasOpen bool) {
	v.mu.Lock()
	p := v.passwords
	if wasOpen = v.port != nil; wasOpen {
		v.port.Close()
	}
	v.passwords, v.port = nil, nil
	v.mu.Unlock()
	if p != nil {
		p.end()
		p.serving.Wait()
	}
	return wasOpen
}

// Watch opens the seat to VNC viewers, and returns all but the console's URL.
// Asked again with no address or the same, it gives the same port. Another
// address moves the port, and leaves the passwords and the viewers as they are.
func (s *Seat) Watch(ctx context.Context, c Caller, r protocols.WatchRequest) (protocols.Watch, error) {
	config, err := tlsOf(r)
	if err != nil {
		return protocols.Watch{}, err
	}
	v := &s.viewers
	v.mu.Lock()
	defer v.mu.Unlock()
	if s.life.Err() != nil {
		return protocols.Watch{}, errClosed
	}
	if v.port == nil || r.VNC != "" && r.VNC != v.asked && r.VNC != v.port.Address() {
		if err := s.openPort(ctx, c, cmp.Or(r.VNC, anyLoopbackPort), config); err != nil {
			return protocols.Watch{}, err
		}
	}
	v.port.Secure(config)
	w := protocols.Watch{VNC: v.port.Address()}
	w.Password, w.ControlPassword = v.passwords.lock.Passwords()
	return w, nil
}

func tlsOf(r protocols.WatchRequest) (*tls.Config, error) {
	if r.TLSCert == "" && r.TLSKey == "" {
		return nil, nil
	}
	pair, err := tls.X509KeyPair([]byte(r.TLSCert), []byte(r.TLSKey))
	if err != nil {
		return nil, badRequest("TLS needs a certificate and its key, both in PEM: %v", err)
	}
	return &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12}, nil
}

// openPort needs s.viewers.mu. It lets nobody in before the ledger knows.
func (s *Seat) openPort(ctx context.Context, c Caller, address string, config *tls.Config) error {
	listen, at := viewing.ListenTCP, address
	if address == unixSocket {
		listen, at = viewing.ListenUnix, filepath.Join(s.manager.options.Home, s.id+".vnc")
	}
	port, err := listen(at, config)
	if err != nil {
		return badRequest("cannot serve VNC: %v", err)
	}
	opened := map[string]any{"event": "open", "seat": s.name, "vnc": port.Address(), "tls": config != nil}
	if err := s.manager.record(ctx, s.personEntry(c, ledger.KindWatch, opened)); err != nil {
		port.Close()
		return err
	}
	v := &s.viewers
	if v.port != nil {
		v.port.Close()
	}
	v.port, v.asked = port, address
	p := v.needPasswords(s.life)
	p.serving.Go(func() {
		port.Accept(p.life, func(conn net.Conn) {
			p.serving.Go(func() { s.serveViewer(p.life, c, conn, vnc.Door{Lock: p.lock, TLS: port.TLS()}) })
		})
	})
	return nil
}

// Unwatch closes the seat's port. Its passwords die, and the viewers that used
// them are disconnected.
func (s *Seat) Unwatch(ctx context.Context, c Caller) error {
	if s.viewers.close() {
		s.manager.recordWhenAble(ctx, s.personEntry(c, ledger.KindWatch, map[string]any{"event": "close", "seat": s.name}))
	}
	return nil
}

// ServeRFB serves a viewer until it has gone, and closes conn.
func (s *Seat) ServeRFB(ctx context.Context, c Caller, conn net.Conn, a Access) {
	if a == AccessWatch || a == AccessControl {
		s.serveViewer(ctx, c, conn, vnc.Door{Control: a == AccessControl})
		return
	}
	v := &s.viewers
	v.mu.Lock()
	p := v.needPasswords(s.life)
	p.serving.Add(1)
	v.mu.Unlock()
	defer p.serving.Done()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(p.life, cancel)()
	s.serveViewer(ctx, c, conn, vnc.Door{Lock: p.lock})
}

func (s *Seat) serveViewer(ctx context.Context, c Caller, conn net.Conn, door vnc.Door) {
	ctx, done, err := s.begin(ctx)
	if err != nil {
		_ = conn.Close()
		return
	}
	defer done()
	door.Name, door.Log = "Usher: "+s.name, s.manager.options.Log.With("seat", s.name)
	door.Open = viewing.Seat{
		Screen:   s.desktop.Screen,
		Hold:     func() *protocols.Hold { return s.currentRecord().Hold },
		Take:     func(ctx context.Context) error { return s.Take(ctx, c, "vnc") },
		AsPerson: s.AsPerson,
		Typing:   &s.viewers.typing,
		Resize:   s.resize,
		Changed:  s.manager.Changed,
	}.Open
	s.viewers.server.Serve(ctx, conn, door)
}
