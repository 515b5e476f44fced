package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// watchProcess returns a function that waits up to 30 s for a process to end.
func watchProcess(t *testing.T, pid int) (wait func()) {
	t.Helper()
	fd, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		t.Fatal(err)
	}
	return func() {
		t.Helper()
		defer func() { _ = unix.Close(fd) }()
		n, err := 0, error(unix.EINTR)
		for errors.Is(err, unix.EINTR) {
			n, err = unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 30_000)
		}
		if n != 1 {
			t.Fatalf("process %d is still there (%v)", pid, err)
		}
	}
}

func procLink(t *testing.T, pid int, name string) string {
	t.Helper()
	target, err := os.Readlink(fmt.Sprintf("/proc/%d/%s", pid, name))
	if err != nil {
		t.Fatal(err)
	}
	return target
}

func checkNoKey(t *testing.T, pid int) {
	t.Helper()
	environment, err := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))
	if text := string(environment); err != nil || strings.Contains(text, "sk-secret") || !strings.Contains(text, "USHER_HOME=/") {
		t.Errorf("the daemon's environment is %q, %v", text, err)
	}
	if folder := procLink(t, pid, "cwd"); folder != "/" {
		t.Errorf("the daemon holds the folder %s", folder)
	}
}

func TestCommandsThatStartTheDaemonAtOnceGetTheSameOne(t *testing.T) {
	u := newUser(t, "state")
	pids := make([]int, 8)
	var starters sync.WaitGroup
	for i := range pids {
		starters.Go(func() { pids[i] = u.status(t).PID })
	}
	starters.Wait()
	for _, pid := range pids {
		if pid == 0 || pid != pids[0] {
			t.Fatalf("they got the daemons %v", pids)
		}
	}
	if info, err := os.Stat(filepath.Join(u.dir, "state")); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("the state folder is %v, %v", info, err)
	}
}

func TestCommandsThatMakeASeatAtOnceShareIt(t *testing.T) {
	u := newUser(t, "state")
	if err := os.WriteFile(filepath.Join(u.dir, "calls"), []byte(`{"tool": "sh", "args": {"command": "echo >> n"}}`), 0o600); err != nil {
		t.Fatal(err)
	}
	var players sync.WaitGroup
	for range 4 {
		players.Go(func() { u.run(t, "play", "calls", "--seat", "a") })
	}
	players.Wait()
	if got := u.run(t, "sh", "a", "wc -l < n"); got != "4\n" {
		t.Errorf("the seat had %q calls", got)
	}
}

func TestAStartedDaemonHasNoKeyFolderOrDescriptorOfItsStarter(t *testing.T) {
	u := newUser(t, "state")
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = reader.Close() }()
	starter := u.command("status")
	starter.Env = append(starter.Env, "OPENAI_API_KEY=sk-secret", "ANY_NAME=sk-secret")
	starter.ExtraFiles = []*os.File{nil, nil, nil, nil, writer}
	if err := errors.Join(starter.Run(), writer.Close()); err != nil {
		t.Fatal(err)
	}
	pipe := []unix.PollFd{{Fd: int32(reader.Fd())}}
	if _, err := unix.Poll(pipe, 10_000); err != nil || pipe[0].Revents&unix.POLLHUP == 0 {
		t.Errorf("the daemon holds its starter's pipe (%v)", err)
	}
	checkNoKey(t, u.status(t).PID)
}

func TestServeShedsItsKeysAndStopsCleanlyOnSIGTERM(t *testing.T) {
	u := newUser(t, "state")
	serve := u.command("serve")
	serve.Env = append(serve.Env, "OPENAI_API_KEY=sk-secret")
	stdout, err := serve.StdoutPipe()
	if err := errors.Join(err, serve.Start()); err != nil {
		t.Fatal(err)
	}
	if line, err := bufio.NewReader(stdout).ReadString('\n'); !strings.HasPrefix(line, "Listening on /") {
		t.Fatalf("serve said %q, %v", line, err)
	}
	daemon := u.status(t)
	if daemon.PID != serve.Process.Pid {
		t.Fatalf("the daemon is %d, and serve is %d", daemon.PID, serve.Process.Pid)
	}
	checkNoKey(t, daemon.PID)
	if output, err := u.command("serve").CombinedOutput(); err == nil || !strings.Contains(string(output), "running already") {
		t.Errorf("a second serve said %q, %v", output, err)
	}
	if err := errors.Join(serve.Process.Signal(syscall.SIGTERM), serve.Wait()); err != nil {
		t.Error(err)
	}
	if _, err := os.Lstat(daemon.Socket); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the socket is left: %v", err)
	}
}

