package home

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// DetachFlag is the flag of `usher serve` that Start passes: the daemon then
// closes its standard error once it listens.
const DetachFlag = "detached"

// inherited is all that a daemon keeps of its starter's environment. It is a
// list of what is harmless, since no list can name every variable with a key in it.
var inherited = []string{
	"PATH", "HOME", "USER", "LOGNAME", "TZ", "LANG", "LC_ALL", "XDG_CONFIG_HOME", "USHER_BROKER", "CREDENTIALS_DIRECTORY", "USHER_FIREWALL",
	"USHER_LISTEN", "USHER_TLS_CERT", "USHER_TLS_KEY", "USHER_TLS_NAMES",
	"GOCOVERDIR", "GODEBUG", "GOGC", "GOMAXPROCS", "GOMEMLIMIT", "GORACE", "GOTRACEBACK",
}

// Start returns the socket of the folder's daemon, and starts one if none runs.
func (f Folder) Start(ctx context.Context) (string, error) {
	if Remote() != "" {
		return "", errRemote
	}
	socket, err := f.Running(ctx)
	// A daemon that starts without a word and is not there was stopped at once
	// by somebody else, which is worth another try.
	for range 3 {
		if !errors.Is(err, ErrNotRunning) {
			return socket, err
		}
		if f, err = f.Make(); err != nil {
			return "", err
		}
		var words string
		if words, err = f.spawn(ctx); err != nil {
			return "", err
		}
		if socket, err = f.Running(ctx); errors.Is(err, ErrNotRunning) && words != "" {
			return "", fmt.Errorf("the daemon did not start: %s", strings.TrimPrefix(words, "usher: "))
		}
	}
	if errors.Is(err, ErrNotRunning) {
		return "", fmt.Errorf("the daemon ends as soon as it starts; see %s, and run `usher doctor`", f.Log())
	}
	return socket, err
}

// spawn runs `usher serve` until it listens or ends, and returns what it said.
func (f Folder) spawn(ctx context.Context) (string, error) {
	program, err := os.Executable()
	if err != nil {
		return "", err
	}
	if err := keepDescriptors(); err != nil {
		return "", err
	}
	daemon := exec.Command(program, "serve", "--"+DetachFlag)
	daemon.Env = f.environment()
	daemon.Dir = "/"
	daemon.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	stderr, err := daemon.StderrPipe()
	if err != nil {
		return "", err
	}
	if err := daemon.Start(); err != nil {
		return "", fmt.Errorf("cannot start the daemon: %w", err)
	}
	defer context.AfterFunc(ctx, func() { _ = stderr.Close() })()
	words, _ := io.ReadAll(io.LimitReader(stderr, 16<<10))
	go func() { _ = daemon.Wait() }()
	return strings.TrimSpace(string(words)), ctx.Err()
}

// Isolate sheds what this process has of its starter: the working folder, the
// mask for new files and the environment. A variable that was merely unset would
// stay in /proc/PID/environ, so with any to shed it executes itself again.
func (f Folder) Isolate() error {
	if err := keepDescriptors(); err != nil {
		return err
	}
	if err := os.Chdir("/"); err != nil {
		return err
	}
	syscall.Umask(0o022)
	wanted := f.environment()
	if slices.Equal(os.Environ(), wanted) {
		return nil
	}
	program, err := os.Executable()
	if err != nil {
		return err
	}
	return syscall.Exec(program, os.Args, wanted)
}

func (f Folder) environment() []string {
	environment := []string{"USHER_HOME=" + string(f)}
	for _, name := range inherited {
		if value, ok := os.LookupEnv(name); ok {
			environment = append(environment, name+"="+value)
		}
	}
	return environment
}

// keepDescriptors keeps those that our starter left open from every program that
// we execute. A daemon that held the end of a shell's pipe would hang the shell.
func keepDescriptors() error {
	entries, err := os.ReadDir("/proc/self/fd")
	for _, entry := range entries {
		if fd, err := strconv.Atoi(entry.Name()); err == nil && fd > 2 {
			syscall.CloseOnExec(fd)
		}
	}
	return err
}
