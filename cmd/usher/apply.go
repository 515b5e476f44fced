package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"usher/client"
	"usher/internal/errand"
	"usher/internal/proposal"
	"usher/protocols"
)

type applyFlags struct {
	work, at, hash, verify, patch string
	check, undo                   bool
}

func historyApplyCommand(a *app) *cobra.Command {
	var f applyFlags
	command := &cobra.Command{
		Use:   "apply SEAT [--patch [FILE]]",
		Short: "Give a seat's changes to the folder that it is a copy of",
		Long: `Give a seat's changes to its --work folder: all of them, or none. It is refused if a file that
it touches has changed in the folder since the copy. .git is left out, and so is all else from
which git takes hooks or settings. Read it first with usher history diff SEAT --proposal.`,
		Example: `  usher history apply a
  usher history apply a --verify 'make test'
  usher history apply a --undo
  usher history apply a --patch | git apply`,
		DisableFlagsInUseLine: true,
		Args: func(command *cobra.Command, args []string) error {
			if f.patch == "-" {
				return needs("SEAT", "[FILE]")(command, args)
			}
			return needs("SEAT")(command, args)
		},
		PreRunE: func(command *cobra.Command, _ []string) error {
			for _, flag := range []string{"verify", "hash", "patch", "at"} {
				if given := command.Flags().Lookup(flag); given.Changed && given.Value.String() == "" {
					return usagef("--%s is empty; give it a value, or leave it out", flag)
				}
			}
			return f.checkModes()
		},
		RunE: a.onSeat(func(ctx context.Context, seat *client.Seat, args [3]string) error {
			if f.patch != "" {
				return a.writePatch(ctx, seat, f, args[1])
			}
			w, err := a.openWork(ctx, seat, f.work)
			if err != nil {
				return err
			}
			defer w.Close()
			if f.undo {
				return a.unapply(ctx, w)
			}
			return a.apply(ctx, w, f)
		}),
	}
	flags := command.Flags()
	flags.BoolVar(&f.check, "check", false, "only say whether it can be applied")
	flags.StringVar(&f.verify, "verify", "", "run `COMMAND` in the folder afterwards, outside any sandbox, and take the change back if it fails")
	flags.BoolVar(&f.undo, "undo", false, "take the seat's last apply back")
	flags.StringVar(&f.patch, "patch", "", "change nothing, and write a patch for git apply to stdout or `FILE`")
	flags.Lookup("patch").NoOptDefVal = "-"
	flags.StringVar(&f.hash, "hash", "", "go on only if the proposal has the `HASH` that you were shown")
	flags.StringVar(&f.at, "at", "", "take the proposal of `COMMIT`, a number or a branch (default: the files as they are)")
	flags.StringVar(&f.work, "work", "", "take `DIR` for the seat's folder from now on")
	return command
}

func (f applyFlags) checkModes() error {
	modes := 0
	for _, given := range []bool{f.check, f.undo, f.verify != "", f.patch != ""} {
		if given {
			modes++
		}
	}
	switch {
	case modes > 1:
		return usagef("give only one of --check, --verify, --undo and --patch")
	case f.undo && f.at+f.hash != "":
		return usagef("--undo takes back the last apply; leave --at and --hash out")
	case f.patch != "" && f.work != "":
		return usagef("a patch needs no folder; leave --work out")
	}
	return nil
}

func (f applyFlags) checkHash(p protocols.Proposal) error {
	if f.hash != "" && f.hash != p.Hash {
		return protocols.Errorf(protocols.Denied, "nothing was changed, as the proposal is not the one with that hash; read it again")
	}
	return nil
}

func (a *app) apply(ctx context.Context, w *workFolder, f applyFlags) error {
	p, err := w.review(ctx, client.ProposalOptions{At: f.at, Names: true})
	if err != nil {
		return err
	}
	if err = f.checkHash(p); err == nil {
		err = w.Check(p)
	}
	if err == nil && !f.check && len(p.Changes) > 0 {
		err = a.carryOut(ctx, w, p, f.verify)
	}
	report := protocols.Applied{ApplyDetails: p.Details(), Applied: err == nil && !f.check}
	if conflicts, ok := errors.AsType[proposal.Conflicts](err); ok {
		report.Conflicts = conflicts
		err = protocols.Errorf(protocols.Denied, "nothing was changed, as the folder has changed since the copy at: %v. `usher seat sync %s` says how to settle that", conflicts, w.info.Name)
	}
	if err != nil {
		report.Error = asFailure(err)
		a.report(report, "")
		return err
	}
	a.note("%s", leftLines("Left out", p.LeftOut, p.LeftOutCount))
	switch {
	case len(p.Changes) == 0:
		a.report(report, fmt.Sprintf("The seat %s has no change to apply.", w.info.Name))
	case f.check:
		a.report(report, fmt.Sprintf("%s can take the proposal: %s", p.Folder, summarizeProposal(p)))
	default:
		a.report(report, fmt.Sprintf("Applied to %s: %s\nTo take it back: usher history apply %s --undo", p.Folder, summarizeProposal(p), w.info.Name))
	}
	return nil
}

