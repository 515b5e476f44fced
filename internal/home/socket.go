package home

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

const (
	socketName = "usher.sock"
	// maxSocketPath is what sun_path holds beside its closing NUL.
	maxSocketPath = 107
	// A socket that does not fit its state folder goes in a new folder of these,
	// and not in $TMPDIR, which may be as long.
	shortParent, shortPrefix = "/tmp", "usher-socket-"
)

// ErrNotRunning says that no daemon serves the state folder.
var ErrNotRunning = errors.New("the daemon is not running")

// Running returns the socket of the folder's daemon, or ErrNotRunning.
func (f Folder) Running(ctx context.Context) (string, error) {
	path := f.file(socketName)
	if len(path) > maxSocketPath {
		if path = f.shortSocket(); path == "" {
			return "", ErrNotRunning
		}
	}
	conn, err := new(net.Dialer).DialContext(ctx, "unix", path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, syscall.ENOTDIR) {
		return "", ErrNotRunning
	}
	if err != nil {
		return "", fmt.Errorf("cannot reach the daemon: %w; set USHER_HOME to a folder of your own", err)
	}
	return path, conn.Close()
}

// shortSocket returns where usher.sock leads, or "" unless that is in a private
// folder of ours: after a reboot, anybody can make a folder of the old one's name.
func (f Folder) shortSocket() string {
	path, err := os.Readlink(f.file(socketName))
	if err != nil || !strings.HasPrefix(path, filepath.Join(shortParent, shortPrefix)) {
		return ""
	}
	info, err := os.Lstat(filepath.Dir(path))
	if err != nil || info.Mode()&(fs.ModeType|fs.ModePerm) != fs.ModeDir|0o700 || owner(info) != os.Geteuid() {
		return ""
	}
	return path
}

// listen replaces whatever socket an earlier daemon left.
func (f Folder) listen() (*net.UnixListener, error) {
	f.removeSocket()
	path := f.file(socketName)
	if len(path) > maxSocketPath {
		dir, err := os.MkdirTemp(shortParent, shortPrefix)
		if err != nil {
			return nil, fmt.Errorf("%w; set USHER_HOME to a path of under %d bytes", err, maxSocketPath-len(socketName))
		}
		short := filepath.Join(dir, socketName)
		if err := os.Symlink(short, path); err != nil {
			return nil, errors.Join(err, os.Remove(dir))
		}
		path = short
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path, Net: "unix"})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false) // by then the path may be another daemon's
	if err := os.Chmod(path, 0o600); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

func (f Folder) removeSocket() {
	removeShort(f.shortSocket())
	_ = os.Remove(f.file(socketName))
}

func removeShort(socket string) {
	if socket != "" {
		_ = os.Remove(socket)
		_ = os.Remove(filepath.Dir(socket))
	}
}
