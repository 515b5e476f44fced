package main

import (
	"bytes"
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

func (s *stack) command(argv ...string) *exec.Cmd {
	command := exec.CommandContext(s.ctx, argv[0], argv[1:]...)
	command.Dir, command.Env = s.dir, s.env
	command.SysProcAttr = &syscall.SysProcAttr{Credential: s.user}
	return command
}

// output runs a program to its end.
func (s *stack) output(argv ...string) ([]byte, error) {
	var complaint bytes.Buffer
	command := s.command(argv...)
	command.Stderr = &complaint
	output, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w: %s", argv[0], err, &complaint)
	}
	return output, nil
}

func (s *stack) do(argv ...string) error {
	_, err := s.output(argv...)
	return err
}

// writeFile writes as the stack's user, whose programs add to the same folders.
func (s *stack) writeFile(name, content string) {
	path := filepath.Join(s.dir, name)
	s.err = errors.Join(s.err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644))
	for ; s.err == nil && s.user != nil && path != s.dir; path = filepath.Dir(path) {
		s.err = os.Chown(path, nobody, nobody)
	}
}

// firstLine waits for a line from a program that was started.
func (s *stack) firstLine(program string) (line string) {
	s.await(func() error {
		output, _ := os.ReadFile(filepath.Join(s.dir, program))
		var whole bool
		if line, _, whole = strings.Cut(string(output), "\n"); !whole {
			return fmt.Errorf("%s has not said where it listens", program)
		}
		return nil
	})
	return line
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
	command := s.command(argv...)
	command.Stdout = output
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
