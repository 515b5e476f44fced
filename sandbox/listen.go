package sandbox

import (
	"context"
	"fmt"
	"net"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

const listenTimeout = 10 * time.Second

// Listen binds a Unix socket at a path inside the sandbox, in place of any file there, and makes its
// folders. The socket has no path on the host, so nothing outside can reach it, and the length of the
// host's paths does not matter.
func (s *Sandbox) Listen(path string) (*net.UnixListener, error) {
	l, err := s.listen(path)
	if err != nil {
		return nil, fmt.Errorf("listening at %q in the sandbox: %w", path, err)
	}
	return l, nil
}

func (s *Sandbox) listen(path string) (*net.UnixListener, error) {
	if !isClean(path) || !beneath(path, "/") {
		return nil, os.ErrInvalid
	}
	ctx, cancel := context.WithTimeout(context.Background(), listenTimeout)
	defer cancel()
	conn, err := s.call(ctx, request{Listen: path}, nil)
	if err != nil {
		return nil, err
	}
	defer func() { _ = conn.Close() }()
	_, f, err := await(ctx, conn)
	if err != nil {
		return nil, err
	}
	defer closeAll(f)
	if !isUnixListener(f) {
		return nil, errGarbled
	}
	l, err := net.FileListener(f) // which, unlike net.Listen's, removes no file when it is closed
	if err != nil {
		return nil, err
	}
	return l.(*net.UnixListener), nil
}

func isUnixListener(f *os.File) bool {
	for option, want := range map[int]int{unix.SO_DOMAIN: unix.AF_UNIX, unix.SO_TYPE: unix.SOCK_STREAM, unix.SO_ACCEPTCONN: 1} {
		if got, err := unix.GetsockoptInt(int(f.Fd()), unix.SOL_SOCKET, option); err != nil || got != want {
			return false
		}
	}
	return true
}
