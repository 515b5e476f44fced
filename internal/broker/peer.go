package broker

import (
	"cmp"
	"fmt"
	"net"
	"os/user"
	"slices"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"usher/protocols"
)

// admit returns the user at the other end of a connection, if that may use the broker.
func (b *broker) admit(listener *net.UnixListener, conn *net.UnixConn) (uid int, err error) {
	if uid, err = peerOf(conn); err != nil {
		return uid, err
	}
	// The seats of an ordinary user have that user's UID. But each has a network namespace of its own, and the
	// kernel makes our end of a connection in the caller's. Unlike a look at /proc/PID, this has no race.
	ours, ourErr := networkOf(listener)
	theirs, theirErr := networkOf(conn)
	if err := cmp.Or(ourErr, theirErr); err != nil {
		return uid, fmt.Errorf("the broker needs Linux 5.14 to tell a seat from its owner: %w", err)
	}
	if ours != theirs {
		return uid, protocols.Errorf(protocols.Denied, `the broker serves no sandbox or container; an agent uses the tool ask, with "for": "candidate"`)
	}
	return uid, b.allows(uid)
}

// allows refuses all but root and the file's users.
func (b *broker) allows(uid int) error {
	if uid == b.Root {
		return nil
	}
	c, err := b.readConfig()
	if err != nil { // which may quote the file
		return protocols.Errorf(protocols.Denied, "the broker refuses its file %s; `sudo usher broker status` says why", b.Config)
	}
	if !slices.ContainsFunc(c.Users, func(name string) bool { return isUser(name, uid) }) {
		return protocols.Errorf(protocols.Denied, "user %d may not use the broker; root can add it to users in %s", uid, b.Config)
	}
	return nil
}

// isUser reports whether a user's name or number is that of uid.
func isUser(name string, uid int) bool {
	if account, err := user.Lookup(name); err == nil {
		name = account.Uid
	}
	return name == strconv.Itoa(uid)
}

func peerOf(conn *net.UnixConn) (int, error) {
	peer, err := option(conn, unix.SO_PEERCRED, unix.GetsockoptUcred)
	if err != nil {
		return -1, err
	}
	return int(peer.Uid), nil
}

func networkOf(socket syscall.Conn) (uint64, error) {
	return option(socket, unix.SO_NETNS_COOKIE, unix.GetsockoptUint64)
}

func option[T any](socket syscall.Conn, name int, get func(fd, level, name int) (T, error)) (value T, err error) {
	raw, err := socket.SyscallConn()
	if err != nil {
		return value, err
	}
	closed := raw.Control(func(fd uintptr) { value, err = get(int(fd), unix.SOL_SOCKET, name) })
	return value, cmp.Or(closed, err)
}
