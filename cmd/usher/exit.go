package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"usher/internal/home"
	"usher/internal/suggest"
	"usher/protocols"
)

// The exit statuses beside 0.
const (
	statusFailed      = 1
	statusUsage       = 2
	statusBudget      = 3 // stopped by a budget, or for making no progress
	statusInterrupted = 130
)

// exitError ends a command with a status of its own; any other error is statusFailed.
type exitError struct {
	status int
	cause  error // nil if the command has said all there is to say
	usage  bool  // the command's usage follows the message
}

func (e *exitError) Error() string { return fmt.Sprint(e.cause) }
func (e *exitError) Unwrap() error { return e.cause }

// exitWith ends a command with that status, and with cause as its message unless that is nil.
func exitWith(status int, cause error) error { return &exitError{status: status, cause: cause} }

// usagef is a command line that is wrong.
func usagef(format string, args ...any) error {
	return &exitError{status: statusUsage, cause: fmt.Errorf(format, args...), usage: true}
}

// finish prints what a command failed with, and returns its exit status. Under
// --json the failure goes to stdout too, unless the command has reported there.
func (a *app) finish(ctx context.Context, command *cobra.Command, err error) int {
	if err == nil {
		return 0
	}
	exit, ok := errors.AsType[*exitError](err)
	if !ok {
		exit = &exitError{status: statusFailed, cause: err}
		if ctx.Err() != nil && errors.Is(err, context.Canceled) {
			exit = &exitError{status: statusInterrupted, cause: protocols.Errorf(protocols.Interrupted, "stopped by a signal")}
		}
	}
	if exit.cause == nil {
		return exit.status
	}
	if a.json && !a.reported {
		a.report(protocols.Failure{Error: asFailure(exit)}, "")
	}
	a.note("usher: %v", exit.cause)
	if exit.usage {
		a.note("Usage: %s\nSee `%s --help`.", usageLine(command), command.CommandPath())
	}
	return exit.status
}

// codeFailed is for a failure that is not the API's, and fits none of its codes.
const codeFailed protocols.Code = "failed"

// asFailure gives an error the form that the API's have.
func asFailure(err error) *protocols.Error {
	if refusal, ok := errors.AsType[*protocols.Error](err); ok {
		return refusal
	}
	code := codeFailed
	if exit, ok := errors.AsType[*exitError](err); ok && exit.status == statusUsage {
		code = protocols.BadRequest
	} else if errors.Is(err, fs.ErrNotExist) || errors.Is(err, home.ErrNotRunning) {
		code = protocols.NotFound
	} else if errors.Is(err, context.Canceled) {
		code = protocols.Interrupted
	}
	return &protocols.Error{Code: code, Message: err.Error()}
}

func usageLine(command *cobra.Command) string {
	if command.HasAvailableSubCommands() {
		return command.CommandPath() + " " + strings.Join(subcommands(command), "|") + " …"
	}
	return command.UseLine()
}

// needs checks a command's arguments against their names. A name in brackets is
// optional, and a last one with "..." takes any number.
func needs(names ...string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) < len(names) && !strings.HasPrefix(names[len(args)], "[") {
			return usagef("%s is missing", strings.TrimSuffix(names[len(args)], "..."))
		}
		if len(args) > len(names) && (len(names) == 0 || !strings.Contains(names[len(names)-1], "...")) {
			return usagef("unexpected argument %.64q; put quotes around one that has spaces", args[len(names)])
		}
		return nil
	}
}

// parent makes an unknown subcommand wrong usage. Without a subcommand, the
// command prints its help, unless it has something of its own to do.
func parent(command *cobra.Command) *cobra.Command {
	command.Args = func(_ *cobra.Command, args []string) error {
		if len(args) > 0 {
			return usagef("%s", suggest.Unknown("command", args[0], subcommands(command)))
		}
		return nil
	}
	if command.RunE == nil {
		command.RunE = func(*cobra.Command, []string) error { return command.Help() }
	}
	return command
}

func subcommands(command *cobra.Command) (names []string) {
	for _, sub := range command.Commands() {
		if sub.IsAvailableCommand() {
			names = append(names, sub.Name())
		}
	}
	return names
}

func flagError(command *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return usagef("%v", err)
	}
	if args := command.Flags().Args(); len(args) > 0 && command.HasAvailableSubCommands() {
		return command.ValidateArgs(args) // the flag is likely right, and the command misspelt
	}
	if short := unknown.GetSpecifiedShortnames(); short != "" {
		return usagef("unknown flag -%s; put -- before an argument that starts with a dash", short)
	}
	var names []string
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		if !flag.Hidden {
			names = append(names, "--"+flag.Name)
		}
	})
	return usagef("%s", suggest.Unknown("flag", "--"+unknown.GetSpecifiedName(), names))
}
