package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"usher/client"
	"usher/internal/home"
	"usher/protocols"
)

// localOnly has a command and its subcommands refuse to run while USHER_HOST names another machine.
func localOnly(command *cobra.Command) *cobra.Command {
	command.PersistentPreRunE = func(command *cobra.Command, _ []string) error { return refuseRemote(command.CommandPath()) }
	return command
}

func refuseRemote(what string) error {
	if home.Remote() == "" {
		return nil
	}
	return exitWith(statusUsage, fmt.Errorf(
		"`%s` works only on the daemon's own machine, and USHER_HOST is set; run it there, or unset USHER_HOST to have it act on this one", what))
}

// A path or a command that the daemon hands back may have been chosen on another machine: by the
// holder of a token, or by a remote daemon itself. Such a one is never opened or run unasked.

var errForeignFolder = errors.New("another machine or token has named the seat's folder")

// claimFolder makes a folder that the person has just named one that their later commands may open.
func (a *app) claimFolder(ctx context.Context, work *protocols.Work) error {
	if work.By = ""; home.Remote() == "" {
		return nil
	}
	c, err := a.connect(ctx)
	if err != nil {
		return err
	}
	defer c.Close()
	daemon, err := c.Status(ctx)
	if err != nil {
		return err
	}
	work.By = "token:" + daemon.Token.Name
	state, err := home.Find()
	if err == nil {
		state, err = state.Make()
	}
	if err == nil {
		err = os.MkdirAll(state.SentFolders(), 0o700)
	}
	if err != nil {
		return err
	}
	return os.WriteFile(claimPath(state, *work), nil, 0o600)
}

// checkClaim fails unless it was this person, on this machine, who named a seat's folder.
func checkClaim(seat string, work protocols.Work) error {
	own := work.By == ""
	if home.Remote() != "" {
		state, err := home.Find()
		if err != nil {
			return err
		}
		_, err = os.Stat(claimPath(state, work))
		own = err == nil
	}
	if own {
		return nil
	}
	return fmt.Errorf("%w, %.200s; if you have it here, say so once with `usher seat sync %s --work DIR`", errForeignFolder, work.Folder, seat)
}

func claimPath(state home.Folder, work protocols.Work) string {
	return filepath.Join(state.SentFolders(), fmt.Sprintf("1-%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q", home.Remote(), work.By, work.Folder))))
}

// checkInherited refuses to take a model that names a command or a path from another machine's run.
func checkInherited(run protocols.Run) error {
	backend, _, hasOperand := strings.Cut(run.Model, ":")
	if run.By+home.Remote() == "" || !hasOperand || backend == "anthropic" || backend == "openai" {
		return nil
	}
	return exitWith(statusUsage, fmt.Errorf(
		"%s used %.200q, which names a command or a path, and may have been chosen on another machine; name the model with --model", run.ID, run.Model))
}

// applyHere carries out the approval of a proposal, as a remote daemon cannot reach the folder.
func (a *app) applyHere(ctx context.Context, c *client.Client, item protocols.InboxItem, hash string) (protocols.InboxItem, error) {
	if hash != item.Hash {
		return item, protocols.Errorf(protocols.Denied, "that hash is not the one of %s; read the request again with `usher inbox show %[1]s`", item.ID)
	}
	w, err := a.openWork(ctx, c.Seat(item.Seat), "")
	if err != nil {
		return item, err
	}
	defer w.Close()
	shown := item.Details.Apply
	quiet := &app{stdin: a.stdin, stdout: a.stderr, stderr: a.stderr} // the command's result is the item
	if err := quiet.apply(ctx, w, applyFlags{at: fmt.Sprint(shown.Commit), hash: shown.Hash}); err != nil {
		return item, err
	}
	return c.InboxItem(ctx, item.ID)
}