func TestStopEndsRunningCallsAndReturnsWhenTheDaemonIsGone(t *testing.T) {
	u := newUser(t, "state")
	u.run(t, "seat", "new", "a")
	pid := u.status(t).PID
	finish := startLongCall(t, u, u.command("sh", "a", longCommand))
	u.run(t, "stop")
	if _, err := os.Readlink(fmt.Sprintf("/proc/%d/exe", pid)); err == nil {
		t.Error("the daemon is still there")
	}
	if output, err := finish(); err == nil || !strings.Contains(output, "interrupted") {
		t.Errorf("the running call ended with %q, %v", output, err)
	}
}

const longCommand = "touch started; sleep 600"

// startLongCall returns once the seat a runs longCommand, as its files show.
func startLongCall(t *testing.T, u *user, call *exec.Cmd) (finish func() (string, error)) {
	t.Helper()
	var output strings.Builder
	call.Stdout, call.Stderr = io.Discard, &output
	if err := call.Start(); err != nil {
		t.Fatal(err)
	}
	for tries := 0; u.command("cp", "a:started", "-").Run() != nil; tries++ {
		if tries == 1000 {
			t.Fatal("the command never started")
		}
	}
	return func() (string, error) {
		err := call.Wait()
		return output.String(), err
	}
}

func TestCtrlCEndsTheCallInTheSeatToo(t *testing.T) {
	u := newUser(t, "state")
	u.run(t, "seat", "new", "a")
	call := u.command("sh", "a", longCommand)
	finish := startLongCall(t, u, call)
	if err := call.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	if output, _ := finish(); call.ProcessState.ExitCode() != statusInterrupted {
		t.Errorf("it ended with %v and %q", call.ProcessState, output)
	}
	// Calls take turns, so this one runs only if the first is over.
	u.run(t, "sh", "a", "--timeout", "20", "while pgrep -x sleep; do :; done")
}

func TestAKilledDaemonLeavesNothingInTheNextOnesWay(t *testing.T) {
	for name, state := range map[string]string{"short": "state", "long": strings.Repeat("long/", 40)} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, state)
			u.run(t, "seat", "new", "a")
			u.run(t, "sh", "a", "echo kept > file")
			first := u.status(t)
			wait := watchProcess(t, first.PID)
			if err := syscall.Kill(first.PID, syscall.SIGKILL); err != nil {
				t.Fatal(err)
			}
			wait()
			if got := u.run(t, "sh", "a", "cat file"); got != "kept\n" {
				t.Errorf("the file has %q", got)
			}
			if _, err := os.Stat(first.Socket); err == nil && first.Socket != u.status(t).Socket {
				t.Errorf("%s is left", first.Socket)
			}
		})
	}
}

func TestALongStateFolderHasAShortSocketThatEveryClientFinds(t *testing.T) {
	u := newUser(t, strings.Repeat("long/", 40))
	daemon := u.status(t)
	output, err := exec.Command("curl", "-sf", "--unix-socket", daemon.Socket, "http://usher/v1/seats").Output()
	if err != nil || string(output) != "[]\n" {
		t.Errorf("curl got %q, %v from %s", output, err, daemon.Socket)
	}
	if err := os.Symlink(daemon.Home, filepath.Join(u.dir, "link")); err != nil {
		t.Fatal(err)
	}
	other := userAt(u.dir, "link")
	other.env = append(other.env, "TMPDIR="+u.dir, "XDG_RUNTIME_DIR="+u.dir)
	if found := other.status(t); found != daemon {
		t.Errorf("another client found %+v, not %+v", found, daemon)
	}
	u.run(t, "stop")
	if _, err := os.Stat(filepath.Dir(daemon.Socket)); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the socket's folder is left: %v", err)
	}
}

func TestADaemonWhoseStateFolderIsDeletedStops(t *testing.T) {
	u := newUser(t, "state")
	daemon := u.status(t)
	wait := watchProcess(t, daemon.PID)
	if err := os.RemoveAll(daemon.Home); err != nil {
		t.Fatal(err)
	}
	wait()
}

func TestTwoStateFoldersRunSideBySide(t *testing.T) {
	u := newUser(t, "one")
	other := userAt(u.dir, "two")
	defer other.run(t, "stop")
	u.run(t, "seat", "new", "a")
	if one, two := u.status(t), other.status(t); one.PID == two.PID || one.Seats != 1 || two.Seats != 0 {
		t.Errorf("the daemons are %+v and %+v", one, two)
	}
}
