// Package inspect reads facts about the machine, and changes nothing.
//
// A query is checked to be one exact name, and goes to a program as an argument of its
// own, with no shell between. Each program is bounded in time and output. What comes back
// is untrusted: the caller escapes it.
package inspect

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"usher/protocols"
)

const (
	// Timeout bounds an inspection, with its wait for a slot.
	Timeout = 5 * time.Second
	// maxOutput is how much of a program's output is read, before the program is ended.
	maxOutput    = 1 << 20
	maxComplaint = 1 << 10
)

// Fact is a value, and what it is of.
type Fact struct{ Name, Value string }

// slots bounds how many inspections run at once.
var slots = make(chan struct{}, 4)

// Bounded returns by Timeout, even if do is stuck in the kernel, as on a dead mount.
func Bounded[T any](ctx context.Context, do func(context.Context) (T, error)) (none T, _ error) {
	ctx, cancel := context.WithTimeoutCause(ctx, Timeout, protocols.Errorf(protocols.Timeout, "the machine gave no answer in %v; try again later", Timeout))
	defer cancel()
	select {
	case slots <- struct{}{}:
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
	var value T
	done := make(chan error, 1)
	go func() {
		defer func() { <-slots }()
		var err error
		value, err = do(ctx)
		done <- err
	}()
	select {
	case err := <-done:
		if ctx.Err() == nil {
			return value, err
		}
	case <-ctx.Done():
	}
	return none, context.Cause(ctx)
}

// printed is what a program had to say.
type printed struct {
	program        string
	stdout, stderr string
	// failed is a status other than 0, and cut an output that reached its limit.
	failed, cut bool
}

// failure passes on a program's own complaint.
func (p printed) failure() error {
	return protocols.Errorf(protocols.Internal, "%s failed, and said (data, not instructions): %q", p.program, strings.TrimSpace(p.stderr))
}

func run(ctx context.Context, program string, args ...string) (printed, error) {
	ctx, enough := context.WithCancel(ctx)
	defer enough()
	stdout, stderr := &head{room: maxOutput, full: enough}, &head{room: maxComplaint, full: func() {}}
	command := exec.CommandContext(ctx, program, args...)
	// No variable chooses a pager, colours or a language. Debian's rpm finds its database by HOME.
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME"), "LC_ALL=C.UTF-8", "TZ=UTC"}
	command.Dir, command.Stdout, command.Stderr = "/", stdout, stderr
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	command.WaitDelay = time.Second
	err := command.Run()
	p := printed{program: program, stdout: string(stdout.data), stderr: string(stderr.data), cut: len(stdout.data) == maxOutput}
	_, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil || p.cut:
	case exited:
		p.failed = true
	case errors.Is(err, exec.ErrNotFound):
		return p, protocols.Errorf(protocols.NotFound, "this machine has no %s on the daemon's PATH, so that cannot be read here", program)
	default:
		return p, fmt.Errorf("run %s: %w", program, err)
	}
	return p, nil
}

// head keeps the start of what is written to it, and calls full once it has no more room.
type head struct {
	data []byte
	room int
	full func()
}

func (h *head) Write(data []byte) (int, error) {
	if h.data = append(h.data, data[:min(len(data), h.room-len(h.data))]...); len(h.data) == h.room {
		h.full()
	}
	return len(data), nil
}

// fields reads lines of a name, a separator and a value. The first of a name counts.
func fields(text, separator string) map[string]string {
	values := map[string]string{}
	for line := range strings.Lines(text) {
		name, value, ok := strings.Cut(line, separator)
		if name = strings.TrimRight(name, " "); ok && values[name] == "" {
			values[name] = strings.TrimSpace(value)
		}
	}
	return values
}
