package daemon

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"time"

	"usher/internal/errand"
	"usher/internal/home"
	"usher/internal/wake"
	"usher/protocols"
)

const (
	defaultWakesPerDay = 48
	checkTimeout       = 20 * time.Second
)

// wakesPerDay reads the configuration afresh, so that a change needs no restart.
func wakesPerDay() (int, error) {
	config, err := home.LoadConfig()
	return cmp.Or(int(config.WakesPerDay), defaultWakesPerDay), err
}

// outcome is what a command says of its end under --json.
type outcome struct {
	Reason string
	Error  *protocols.Error
}

// fire runs a wake-up's loop. That reads the task and the cause from the API, as any
// user can read a command line.
func (s *server) fire(ctx context.Context, w wake.Record) error {
	args := []string{"run", "--wake=" + w.ID}
	if w.Resumes != "" {
		args = append(args, "--resume="+w.Resumes)
	}
	end, err := s.runAsOwner(ctx, w.Owner, args...)
	if end.Reason == protocols.RunStopped { // by the person who would be told
		return nil
	}
	return err
}

// checkWake tries a wake-up's model where its firing would: in a process that the daemon starts.
func (s *server) checkWake(ctx context.Context, w wake.Record) (warnings []string) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	if end, err := s.runAsOwner(ctx, w.Owner, "wake", "check", w.ID); err != nil && (end.Error == nil || end.Error.Code != protocols.NotFound) {
		warnings = append(warnings, fmt.Sprintf("It cannot fire as things stand: %.1500s", err))
	}
	if cure := s.folder.BootCure(); cure != "" && !s.supervised {
		if w.Owner != s.uid {
			cure = "have the administrator " + cure
		}
		warnings = append(warnings, "After a reboot it cannot fire until a command starts the daemon, as no service does; "+cure+".")
	}
	return warnings
}

func (s *server) runAsOwner(ctx context.Context, owner int, args ...string) (end outcome, err error) {
	if err := s.admit(owner, drive); err != nil { // the administrator no longer names them
		return end, err
	}
	command, err := errand.Command(ctx, owner, s.about.SharedSocket, append(args, "--json")...)
	if err != nil {
		return end, err
	}
	stdout, err := command.Output()
	_ = json.Unmarshal(stdout, &end) // one that was killed has said nothing
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && end.Error != nil {
		return end, errors.New(end.Error.Message)
	} else if ok {
		return end, fmt.Errorf("its process ended with %w: %s", err, exit.Stderr[max(len(exit.Stderr)-500, 0):])
	}
	return end, err
}
