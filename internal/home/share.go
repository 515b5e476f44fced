package home

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
)

// UsualSharedSocket is under /run, which no seat can mount.
const UsualSharedSocket = "/run/usher/usher.sock"

// Share has the other users whom a root daemon serves, and where.
type Share struct {
	Users  []User `toml:"users"`
	Socket string `toml:"socket"`
}

// User is a login name or a UID.
type User string

// UnmarshalText takes a number too.
func (u *User) UnmarshalText(text []byte) error {
	*u = User(text)
	return nil
}

// UIDs looks the users up. A number needs no account.
func (s Share) UIDs() (uids []int, err error) {
	for _, name := range s.Users {
		number := string(name)
		if account, err := user.Lookup(number); err == nil {
			number = account.Uid
		}
		uid, err := strconv.ParseUint(number, 10, 31)
		if err != nil {
			return nil, fmt.Errorf("[share]: /etc/passwd has no user %.64q; write a login name from there, or the number that `id -u NAME` prints", name)
		}
		uids = append(uids, int(uid))
	}
	return uids, nil
}

// Listen opens a socket to which every user can connect, in place of any that a dead daemon left.
func (s Share) Listen(ctx context.Context) (*net.UnixListener, error) {
	path := cmp.Or(s.Socket, UsualSharedSocket)
	listener, err := listenForAll(ctx, path)
	if err != nil {
		return nil, fmt.Errorf("cannot serve other users on %s: %w; choose another socket in [share]", path, err)
	}
	return listener, nil
}

func listenForAll(ctx context.Context, path string) (*net.UnixListener, error) {
	if !filepath.IsAbs(path) || len(path) > maxSocketPath {
		return nil, fmt.Errorf("that is no absolute path of up to %d bytes", maxSocketPath)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	// Whoever can write there could have the Chmod below follow a link.
	if dir, err := os.Stat(filepath.Dir(path)); err != nil || owner(dir) != os.Geteuid() || dir.Mode()&0o022 != 0 {
		return nil, cmp.Or(err, errors.New("another user can write to its folder"))
	}
	if _, err := Answering(ctx, path); err == nil {
		return nil, errors.New("another daemon listens there")
	}
	if info, err := os.Lstat(path); err == nil && info.Mode().Type() == fs.ModeSocket {
		_ = os.Remove(path)
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path, Net: "unix"})
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(path, 0o666); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

// SharedSocket returns the socket of the daemon that this user has chosen over one of their own, or "".
func SharedSocket() string { return strings.TrimSpace(os.Getenv("USHER_SOCKET")) }

// Answering returns a shared socket if a daemon listens on it. None is ever started there.
func Answering(ctx context.Context, socket string) (string, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if err != nil {
		return "", fmt.Errorf("no daemon answers at USHER_SOCKET (%w); ask the administrator to start it, or unset the variable to use a daemon of your own", err)
	}
	return socket, conn.Close()
}
