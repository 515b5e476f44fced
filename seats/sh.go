package seats

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"usher/protocols"
	"usher/sandbox"
	"usher/seats/internal/output"
)

const (
	// maxCommand is under the kernel's limit of 128 KiB on one argument.
	maxCommand      = 120 << 10
	defaultTimeoutS = 60
	maxTimeoutS     = 24 * 60 * 60
	// timedOut is the status that timeout(1) gives.
	timedOut = 124
)

// Sh runs a command, and returns when its shell exits.
func (s *Seat) Sh(ctx context.Context, c Caller, r protocols.ShRequest) (protocols.ShReply, error) {
	var err error
	switch {
	case strings.TrimSpace(r.Command) == "":
		err = badRequest(`sh needs a "command", such as "ls -l"`)
	case len(r.Command) > maxCommand:
		err = protocols.Errorf(protocols.Limit, "a command has at most %d KiB; write a long file in parts", maxCommand>>10)
	case strings.Contains(r.Command, "\x00"):
		err = badRequest(`a command cannot hold a NUL; write it as printf '\0'`)
	case r.TimeoutS < 0 || r.TimeoutS > maxTimeoutS:
		err = badRequest(`"timeout_s" goes from 0 to %d, not %g`, maxTimeoutS, r.TimeoutS)
	}
	if err != nil {
		return protocols.ShReply{}, err
	}
	k := call[protocols.ShReply]{tool: "sh", access: drives, args: r}
	k.do = func(ctx context.Context) (protocols.ShReply, error) {
		return s.shell(ctx, r.Command, seconds(cmp.Or(r.TimeoutS, defaultTimeoutS)))
	}
	return k.through(ctx, s, c)
}

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }

func (s *Seat) shell(ctx context.Context, command string, limit time.Duration) (reply protocols.ShReply, err error) {
	defer s.desktop.Screen.Wake()()
	stdout, stderr := output.NewClip(protocols.MaxOutput), output.NewClip(protocols.MaxOutput)
	stdout.Secrets, stderr.Secrets = s.vault, s.vault
	outPipe, err := output.NewPipe(stdout)
	if err != nil {
		return reply, err
	}
	errPipe, err := output.NewPipe(stderr)
	if err != nil {
		_ = outPipe.In.Close()
		return reply, err
	}
	process, err := s.desktop.Run(ctx, []string{"bash", "-c", "--", command}, outPipe.In, errPipe.In)
	if err != nil {
		return reply, err
	}
	reply.Exit, reply.TimedOut = finish(ctx, process, limit)
	outPipe.Divert(s.desktop.Log.Writer("sh"))
	errPipe.Divert(s.desktop.Log.Writer("sh"))
	reply.Stdout, reply.Stderr, reply.Truncated = output.Share(stdout, stderr, protocols.MaxOutput)
	status := fmt.Sprint("exit ", reply.Exit)
	if err = ctx.Err(); err != nil {
		status = "The command was started, and killed before its end."
	} else if reply.TimedOut {
		status += fmt.Sprintf(`: killed after %v; raise "timeout_s", or start it in the background with &`, limit)
	}
	reply.Capped = strings.Join(s.desktop.Caps.News(), " ")
	reply.Text = shellText(strings.TrimSpace(status+"\n"+reply.Capped), reply)
	return reply, err
}

// finish waits for a process, and kills it at the limit or when ctx ends.
func finish(ctx context.Context, p *sandbox.Process, limit time.Duration) (exit int, late bool) {
	select {
	case <-p.Done():
		return p.Exit(), false
	case <-time.After(limit):
		late = true
	case <-ctx.Done():
	}
	p.Kill()
	const dying = 2 * time.Second
	select {
	case <-p.Done():
	case <-time.After(dying):
	}
	return timedOut, late
}

// shellText starts with the status, so that no output can pass for it.
func shellText(status string, r protocols.ShReply) string {
	text := status
	if r.Stdout != "" {
		text += "\n" + strings.TrimSuffix(r.Stdout, "\n")
	}
	if r.Stderr != "" {
		text += "\nstderr:\n" + strings.TrimSuffix(r.Stderr, "\n")
	}
	return text
}
