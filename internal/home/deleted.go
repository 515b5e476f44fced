package home

import (
	"context"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// WaitDeleted returns nil once the socket is deleted, as it is with its state
// folder: nobody can reach that daemon any more, not even to stop it.
func (c *Claim) WaitDeleted(ctx context.Context) error {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return err
	}
	events := os.NewFile(uintptr(fd), "inotify")
	defer func() { _ = events.Close() }()
	path := c.folder.file(socketName)
	socket, err := os.Stat(path)
	if err != nil {
		return nil
	}
	for _, name := range []string{path, c.short} {
		if name == "" {
			continue
		}
		if _, err := unix.InotifyAddWatch(fd, filepath.Dir(name), unix.IN_DELETE|unix.IN_MOVED_FROM|unix.IN_MOVE_SELF); err != nil {
			return err
		}
	}
	defer context.AfterFunc(ctx, func() { _ = events.Close() })()
	for buffer := make([]byte, 4096); ; {
		if current, err := os.Stat(path); os.IsNotExist(err) || err == nil && !os.SameFile(socket, current) {
			return nil
		}
		if _, err := events.Read(buffer); err != nil {
			return err
		}
	}
}
