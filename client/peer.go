package client

import (
	"errors"
	"net"
	"syscall"
)

// trusted says whether a process of the user self may talk to a daemon of peer.
func trusted(peer, self int) bool { return peer == self || peer == 0 }

func peerUID(conn *net.UnixConn) (int, error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, err
	}
	var peer *syscall.Ucred
	var optionErr error
	err = raw.Control(func(fd uintptr) {
		peer, optionErr = syscall.GetsockoptUcred(int(fd), syscall.SOL_SOCKET, syscall.SO_PEERCRED)
	})
	if err := errors.Join(err, optionErr); err != nil {
		return 0, err
	}
	return int(peer.Uid), nil
}
