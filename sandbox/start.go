package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Start builds a sandbox and returns when its init is ready. The context covers only the start.
func Start(ctx context.Context, o Options) (*Sandbox, error) {
	s, err := start(ctx, o)
	if err != nil {
		return nil, fmt.Errorf("starting the sandbox: %w", err)
	}
	return s, nil
}

func start(ctx context.Context, o Options) (*Sandbox, error) {
	if err := errors.Join(ctx.Err(), o.check()); err != nil {
		return nil, err
	}
	host, err := findSources(o)
	if err != nil {
		return nil, err
	}
	stderr, stderrW, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer closeAll(stderr)
	control, bwrap, err := launch(o, host, stderrW)
	closeAll(stderrW)
	if err != nil {
		return nil, err
	}

	ready, pidfd, err := await(ctx, control)
	if err == nil && pidfd == nil {
		err = errGarbled
	}
	var pid int
	if err == nil {
		pid, err = pidOf(pidfd)
	}
	if err != nil {
		closeAll(pidfd)
		_ = control.Close()
		return nil, abandon(bwrap, stderr, err)
	}
	s := &Sandbox{
		options:  o,
		env:      mergeEnv(baseEnv, o.Env),
		identity: o.Identity,
		control:  control,
		sending:  make(chan struct{}, 1),
		pid:      pid,
		pidNS:    ready,
		done:     make(chan struct{}),
	}
	go s.supervise(bwrap, pidfd)
	return s, nil
}

// pidOf returns the PID that a pidfd's process has in our namespace.
func pidOf(pidfd *os.File) (pid int, err error) {
	info, err := os.ReadFile(fmt.Sprint("/proc/self/fdinfo/", pidfd.Fd()))
	if err != nil {
		return 0, err
	}
	_, field, _ := strings.Cut(string(info), "\nPid:")
	if _, err := fmt.Sscan(field, &pid); err != nil || pid <= 0 {
		return 0, errEnded
	}
	return pid, nil
}

// launch starts bubblewrap, and returns our end of init's control socket.
func launch(o Options, host sources, stderr *os.File) (*net.UnixConn, *exec.Cmd, error) {
	path, err := exec.LookPath("bwrap")
	if err != nil {
		return nil, nil, fmt.Errorf("%w: install the package bubblewrap", err)
	}
	control, theirs, err := socketPair()
	if err != nil {
		return nil, nil, err
	}
	defer closeAll(theirs)

	// Bubblewrap's own environment would show inside, so it has none. --die-with-parent is of no use:
	// it watches the thread that forked, and ours come and go.
	cmd := &exec.Cmd{Path: path, Dir: "/", Env: []string{}, Stderr: stderr, SysProcAttr: &syscall.SysProcAttr{Setsid: true}}
	run := func(host sources) error {
		p := plan{files: []*os.File{theirs}}
		defer func() { closeAll(p.files[1:]...) }()
		p.build(o, host)
		cmd.Args = []string{"bwrap", "--args", p.data(strings.Join(p.args, "\x00") + "\x00"), initPath}
		cmd.ExtraFiles = p.files
		if p.err != nil {
			return p.err
		}
		return cmd.Start()
	}
	if err := o.Identity.start(cmd, host, run); err != nil {
		_ = control.Close()
		return nil, nil, err
	}
	return control, cmd, nil
}

// start readies a bubblewrap to run as the identity, if there is one, and calls run to start it.
func (id *Identity) start(bwrap *exec.Cmd, host sources, run func(sources) error) error {
	if id == nil {
		return run(host)
	}
	// Bubblewrap run by root would keep root's access to files, whatever --uid says. With no
	// Groups, this also drops the supplementary ones.
	bwrap.SysProcAttr.Credential = &syscall.Credential{Uid: uint32(id.UID), Gid: uint32(id.GID)}
	return staged(host, run)
}

// abandon ends a bubblewrap whose init never became ready, and returns the best account of why.
func abandon(bwrap *exec.Cmd, stderr *os.File, cause error) error {
	var words []byte
	if errors.Is(cause, errEnded) {
		_ = stderr.SetReadDeadline(time.Now().Add(time.Second))
		words, _ = io.ReadAll(io.LimitReader(stderr, maxMessage))
	}
	_ = unix.Kill(-bwrap.Process.Pid, unix.SIGKILL)
	_ = bwrap.Wait()
	switch {
	case len(words) > 0:
		return errors.New(printable(words))
	case errors.Is(cause, errEnded):
		return fmt.Errorf("bwrap ended without a word (%s)", bwrap.ProcessState)
	}
	return cause
}

func closeAll(files ...*os.File) {
	for _, f := range files {
		_ = f.Close() // a nil file only returns an error
	}
}
