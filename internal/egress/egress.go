// Package egress is a seat's only way to the network.
//
// A sandbox has nothing but a loopback. The daemon holds listening sockets that were
// bound on it: one for a proxy, which speaks HTTP and SOCKS5, and those of forwarded
// ports. So no relay runs inside, and a program that ignores the proxy gets nowhere.
//
// A connection passes two decisions. A rule must cover its host before the name is
// looked up, and the very address that is dialled must be public, or be named by a
// rule. No byte passes until the connection is on record.
package egress

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	// ProxyAddress is where the proxy listens in a seat. Its port is above those that
	// the kernel hands out.
	ProxyAddress = "127.0.0.1:61080"

	dialTimeout = 30 * time.Second
)

// Options describe a seat's network.
type Options struct {
	Rules Rules
	// PublicOnly refuses every address that is not public, whatever a rule names.
	PublicOnly bool
	// Forward lists the ports of the host's loopback that show on the seat's.
	Forward []int
	// Record returns once an event is on disk. Note need not wait for that.
	Record func(context.Context, Event) error
	Note   func(Event)
	// Refused hears of each host or address that a rule could allow, and none does.
	Refused func(host string)
}

// Network serves one seat, through each life of its sandbox. It is safe for concurrent use.
type Network struct {
	forwarded  []int
	publicOnly bool
	refused    func(host string)
	journal    journal

	mu    sync.Mutex
	rules Rules
	link  *link
}

// New returns a network that no sandbox is attached to yet.
func New(o Options) *Network {
	n := &Network{forwarded: o.Forward, publicOnly: o.PublicOnly, refused: o.Refused, journal: journal{record: o.Record, note: o.Note}}
	n.rules = n.confine(o.Rules)
	return n
}

// Rules returns those in force.
func (n *Network) Rules() Rules {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.rules
}

// SetRules changes what new connections may reach.
func (n *Network) SetRules(rules Rules) {
	rules = n.confine(rules)
	n.mu.Lock()
	n.rules = rules
	l := n.link
	n.mu.Unlock()
	if l != nil {
		for _, port := range rules.loopbackPorts() {
			_ = l.forward(port) // if the port is taken, it is ours already or stays the seat's own
		}
	}
}

// Close ends every connection, and records what was only counted.
func (n *Network) Close() {
	n.detach()
	n.journal.flush()
}

// refusal says why a connection was not tried, or not kept.
type refusal struct {
	// host is what a rule would have to allow, if one could.
	host   host
	reason string
}

func (r *refusal) Error() string { return r.reason }

func isRefusal(err error) bool {
	_, ok := errors.AsType[*refusal](err)
	return ok
}

// dial connects to where a program asked the proxy to, if the rules let it.
func (n *Network) dial(ctx context.Context, via, hostPort string) (net.Conn, error) {
	t, err := parseTarget(hostPort)
	if err != nil {
		return n.conclude(ctx, Event{Via: via}, nil, &refusal{reason: fmt.Sprintf("%+.80q is no host: %v", hostPort, err)})
	}
	conn, err := n.Rules().dial(ctx, t)
	return n.conclude(ctx, Event{Via: via, Host: string(t.host), Port: int(t.port)}, conn, err)
}

func (rs Rules) dial(ctx context.Context, t target) (net.Conn, error) {
	if !rs.cover(t) {
		return nil, &refusal{t.host, fmt.Sprintf("this seat is not allowed to reach %s", t)}
	}
	local, err := localNetworks()
	if err != nil {
		return nil, err
	}
	var refused atomic.Pointer[refusal]
	// The dialer looks the name up once, and Control sees each address that it tries.
	dialer := net.Dialer{Timeout: dialTimeout, Control: func(_, address string, _ syscall.RawConn) error {
		to, err := netip.ParseAddrPort(address)
		if err != nil {
			return err
		}
		if kind := rs.admit(to, local); kind != "" {
			at := hostAt(to.Addr())
			refused.CompareAndSwap(nil, &refusal{at, fmt.Sprintf("%s is a %s address, and this seat is not allowed it outright", at, kind)})
			return syscall.EACCES
		}
		return nil
	}}
	conn, err := dialer.DialContext(ctx, "tcp", t.String())
	if err != nil && refused.Load() != nil {
		return nil, refused.Load()
	}
	return conn, err
}

// conclude records how a dial went, and passes on a connection only if that worked.
func (n *Network) conclude(ctx context.Context, e Event, conn net.Conn, err error) (net.Conn, error) {
	if err == nil {
		connected := e
		connected.Event, connected.Address = "connect", hostOf(conn.RemoteAddr())
		if err = n.journal.add(ctx, connected); err == nil {
			return conn, nil
		}
		_ = conn.Close()
	}
	e.Event = "fail"
	if r, ok := errors.AsType[*refusal](err); ok {
		e.Event, err = "refuse", r
		if r.host != "" {
			n.refused(string(r.host))
		}
	} else if dns, ok := errors.AsType[*net.DNSError](err); ok {
		err = fmt.Errorf("%s could not be looked up", dns.Name) // the rest names the host's resolver
	}
	e.Reason = err.Error()
	_ = n.journal.add(ctx, e) // only a connection can fail to be added
	return nil, err
}

func hostOf(addr net.Addr) string { return string(hostAt(addr.(*net.TCPAddr).AddrPort().Addr())) }
