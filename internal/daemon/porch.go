package daemon

import (
	"context"
	"crypto/tls"
	"net"
	"slices"
	"sync"

	"usher/protocols"
)

// Anybody on the network can connect, so the connections that have shown no token are few.
// One more pushes out the oldest: those that stall keep nobody out.
const (
	maxVisitors      = 4096
	maxUnknown       = 512
	maxVisitsOfToken = 1024
)

// porch is the TCP listener. It counts its connections by their tokens.
type porch struct {
	net.Listener

	mu      sync.Mutex
	unknown []*visitor // the oldest first
	known   map[string]int
}

// visitor is a connection of a porch, whose mutex guards token.
type visitor struct {
	net.Conn
	porch *porch
	// token is the name of the first that it has shown.
	token string
	left  sync.Once
}

func (p *porch) Accept() (net.Conn, error) {
	conn, err := p.Listener.Accept()
	if err != nil {
		return nil, err
	}
	v := &visitor{Conn: conn, porch: p}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.unknown = append(p.unknown, v); len(p.unknown) > maxUnknown {
		_ = p.unknown[0].Conn.Close()
		p.unknown = slices.Delete(p.unknown, 0, 1)
	}
	return v, nil
}

// show counts the connection as a token's, unless that has too many.
func (v *visitor) show(token string) error {
	p := v.porch
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.Index(p.unknown, v)
	if i < 0 { // it is counted, or closed
		return nil
	}
	if p.known[token] >= maxVisitsOfToken {
		return protocols.Errorf(protocols.Limit, "the token %s has its %d connections; close some", token, maxVisitsOfToken)
	}
	p.unknown, v.token = slices.Delete(p.unknown, i, i+1), token
	p.known[token]++
	return nil
}

func (v *visitor) Close() error {
	v.left.Do(func() {
		p := v.porch
		p.mu.Lock()
		defer p.mu.Unlock()
		p.unknown = slices.DeleteFunc(p.unknown, func(other *visitor) bool { return other == v })
		if p.known[v.token]--; p.known[v.token] <= 0 {
			delete(p.known, v.token)
		}
	})
	return v.Conn.Close()
}

type visitorKey struct{}

func withVisitor(ctx context.Context, conn net.Conn) context.Context {
	return context.WithValue(ctx, visitorKey{}, conn.(*tls.Conn).NetConn())
}

func visitorOf(ctx context.Context) *visitor { return ctx.Value(visitorKey{}).(*visitor) }
