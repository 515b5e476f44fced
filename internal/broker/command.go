package broker

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"
)

const (
	// maxOutput is how much is kept of the end of a command's output.
	maxOutput = 2 << 10
	// pipeDelay is how long a command's children may hold its output open after it.
	pipeDelay = time.Second
)

// command is a program and its arguments. No shell reads it.
type command []string

func (c *command) UnmarshalTOML(value any) error {
	words, _ := value.([]any)
	for _, word := range words {
		if text, ok := word.(string); ok {
			*c = append(*c, text)
		}
	}
	if len(words) == 0 || len(*c) < len(words) || (*c)[0] == "" {
		return errors.New(`a command is a list of a program and its arguments, such as ["systemctl", "is-active", "nginx"]`)
	}
	return nil
}

// program finds a command's program, which none but root may be able to change.
func (b *broker) program(c command) (string, error) {
	path, err := exec.LookPath(c[0])
	if err != nil {
		return "", fmt.Errorf("%w; root must install it, or mend the command in %s, where each argument is a string of its own", err, b.Config)
	}
	if !filepath.IsAbs(path) {
		return "", fmt.Errorf("%s is a relative path; give an absolute one, or a name in PATH", path)
	}
	_, err = b.trusted(path)
	return path, err
}

// run runs commands in turn, up to the first that fails, and returns the end of their output. Its error
// follows the words "the probe", or the like.
func (b *broker) run(ctx context.Context, limit duration, commands ...command) (string, error) {
	var output tail
	for _, c := range commands {
		if err := b.runOne(ctx, time.Duration(limit), c, &output); err != nil {
			return output.String(), err
		}
	}
	return output.String(), nil
}

func (b *broker) runOne(ctx context.Context, limit time.Duration, c command, output *tail) error {
	path, err := b.program(c)
	if err != nil {
		return fmt.Errorf("could not start (%w)", err)
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	cmd := exec.CommandContext(ctx, path, c[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = "/", output, output, pipeDelay
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=/root", "LOCALE_ARCHIVE=" + os.Getenv("LOCALE_ARCHIVE")}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	runtime.LockOSThread() // Pdeathsig comes at the end of the thread that started the child
	defer runtime.UnlockOSThread()
	switch err := cmd.Run(); {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return fmt.Errorf("timed out after %s", limit)
	case ctx.Err() != nil:
		return errors.New("was cut short by a stop")
	default:
		return fmt.Errorf("failed (%w)", err)
	}
}

// tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	*t = append(*t, p...)
	*t = (*t)[max(len(*t)-maxOutput, 0):]
	return len(p), nil
}

func (t tail) String() string { return strings.TrimSpace(strings.ToValidUTF8(string(t), "")) }