// carryOut applies a proposal between two entries of the ledger.
func (a *app) carryOut(ctx context.Context, w *workFolder, p protocols.Proposal, check string) error {
	event := protocols.ApplyEvent{Event: protocols.ApplyBegun, Commit: p.Commit, Hash: p.Hash, Verify: check}
	content, err := w.seat.ProposedFiles(ctx, p.Commit, false)
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }()
	dismiss, err := startMender(w.Path())
	if err != nil {
		return err
	}
	defer dismiss()
	if err := w.seat.RecordApply(ctx, event); err != nil {
		return err
	}
	var verify func() error
	if check != "" {
		verify = func() error { return a.verify(ctx, w.Path(), check) }
	}
	event.Event = protocols.ApplyDone
	if err = w.Apply(w.info.ID, p, content, verify); err != nil {
		event.Event, event.Error = protocols.ApplyFailed, err.Error()
	}
	if lost := w.seat.RecordApply(context.WithoutCancel(ctx), event); lost != nil && err == nil {
		a.note("The daemon has not heard that it is applied (%v); `usher seat sync %s` tells it.", lost, w.info.Name)
	}
	return err
}

// verify runs the person's check. Its output is not the command's result, and so goes to stderr.
func (a *app) verify(ctx context.Context, folder, check string) error {
	a.note("Checking with: %s", check)
	command := exec.CommandContext(ctx, "/bin/sh", "-c", check)
	command.Dir, command.Stdin, command.Stdout, command.Stderr = folder, a.stdin, a.stderr, a.stderr
	command.Cancel, command.WaitDelay = func() error { return command.Process.Signal(syscall.SIGTERM) }, 5*time.Second
	if err := command.Run(); err != nil {
		return fmt.Errorf("the check failed (%w)", err)
	}
	return nil
}

func (a *app) unapply(ctx context.Context, w *workFolder) error {
	if _, err := w.tell(ctx); err != nil {
		return err
	}
	dismiss, err := startMender(w.Path())
	if err != nil {
		return err
	}
	defer dismiss()
	// The daemon hears first. Were it not to hear, a sync would take the agent's work out of the copy too.
	paths, err := w.Undo(w.info.ID, func(commit int64, hash string) error {
		err := w.seat.RecordApply(ctx, protocols.ApplyEvent{Event: protocols.ApplyUndone, Commit: commit, Hash: hash})
		if hasCode(err, protocols.NotFound) {
			a.note("The history no longer has that proposal, so the next sync takes it out of the copy too.")
			return nil
		}
		return err
	})
	if conflicts, ok := errors.AsType[proposal.Conflicts](err); ok {
		return protocols.Errorf(protocols.Denied, "nothing was taken back, as the folder has changed since the apply at: %v", conflicts)
	} else if err != nil {
		return err
	}
	a.report(map[string]any{"folder": w.work.Folder, "undone": paths}, fmt.Sprintf("Took back the apply of %s in %s. The seat still has its changes.", count(paths, "path"), w.work.Folder))
	return nil
}

// startMender starts a process that waits for its turn at the folder. It gets that only if this one is
// killed, and then takes a half-made change back at once.
func startMender(folder string) (dismiss func(), err error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	mender := exec.Command(program, "history", "mend", folder)
	mender.Path = errand.Self
	mender.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return func() { _, _ = mender.Process.Kill(), mender.Wait() }, mender.Start()
}

func historyMendCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "mend DIR",
		Short:   "Take back an apply that was cut short",
		Example: "  usher history mend /srv/site",
		Hidden:  true,
		Args:    needs("DIR"),
		RunE: func(command *cobra.Command, args []string) error {
			folder, err := a.openFolder(command.Context(), args[0])
			if err == nil {
				folder.Close()
			}
			return err
		},
	}
}
