// Package sandbox runs programs behind a fence built by bubblewrap.
//
// A sandbox has its own user, PID, network, IPC, UTS, cgroup and mount namespaces. Its programs see a
// read-only system, two writable folders of the host and a little temporary space. They are never root
// on the host, cannot gain privileges, reach only their own loopback, and inherit nothing from the caller.
// A seccomp filter keeps them from the parts of the kernel that namespaces do not divide.
//
// The system is the host's or an image's. Alter installs into one without changing it, and SetLayer shows
// what came of that in a running sandbox.
//
// PID 1 is our init: the running executable, which this package takes over before main when it is started
// under init's name. Init starts programs and binds sockets on request, and exits when its control socket
// closes. The kernel then ends the whole namespace, so no sandbox outlives its caller, however that dies.
// Init shares a user with the programs it starts, so its answers are bounded and checked, and nothing
// waits for them without a way out.
package sandbox

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"sync"

	"golang.org/x/sys/unix"
)

// Paths inside every sandbox.
const (
	// Workspace is the folder in which programs start.
	Workspace = "/workspace"
	// Home is $HOME.
	Home = "/home/agent"
	// RuntimeDir is $XDG_RUNTIME_DIR.
	RuntimeDir = "/run/user/1000"
	// Self is the running executable.
	Self = "/run/usher/usher"
)

// Identity is the user and group that a sandbox's processes have on the host.
type Identity struct{ UID, GID int }

// Options describe a sandbox.
type Options struct {
	// Workspace and Home are the host's folders behind the paths of those names. They exist and belong to
	// the identity.
	Workspace, Home string
	// System is the root folder of a system to show in place of the host's. All of its /etc shows.
	System string
	// Identity is needed, and never 0, when the caller is root. Otherwise it is nil.
	Identity *Identity
	// Mounts are paths of the host that show at the same path, live and read-only. See CheckMount.
	Mounts []string
	// Hide names folders of the host that must not show even under a system folder or a mount.
	Hide []string
	// Env holds NAME=value for every process, over PATH, HOME, USER, LOGNAME, SHELL and XDG_RUNTIME_DIR.
	Env []string
	// Files maps paths under /etc or /run/usher to the content of read-only files, which replace the host's.
	Files map[string]string
	// HostNetwork gives the sandbox the host's network and resolver in place of a loopback of its own. That
	// includes the host's loopback and its abstract Unix sockets.
	HostNetwork bool
	// TempSize is the size of /tmp and of /dev/shm, in bytes; 1 GiB if 0. /var/tmp and RuntimeDir have as
	// much, up to 256 MiB.
	TempSize int64
}

// Sandbox is a running sandbox. Its methods are safe from any goroutine.
type Sandbox struct {
	options  Options
	env      []string
	identity *Identity
	control  *net.UnixConn
	sending  chan struct{} // held while writing to control, whose deadline all writers share
	pid      int           // init's, on the host
	pidNS    uint64        // the inode of the PID namespace
	done     chan struct{}
	layering sync.Mutex // held by SetLayer
}

var errEnded = errors.New("the sandbox has ended")

// PID returns the PID of the sandbox's init on the host. Until the first Run it is the only process
// inside, so a cgroup that it joins by then holds them all.
func (s *Sandbox) PID() int { return s.pid }

// Done is closed once the sandbox has ended and all its processes are gone.
func (s *Sandbox) Done() <-chan struct{} { return s.done }

// Close ends the sandbox. Every process in it is gone on return.
func (s *Sandbox) Close() error {
	_ = s.control.Close() // already closed if the sandbox has ended
	<-s.done
	return nil
}

// supervise is the one way in which a sandbox ends. Init has nothing to say on the control socket, so a
// message counts as much as its death or Close.
func (s *Sandbox) supervise(bwrap *exec.Cmd, pidfd *os.File) {
	_, _ = s.control.Read(make([]byte, 1))
	_ = s.control.Close()

	fd := int(pidfd.Fd())
	_ = unix.PidfdSendSignal(fd, unix.SIGKILL, nil, 0)
	// PID 1 counts as exited only when the rest of its namespace is gone.
	for {
		if _, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, -1); err != unix.EINTR {
			break
		}
	}
	_ = pidfd.Close()
	_ = bwrap.Wait()
	close(s.done)
}

// check refuses an identity, or the lack of one, that the caller cannot give a sandbox.
func (id *Identity) check() error {
	switch uid := os.Geteuid(); {
	case uid != 0 && id != nil:
		return errors.New("only root can give a sandbox an identity of its own")
	case uid == 0 && (id == nil || id.UID <= 0 || id.GID <= 0):
		return errors.New("a sandbox started by root needs a UID and a GID other than 0")
	}
	return nil
}

// check refuses options that could not be honoured.
func (o Options) check() error {
	if err := o.Identity.check(); err != nil {
		return err
	}
	uid := os.Geteuid()
	if o.Identity != nil {
		uid = o.Identity.UID
	}
	if o.System != "" && !isFolder(o.System+"/usr") {
		return fmt.Errorf("%q is no system, as it has no folder usr", o.System)
	}
	for _, dir := range []string{o.Workspace, o.Home} {
		var st unix.Stat_t
		if err := unix.Stat(dir, &st); err != nil {
			return fmt.Errorf("the sandbox's folder %q: %w", dir, err)
		}
		if st.Mode&unix.S_IFMT != unix.S_IFDIR || int(st.Uid) != uid {
			return fmt.Errorf("%q must be a folder that belongs to UID %d", dir, uid)
		}
	}
	for path := range o.Files {
		if !isClean(path) || !beneath(path, "/etc") && !beneath(path, ownDir) || within(path, Self) || within(path, initPath) {
			return fmt.Errorf("a sandbox cannot be given the file %q: name one of its own under /etc or %s", path, ownDir)
		}
	}
	return checkEnv(o.Env)
}
