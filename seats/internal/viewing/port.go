package viewing

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"sync/atomic"
	"time"

	"usher/vnc"
)

// maxSocketPath is what sun_path holds beside its closing NUL.
const maxSocketPath = 107

// Port is where viewers connect.
type Port struct {
	listener net.Listener
	tls      atomic.Pointer[tls.Config]
}

// ListenTCP opens a port at HOST:PORT, if that is safe with that TLS, which may be nil.
func ListenTCP(address string, config *tls.Config) (*Port, error) {
	address, err := vnc.ListenAddress(address, config != nil)
	if err != nil {
		return nil, err
	}
	l, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address, or none for a free port", err)
	}
	return newPort(l, config), nil
}

// ListenUnix opens a socket, in place of any that an earlier daemon left.
func ListenUnix(path string, config *tls.Config) (*Port, error) {
	if len(path) > maxSocketPath {
		return nil, fmt.Errorf("%s is too long for a socket; use a port, or a shorter USHER_HOME", path)
	}
	_ = os.Remove(path)
	l, err := net.Listen("unix", path)
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(path, 0o600); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return newPort(l, config), nil
}

func newPort(l net.Listener, config *tls.Config) *Port {
	p := &Port{listener: l}
	p.tls.Store(config)
	return p
}

// Address returns HOST:PORT, or the path of a socket.
func (p *Port) Address() string { return p.listener.Addr().String() }

// TLS returns what new viewers are to be served with, or nil.
func (p *Port) TLS() *tls.Config { return p.tls.Load() }

// Secure has new viewers served with config. A port never loses its TLS.
func (p *Port) Secure(config *tls.Config) {
	if config != nil {
		p.tls.Store(config)
	}
}

// Accept hands over each connection until the port is closed.
func (p *Port) Accept(ctx context.Context, serve func(net.Conn)) {
	for {
		conn, err := p.listener.Accept()
		switch {
		case err == nil:
			serve(conn)
		case errors.Is(err, net.ErrClosed):
			return
		default: // the process is out of descriptors, and nothing tells when that ends
			select {
			case <-time.After(time.Second):
			case <-ctx.Done():
			}
		}
	}
}

// Close frees the address.
func (p *Port) Close() { _ = p.listener.Close() }
