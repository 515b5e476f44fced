package sandbox

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sys/unix"
)

func TestAProgramStartsInTheWorkspaceAndItsFilesReachTheHost(t *testing.T) {
	o := options(t)
	s := startWith(t, o)
	expect(t, s, bash(`pwd; whoami; umask; echo w >note; echo h >~/note; echo again >/dev/stderr`), "/workspace\nagent\n0022\nagain")
	if got := string(must(os.ReadFile(o.Workspace+"/note"))) + string(must(os.ReadFile(o.Home+"/note"))); got != "w\nh\n" {
		t.Errorf("the files hold %q", got)
	}
}

func TestExitGivesTheStatusOr128PlusTheSignal(t *testing.T) {
	s := startWith(t, options(t))
	for script, want := range map[string]int{"exit 0": 0, "exit 7": 7, "exit 255": 255, "kill -TERM $$": 143, "kill -PIPE $$": 141} {
		if p, _ := spawn(t, s, bash(script)); p.Exit() != want {
			t.Errorf("%q gave %d, want %d", script, p.Exit(), want)
		}
	}
}

func TestProgramsAreFoundOnTheirOwnPath(t *testing.T) {
	s := startWith(t, options(t))
	output(t, s, bash(`mkdir bin; printf '#!/bin/sh\necho mine' >bin/tool; chmod +x bin/tool; touch plain`))
	expect(t, s, Command{Argv: []string{"tool"}, Env: []string{"PATH=/nowhere:/workspace/bin"}}, "mine")
	expect(t, s, Command{Argv: []string{"bin/tool"}}, "mine")
	expect(t, s, Command{Path: "/bin/sh", Argv: []string{"alias", "-c", "echo $0"}}, "alias")
	for name, want := range map[string]error{"tool": exec.ErrNotFound, "/no/tool": exec.ErrNotFound, "": exec.ErrNotFound, "./plain": os.ErrPermission} {
		if _, err := s.Run(t.Context(), Command{Argv: []string{name}}); !errors.Is(err, want) {
			t.Errorf("%q gave %v, want %v", name, err, want)
		}
	}
}

func TestACommandOfOneMebibyteArrivesByteForByte(t *testing.T) {
	s := startWith(t, options(t))
	long := strings.Repeat("\xff é", 25000)
	c := bash(`printf %s "$@" "$LONG"`, slices.Repeat([]string{long}, 9)...)
	c.Env = []string{"LONG=" + long}
	if got := output(t, s, c); got != strings.Repeat(long, 10) {
		t.Errorf("got %d bytes, which differ", len(got))
	}
	output(t, s, bash(":", strings.Repeat("x", maxString)))
}

func TestABadCommandIsRefusedAndTheSandboxLivesOn(t *testing.T) {
	s := startWith(t, options(t))
	for words, c := range map[string]Command{
		"needs a program":  {},
		"one argument":     bash(strings.Repeat("x", maxString+1)),
		"the command has":  bash(":", slices.Repeat([]string{strings.Repeat("x", 100000)}, 11)...),
		"NUL":              bash("a\x00b"),
		"NAME=value":       {Argv: []string{"true"}, Env: []string{"NAME"}},
		"at most 64 files": {Argv: []string{"true"}, Files: make([]*os.File, 65)},
	} {
		_, err := s.Run(t.Context(), c)
		wantError(t, err, words)
	}
	expect(t, s, bash("echo alive"), "alive")
}

func TestFilesKeepTheirNumbers(t *testing.T) {
	c := bash(`cat - /dev/fd/4; [ -e /dev/fd/3 ] || echo closed`)
	r, w, err := os.Pipe()
	check(t, err)
	defer closeAll(r)
	must(w.WriteString("four "))
	closeAll(w)
	c.Files = []*os.File{nil, r}
	expect(t, startWith(t, options(t)), c, "four closed")
}

func TestKillEndsTheWholeSession(t *testing.T) {
	p, r := spawn(t, startWith(t, options(t)), bash(`sleep 1000 & timeout 1000 sh -c 'echo up; sleep 1000'; wait`))
	must(bufio.NewReader(r).ReadString('\n'))
	p.Kill()
	must(io.ReadAll(r)) // ends only when sleep is gone too
	if p.Exit() != 137 {
		t.Errorf("exit %d", p.Exit())
	}
}

