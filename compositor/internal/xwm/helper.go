package xwm

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/jezek/xgb"
	"golang.org/x/sys/unix"
)

// HelperName is the argv[0] that makes this executable the helper.
const HelperName = "usher-xwm"

// The helper's descriptors.
const (
	listenerFD = 3 + iota // where X11 clients connect
	linkFD
	waylandFD // Xwayland's connection to the seat
)

const (
	// lingerSeconds is how long Xwayland outlasts its last client.
	lingerSeconds = "10"
	startTime     = 30 * time.Second
)

// Taking over here spares the helper the start-up of every later package.
func init() {
	if len(os.Args) != 1 || os.Args[0] != HelperName {
		return
	}
	listener := os.NewFile(listenerFD, "listener")
	m, err := start(listener)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		if refuse(listener, err.Error()) != nil {
			os.Exit(1)
		}
		os.Exit(0)
	}
	m.run()
	if !m.endedIdle() {
		os.Exit(1)
	}
	os.Exit(0)
}

// endedIdle reports whether Xwayland has left for want of clients. Its status alone does
// not tell, as that is 0 after SIGTERM too.
func (m *manager) endedIdle() bool {
	const leaving = 2 * time.Second
	if len(m.windows) > 0 {
		return false
	}
	time.AfterFunc(leaving, func() { _ = unix.Kill(m.serverPID, unix.SIGKILL) })
	var status unix.WaitStatus
	_, err := unix.Wait4(m.serverPID, &status, 0, nil)
	return err == nil && status.ExitStatus() == 0
}

// start returns once Xwayland runs and accepts clients.
func start(listener *os.File) (*manager, error) {
	for fd := listenerFD; fd <= waylandFD; fd++ {
		unix.CloseOnExec(fd)
	}
	seat, err := socketAt(linkFD)
	if err != nil {
		return nil, err
	}
	ours, theirs, err := Socketpair(unix.SOCK_STREAM)
	if err != nil {
		return nil, err
	}
	wayland := os.NewFile(waylandFD, "wayland")
	server := exec.Command("Xwayland", "-rootless", "-shm", "-terminate", lingerSeconds, "-listenfd", "3", "-wm", "4")
	server.ExtraFiles, server.Env = []*os.File{listener, theirs, wayland}, append(os.Environ(), "WAYLAND_SOCKET=5")
	server.Stderr, server.SysProcAttr = os.Stderr, &syscall.SysProcAttr{Pdeathsig: unix.SIGKILL}
	err = server.Start()
	_, _ = theirs.Close(), wayland.Close()
	if errors.Is(err, exec.ErrNotFound) {
		return nil, errors.New("X11 programs need Xwayland, which is not installed; `usher doctor` names the cure")
	}
	var m *manager
	if err == nil {
		_ = ours.SetDeadline(time.Now().Add(startTime))
		xgb.Logger = log.New(io.Discard, "", 0)
		m, err = newManager(ours, NewLink[Order, Report](seat), server.Process.Pid)
		_ = ours.SetDeadline(time.Time{})
	}
	if err != nil {
		return nil, fmt.Errorf("X11 programs need Xwayland, which does not start; the seat's log may say why: %w", err)
	}
	return m, nil
}

// refuse turns away the client that is waiting, with a reason that Xlib and XCB print.
func refuse(listener *os.File, reason string) error {
	l, err := net.FileListener(listener)
	if err != nil {
		return err
	}
	deadline := time.Now().Add(time.Second)
	_ = l.(*net.UnixListener).SetDeadline(deadline)
	client, err := l.Accept()
	if err != nil {
		return err
	}
	_ = client.SetDeadline(deadline)
	hello := make([]byte, 4096)
	_, _ = client.Read(hello) // one that has left needs no reason
	var order binary.AppendByteOrder = binary.LittleEndian
	if hello[0] == 'B' {
		order = binary.BigEndian
	}
	reason = reason[:min(len(reason), 254)] + "\n"
	padded := make([]byte, xgb.Pad(len(reason)))
	copy(padded, reason)
	const failed, major, minor = 0, 11, 0
	answer := []byte{failed, byte(len(reason))}
	for _, field := range []int{major, minor, len(padded) / 4} {
		answer = order.AppendUint16(answer, uint16(field))
	}
	_, _ = client.Write(append(answer, padded...))
	return client.Close()
}
