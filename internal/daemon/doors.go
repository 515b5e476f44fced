package daemon

import (
	"context"
	"crypto/rand"
	"net"
	"os"
	"syscall"
	"time"

	"usher/internal/home"
)

// Anybody can connect to a shared socket. Those whom the daemon does not serve get
// so many connections between them, each for long enough to hear why.
const (
	maxStrangers = 32
	strangerTime = 2 * time.Second
)

// door is a socket of the daemon. It knows who each connection is from.
type door struct {
	*net.UnixListener
	server    *server
	userOf    func(peer *syscall.Ucred) int
	strangers chan struct{}
}

// peerConn is a connection from a user.
type peerConn struct {
	*net.UnixConn
	uid int
}

// openDoors opens the daemon's own socket, and for its guests a shared one and those of their consoles.
// The caller closes the doors, also after an error.
func (s *server) openDoors(ctx context.Context, o Options, claim *home.Claim) (doors []net.Listener, err error) {
	add := func(l *net.UnixListener, userOf func(*syscall.Ucred) int) string {
		doors = append(doors, &door{l, s, userOf, make(chan struct{}, maxStrangers)})
		return l.Addr().String()
	}
	asItself := func(peer *syscall.Ucred) int { return int(peer.Uid) }
	s.consoles = map[int]*console{}
	for _, uid := range s.guests {
		// A console runs in this process, and must have its user's rights and no more.
		l, err := net.ListenUnix("unix", &net.UnixAddr{Name: "@usher-console-" + rand.Text(), Net: "unix"})
		if err != nil {
			return doors, err
		}
		s.consoles[uid] = &console{page: o.Console, log: s.log, socket: add(l, func(peer *syscall.Ucred) int {
			if int(peer.Pid) != os.Getpid() {
				return nobody
			}
			return uid
		})}
	}
	if len(s.guests) > 0 {
		l, err := home.ListenShared(ctx, o.GuestSocket)
		if err != nil {
			return doors, err
		}
		s.about.SharedSocket = add(l, asItself)
	}
	l, err := claim.Listen()
	if err != nil {
		return doors, err
	}
	s.about.Socket = add(l, asItself)
	s.consoles[s.uid] = &console{page: o.Console, log: s.log, socket: s.about.Socket}
	return doors, nil
}

func (s *server) closeDoors(doors []net.Listener) {
	for _, c := range s.consoles {
		c.shut()
	}
	for _, d := range doors {
		_ = d.Close()
	}
}

// Accept returns a peerConn.
func (d *door) Accept() (net.Conn, error) {
	for {
		conn, err := d.AcceptUnix()
		if err != nil {
			return nil, err
		}
		peer := peerConn{conn, nobody}
		control(conn, func(fd int) {
			if credentials, err := syscall.GetsockoptUcred(fd, syscall.SOL_SOCKET, syscall.SO_PEERCRED); err == nil {
				peer.uid = d.userOf(credentials)
			}
		})
		if d.server.rightsOf(peer.uid) != nil {
			return peer, nil
		}
		select {
		case d.strangers <- struct{}{}:
			time.AfterFunc(strangerTime, func() { _, _ = conn.Close(), <-d.strangers })
			return peer, nil
		default:
			_ = conn.Close()
		}
	}
}

type peerKey struct{}

// withPeer notes the user at the other end of a connection.
func withPeer(ctx context.Context, conn net.Conn) context.Context {
	return context.WithValue(ctx, peerKey{}, conn.(peerConn).uid)
}

func peerOf(ctx context.Context) int {
	if uid, ok := ctx.Value(peerKey{}).(int); ok {
		return uid
	}
	return nobody
}

// control calls f with the descriptor of a connection that is open.
func control(conn net.Conn, f func(fd int)) {
	if raw, err := conn.(syscall.Conn).SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { f(int(fd)) })
	}
}