func TestBackgroundProcessesOutliveTheirShell(t *testing.T) {
	s := startWith(t, options(t))
	p, r := spawn(t, s, bash(`mkfifo go; (read <go; echo later) &`))
	wait(t, p.Done())
	p.Kill()
	output(t, s, bash(`echo >go`))
	if got := string(must(io.ReadAll(r))); got != "later\n" {
		t.Errorf("got %q", got)
	}
}

func TestManyProgramsAtOnceEachGetTheirOwnStatus(t *testing.T) {
	s := startWith(t, options(t))
	var wg sync.WaitGroup
	for i := range 200 {
		wg.Go(func() {
			p, err := s.Run(t.Context(), Command{Argv: []string{"sh", "-c", fmt.Sprint("exit ", i)}})
			if err != nil || p.Exit() != i {
				t.Errorf("program %d: %v, %v", i, p, err)
			}
		})
	}
	wg.Wait()
}

func TestACancelledContextStartsNothing(t *testing.T) {
	o := options(t)
	s := startWith(t, o)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := s.Run(ctx, bash("touch ran")); !errors.Is(err, context.Canceled) {
		t.Errorf("Run: %v", err)
	}
	if _, err := Start(ctx, o); !errors.Is(err, context.Canceled) {
		t.Errorf("Start: %v", err)
	}
	expect(t, s, bash("ls"), "")
}

const dial = `
import os, socket, sys
s = socket.socket(socket.AF_UNIX)
s.connect(sys.argv[1])
s.sendall(b"%d\n" % int(sys.argv[2] if sys.argv[2:] else os.getpid()))
s.recv(1)`

// accept returns the number that a program running dial sent, and that program's PID on the host.
func accept(t *testing.T, l *net.UnixListener) (sent, hostPID int) {
	conn := must(l.AcceptUnix())
	t.Cleanup(func() { _ = conn.Close() })
	sent = must(strconv.Atoi(strings.TrimSpace(must(bufio.NewReader(conn).ReadString('\n')))))
	check(t, must(conn.SyscallConn()).Control(func(fd uintptr) {
		hostPID = int(must(unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED)).Pid)
	}))
	return sent, hostPID
}

func TestAListenerTakesConnectionsFromInsideAndKnowsTheirPIDs(t *testing.T) {
	s, other := startWith(t, options(t)), startWith(t, options(t))
	const path = RuntimeDir + "/new/socket"
	check(t, must(s.Listen(path)).Close())
	l := must(s.Listen(path)) // in place of the first
	defer func() { _ = l.Close() }()

	nested := "import ctypes, os, sys\nassert ctypes.CDLL(None).unshare(0x30000000) == 0\n" + // user and PID namespaces
		"if os.fork(): os.wait(); sys.exit()\nsys.argv.append(os.readlink('/proc/self'))"
	for _, script := range []string{dial, nested + dial} {
		spawn(t, s, python(script, path))
		inner, host := accept(t, l)
		if got := s.InnerPID(host); got != inner {
			t.Errorf("InnerPID = %d, want %d", got, inner)
		}
		if got := other.InnerPID(host); got != 0 {
			t.Errorf("another sandbox knows the process as %d", got)
		}
	}
	if s.InnerPID(os.Getpid()) != 0 || s.InnerPID(-1) != 0 {
		t.Error("a process outside has a PID inside")
	}
}

func TestListenSaysWhyItCannot(t *testing.T) {
	s := startWith(t, options(t))
	for path, words := range map[string]string{"/usr/socket": "read-only", "socket": "invalid", "/tmp/" + strings.Repeat("x", 200): "invalid"} {
		_, err := s.Listen(path)
		wantError(t, err, words)
	}
}

func BenchmarkStart(b *testing.B) {
	o := options(b)
	for b.Loop() {
		s := must(Start(b.Context(), o))
		b.StopTimer()
		check(b, s.Close())
		b.StartTimer()
	}
}

func BenchmarkRun(b *testing.B) {
	s := startWith(b, options(b))
	for b.Loop() {
		must(s.Run(b.Context(), Command{Argv: []string{"true"}})).Exit()
	}
}
