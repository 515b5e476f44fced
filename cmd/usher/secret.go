package main

import (
	"context"
	"fmt"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"usher/client"
	"usher/protocols"
)

func init() { register(secretCommand) }

func secretCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use: "secret", Short: "Give a seat passwords and TOTP keys that its agent types by name", GroupID: groupAgents,
		Long: "Give a seat passwords and TOTP keys. Its agent types them by name, and they are struck from\n" +
			"replies and records. That keeps them from an honest agent's model, not from a hostile agent.",
	}
	command.AddCommand(secretAddCommand(a), secretLsCommand(a), secretRmCommand(a))
	return parent(command)
}

func secretAddCommand(a *app) *cobra.Command {
	var totp bool
	command := &cobra.Command{
		Use:   "add SEAT NAME",
		Short: "Give a seat a secret, from a prompt or stdin",
		Example: `  usher secret add a bank
  usher secret add a bank-code --totp
  pass show bank | head -1 | usher secret add a bank`,
		Args: func(command *cobra.Command, args []string) error {
			if len(args) > 2 { // it is not quoted, as it may be the secret
				return usagef("a secret is never an argument, which other users and your shell's history can read; type it at the prompt, or pipe it in")
			}
			return needs("SEAT", "NAME")(command, args)
		},
		RunE: a.onSeat(func(ctx context.Context, seat *client.Seat, args [3]string) error {
			request, what := protocols.SecretRequest{Name: args[1]}, "Password"
			if totp {
				request.Kind, what = protocols.SecretTOTP, "TOTP key"
			}
			_, err := seat.Info(ctx) // so that nobody types in vain
			if err != nil {
				return err
			}
			if request.Value, err = a.readSecret(ctx, what+" (not shown): "); err != nil {
				return err
			}
			added, err := seat.AddSecret(ctx, request)
			if err == nil {
				a.report(added, fmt.Sprintf("The seat %s has the secret %s (%s). To type it: usher act %[1]s type --secret %[2]s", args[0], added.Name, added.Kind))
			}
			return err
		}),
	}
	command.Flags().BoolVar(&totp, "totp", false, "it is a key for one-time codes, in base32; an otpauth:// URL needs no flag")
	return command
}

// readSecret reads a line from a terminal, without echo, or else all of stdin.
func (a *app) readSecret(ctx context.Context, prompt string) (_ string, err error) {
	var data []byte
	if file, ok := a.stdin.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		data, err = a.askUnseen(ctx, int(file.Fd()), prompt)
	} else {
		data, err = a.readInput(ctx, "-", protocols.MaxRequest)
	}
	if err == nil && !utf8.Valid(data) {
		err = protocols.Errorf(protocols.BadRequest, "the secret is not UTF-8; convert it, or type it at the prompt")
	}
	return strings.TrimRight(strings.TrimPrefix(string(data), byteOrderMark), "\r\n"), err
}

func (a *app) askUnseen(ctx context.Context, terminal int, prompt string) ([]byte, error) {
	state, err := term.GetState(terminal)
	if err != nil {
		return nil, err
	}
	_, _ = fmt.Fprint(a.stderr, prompt)
	defer func() { _, _ = fmt.Fprintln(a.stderr) }()
	var line []byte
	done := make(chan error, 1)
	go func() {
		var err error
		line, err = term.ReadPassword(terminal)
		done <- err
	}()
	select {
	case err := <-done:
		return line, err
	case <-ctx.Done():
		_ = term.Restore(terminal, state) // or Ctrl-C would leave the echo off
		return nil, ctx.Err()
	}
}

func secretLsCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use: "ls SEAT", Short: "List a seat's secrets, without their values", Example: "  usher secret ls a", Args: needs("SEAT"),
		RunE: a.onSeat(func(ctx context.Context, seat *client.Seat, args [3]string) error {
			secrets, err := seat.Secrets(ctx)
			if err != nil {
				return err
			}
			rows := [][]string{{"NAME", "KIND", "ADDED"}}
			for _, s := range secrets {
				rows = append(rows, []string{s.Name, s.Kind, localTime(s.Added)})
			}
			text := table(rows)
			if len(secrets) == 0 {
				text = fmt.Sprintf("The seat %s has no secrets. To give it one: usher secret add %[1]s NAME", args[0])
			}
			a.report(secrets, text)
			return nil
		}),
	}
}

func secretRmCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use: "rm SEAT NAME", Short: "Delete one of a seat's secrets", Example: "  usher secret rm a bank", Args: needs("SEAT", "NAME"),
		RunE: a.onSeat(func(ctx context.Context, seat *client.Seat, args [3]string) error {
			err := seat.RemoveSecret(ctx, args[1])
			if err == nil {
				a.report(map[string]string{"removed": args[1]}, fmt.Sprintf("The seat %s no longer has the secret %s.", args[0], args[1]))
			}
			return err
		}),
	}
}
