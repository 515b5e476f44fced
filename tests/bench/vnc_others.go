package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

const nobody = 65534

// stack is some programs in a folder of their own, and not run as root, which sway
// refuses. After the first error it starts nothing more.
type stack struct {
	ctx     context.Context
	dir     string
	env     []string
	port    string // a free one of 127.0.0.1
	user    *syscall.Credential
	started []*exec.Cmd
	err     error
}

func newStack(ctx context.Context) *stack {
	s := &stack{ctx: ctx}
	s.dir, s.err = os.MkdirTemp("", "usher-bench-")
	s.env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.dir, "XDG_RUNTIME_DIR=" + s.dir, "LANG=C.UTF-8", "NO_AT_BRIDGE=1"}
	if s.err == nil && os.Geteuid() == 0 {
		s.user, s.err = &syscall.Credential{Uid: nobody, Gid: nobody}, os.Chown(s.dir, nobody, nobody)
	}
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err == nil {
		s.port, err = fmt.Sprint(l.Addr().(*net.TCPAddr).Port), l.Close()
	}
	s.err = errors.Join(s.err, err)
	return s
}

// start returns the program's process id. Its output goes to a file of its name.
func (s *stack) start(argv ...string) (pid int) {
	if s.err != nil {
		return 0
	}
	var output *os.File
	if output, s.err = os.Create(filepath.Join(s.dir, filepath.Base(argv[0]))); s.err != nil {
		return 0
	}
	defer output.Close()
	command := exec.CommandContext(s.ctx, argv[0], argv[1:]...)
	command.Dir, command.Env, command.Stdout = s.dir, s.env, output
	command.SysProcAttr = &syscall.SysProcAttr{Credential: s.user}
	if s.err = command.Start(); s.err != nil {
		return 0
	}
	s.started = append(s.started, command)
	return command.Process.Pid
}

func (s *stack) await(try func() error) {
	if s.err == nil {
		s.err = whenUp(try)
	}
}

func (s *stack) server(pids ...int) (vncServer, error) {
	return vncServer{address: "127.0.0.1:" + s.port, pids: pids, stop: func() error {
		for _, command := range slices.Backward(s.started) {
			_ = command.Process.Signal(syscall.SIGTERM) // it may have ended
			// x11vnc 0.9.16 can hang in its handler.
			kill := time.AfterFunc(2*time.Second, func() { _ = command.Process.Kill() })
			_ = command.Wait()
			kill.Stop()
		}
		return os.RemoveAll(s.dir)
	}}, s.err
}

// wayvnc serves a headless sway, with both at a frame rate.
func wayvnc(rate int) func(context.Context) (vncServer, error) {
	return func(ctx context.Context) (vncServer, error) {
		s := newStack(ctx)
		config := fmt.Sprintf("output HEADLESS-1 mode --custom 1280x800@%dHz\ndefault_border none\nxwayland disable\nswaybg_command -\n", rate)
		s.await(func() error { return os.WriteFile(filepath.Join(s.dir, "config"), []byte(config), 0o644) })
		s.env = append(s.env, "WLR_BACKENDS=headless", "WLR_RENDERER=pixman")
		sway := s.start("sway", "--config", "config")
		s.await(func() error {
			_, err := os.Stat(filepath.Join(s.dir, "wayland-1"))
			return err
		})
		s.env = append(s.env, "WAYLAND_DISPLAY=wayland-1")
		s.start(pageCommand...)
		return s.server(sway, s.start("wayvnc", fmt.Sprint("--max-fps=", rate), "127.0.0.1", s.port))
	}
}

// x11vnc serves an Xvfb.
func x11vnc(options ...string) func(context.Context) (vncServer, error) {
	return func(ctx context.Context) (vncServer, error) {
		s := newStack(ctx)
		xvfb := s.start("Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", "1280x800x24")
		s.await(func() error {
			number, _ := os.ReadFile(filepath.Join(s.dir, "Xvfb"))
			if !strings.HasSuffix(string(number), "\n") {
				return errors.New("the X server has named no display")
			}
			s.env = append(s.env, "DISPLAY=:"+strings.TrimSpace(string(number)))
			return nil
		})
		s.start(pageCommand...)
		argv := []string{"x11vnc", "-localhost", "-noipv6", "-rfbportv6", "-1", "-rfbport", s.port, "-nopw", "-forever", "-shared", "-quiet", "-nocursor"}
		return s.server(xvfb, s.start(append(argv, options...)...))
	}
}
