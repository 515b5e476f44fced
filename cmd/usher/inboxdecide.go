package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"usher/client"
	"usher/internal/home"
	"usher/protocols"
)

func inboxAnswerCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "answer ID TEXT",
		Short:   "Answer a request for help",
		Example: `  usher inbox answer q1 "Use the test account"`,
		Args:    needs("ID", "TEXT..."),
		RunE: func(command *cobra.Command, args []string) error {
			return a.decide(command.Context(), args, protocols.Decision{Status: protocols.StatusDone})
		},
	}
}

func inboxApproveCommand(a *app) *cobra.Command {
	decision := protocols.Decision{Status: protocols.StatusApproved}
	command := &cobra.Command{
		Use:   "approve ID [NOTE]",
		Short: "Approve a request",
		Long: `Approve a request. One that Usher carries out, such as a message, is first shown to you in a
terminal, unless you give its --hash. The command then waits, and fails if that did not go well.`,
		Example: "  usher inbox approve q1",
		Args:    needs("ID", "[NOTE...]"),
		RunE: func(command *cobra.Command, args []string) error {
			return a.decide(command.Context(), args, decision)
		},
	}
	command.Flags().StringVar(&decision.Hash, "hash", "", "approve only if the request has the `HASH` that you were shown")
	return command
}

func inboxDenyCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "deny ID [REASON]",
		Short:   "Deny a request",
		Example: `  usher inbox deny q1 "Do it without logging in"`,
		Args:    needs("ID", "[REASON...]"),
		RunE: func(command *cobra.Command, args []string) error {
			return a.decide(command.Context(), args, protocols.Decision{Status: protocols.StatusDenied})
		},
	}
}

func inboxResendCommand(a *app) *cobra.Command {
	var hash string
	command := &cobra.Command{
		Use:     "resend ID",
		Short:   "Send a message again that failed or is uncertain",
		Example: "  usher inbox resend q1",
		Args:    needs("ID"),
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			return a.settle(ctx, args[0], func(c *client.Client, item protocols.InboxItem) (protocols.InboxItem, error) {
				if hash == "" && undelivered(item) {
					if err := a.confirm(ctx, item, "Send it again?"); err != nil {
						return item, err
					}
				}
				return c.Resend(ctx, item.ID, protocols.Redelivery{Hash: cmp.Or(hash, item.Hash)})
			})
		},
	}
	command.Flags().StringVar(&hash, "hash", "", "send only if the request has the `HASH` that you were shown")
	return command
}

func inboxDropCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "drop ID",
		Short:   "Give up a message that failed or is uncertain",
		Example: "  usher inbox drop q1",
		Args:    needs("ID"),
		RunE: func(command *cobra.Command, args []string) error {
			return a.settle(command.Context(), args[0], func(c *client.Client, item protocols.InboxItem) (protocols.InboxItem, error) {
				return c.Drop(command.Context(), item.ID, protocols.Redelivery{})
			})
		},
	}
}

// decide takes an item's id and the person's words.
func (a *app) decide(ctx context.Context, args []string, decision protocols.Decision) error {
	return a.settle(ctx, args[0], func(c *client.Client, item protocols.InboxItem) (protocols.InboxItem, error) {
		deed := lookOf(item).deed
		if decision.Hash == "" && decision.Status == protocols.StatusApproved && item.Status == protocols.StatusPending && deed != "" {
			if err := a.confirm(ctx, item, fmt.Sprintf("An approval %s. Approve?", deed)); err != nil {
				return item, err
			}
		}
		decision.Hash, decision.Answer = cmp.Or(decision.Hash, item.Hash), strings.Join(args[1:], " ")
		if home.Remote() != "" && item.For == "apply" && decision.Status == protocols.StatusApproved && item.Status == protocols.StatusPending {
			return a.applyHere(ctx, c, item, decision.Hash)
		}
		return c.Decide(ctx, item.ID, decision)
	})
}

// settle gives a person's word on an item, and shows what came of it.
func (a *app) settle(ctx context.Context, id string, word func(*client.Client, protocols.InboxItem) (protocols.InboxItem, error)) error {
	c, err := a.connect(ctx)
	if err != nil {
		return err
	}
	item, err := c.InboxItem(ctx, id)
	if err != nil {
		return err
	}
	if item, err = word(c, item); err != nil {
		return err
	}
	if item, err = carriedOut(ctx, c, item); err != nil {
		return fmt.Errorf("%s is approved, and `usher inbox show %[1]s` says what came of it: %w", id, err)
	}
	if a.reportItem(item); wentWrong(item) {
		return exitWith(statusFailed, nil)
	}
	return nil
}

// carriedOut returns an item once it is no longer running.
func carriedOut(ctx context.Context, c *client.Client, item protocols.InboxItem) (protocols.InboxItem, error) {
	if item.Result.State != protocols.ResultRunning {
		return item, nil
	}
	for event, err := range c.Events(ctx, 0) {
		if err == nil && event.Inbox != nil {
			item, err = c.InboxItem(ctx, item.ID)
		}
		if err != nil || item.Result.State != protocols.ResultRunning {
			return item, err
		}
	}
	return item, io.ErrUnexpectedEOF
}

// confirm shows an item to a person at a terminal, and asks. A script is not asked.
func (a *app) confirm(ctx context.Context, item protocols.InboxItem, question string) error {
	if input, _ := a.stdin.(io.Writer); !isTerminal(input) || !isTerminal(a.stderr) {
		return nil
	}
	changes, err := a.proposalOf(ctx, item)
	if err != nil {
		return err
	}
	_, _ = fmt.Fprintf(a.stderr, "%s\n%s [y/N] ", safe(describeWhole(item, changes)), safe(question))
	answer := make(chan string, 1)
	go func() { // Ctrl-C must still work
		line, _ := bufio.NewReader(a.stdin).ReadString('\n')
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case word := <-answer:
		if word != "y" && word != "yes" {
			return errors.New("nothing was done, and " + item.ID + " stays in the inbox")
		}
		return nil
	}
}
