package main

import (
	"context"
	"fmt"
	"net"
	"path/filepath"
)

// noWaits has x11vnc spend CPU time to save delay.
var noWaits = []string{"-wait", "1", "-defer", "0", "-nonap"}

// wayvnc serves a headless sway, with both at a frame rate.
func wayvnc(rate int) func(context.Context) (vncServer, error) {
	return func(ctx context.Context) (vncServer, error) {
		s := newStack(ctx)
		display := s.startSway(rate)
		s.start(pageCommand...)
		return s.server(display, s.startWayvnc(rate))
	}
}

// x11vnc serves an Xvfb.
func x11vnc(options ...string) func(context.Context) (vncServer, error) {
	return func(ctx context.Context) (vncServer, error) {
		s := newStack(ctx)
		display := s.startXvfb()
		s.start(pageCommand...)
		return s.server(display, s.startX11vnc(options...))
	}
}

func (s *stack) startSway(rate int) (pid int) {
	s.writeFile("config", fmt.Sprintf("output HEADLESS-1 mode --custom 1280x800@%dHz\ndefault_border none\nxwayland disable\nswaybg_command -\n", rate))
	s.env = append(s.env, "WLR_BACKENDS=headless", "WLR_RENDERER=pixman", "SWAYSOCK="+filepath.Join(s.dir, "ipc"))
	pid = s.start("sway", "--config", "config")
	s.await(func() error {
		conn, err := net.Dial("unix", filepath.Join(s.dir, "wayland-1")) // the file is there before it listens
		if err != nil {
			return err
		}
		return conn.Close()
	})
	s.env = append(s.env, "WAYLAND_DISPLAY=wayland-1")
	return pid
}

func (s *stack) startWayvnc(rate int) (pid int) {
	return s.start("wayvnc", fmt.Sprint("--max-fps=", rate), "127.0.0.1", s.port)
}

func (s *stack) startXvfb() (pid int) {
	// GLX would load Mesa, which costs time and memory, and no application here needs it.
	pid = s.start("Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-extension", "GLX", "-screen", "0", "1280x800x24")
	s.env = append(s.env, "DISPLAY=:"+s.firstLine("Xvfb"))
	return pid
}

func (s *stack) startX11vnc(options ...string) (pid int) {
	argv := []string{"x11vnc", "-localhost", "-noipv6", "-rfbportv6", "-1", "-rfbport", s.port, "-nopw", "-forever", "-shared", "-quiet", "-nocursor"}
	return s.start(append(argv, options...)...)
}
