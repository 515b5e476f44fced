package main

import (
	"context"
	"fmt"
	osuser "os/user"
	"strings"

	"github.com/spf13/cobra"

	"usher/client"
	"usher/protocols"
)

func init() {
	register(takeCommand)
	register(releaseCommand)
	register(sayCommand)
}

const typingWarning = "Programs in the seat can see what you type there. The ledger and the model get no keys."

func takeCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "take SEAT",
		Short:   "Take a seat from its agent",
		GroupID: groupAgents,
		Long: `Take a seat from its agent. What the agent is doing stops at once, and it waits until
usher release. Use the seat through the console or a VNC viewer: see usher watch.

` + typingWarning,
		Example: "  usher take a",
		Args:    needs("SEAT"),
		RunE: func(command *cobra.Command, args []string) error {
			text := fmt.Sprintf("You hold the seat %s, and its agent waits.\n%s%s", args[0], table([][]string{
				{"  See and use it", "usher watch " + args[0]},
				{"  Hand it back", "usher release " + args[0] + " [NOTE]"},
			}), typingWarning)
			return a.tellSeat(command.Context(), args[0], text, func(seat *client.Seat) error {
				return seat.Take(command.Context(), protocols.TakeRequest{Via: "cli"})
			})
		},
	}
}

func releaseCommand(a *app) *cobra.Command {
	var note string
	command := &cobra.Command{
		Use:     "release SEAT [NOTE]",
		Short:   "Hand a seat back to its agent",
		GroupID: groupAgents,
		Long:    "Hand a seat back. Its agent is told that a person acted, gets your note and a fresh outline\nof the screen, and goes on. Its requests for help count as answered.",
		Example: `  usher release a "You are logged in now"`,
		Args:    needs("SEAT", "[NOTE...]"),
		RunE: func(command *cobra.Command, args []string) error {
			if note != "" && len(args) > 1 {
				return usagef("give the note once: as an argument, or with --note")
			}
			return a.tellSeat(command.Context(), args[0], "The seat "+args[0]+" is its agent's again.", func(seat *client.Seat) error {
				return seat.Release(command.Context(), note+strings.Join(args[1:], " "))
			})
		},
	}
	command.Flags().StringVar(&note, "note", "", "leave the agent this `TEXT`")
	return command
}

func sayCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "say SEAT TEXT",
		Short:   "Give a seat's agent a word, without taking the seat",
		GroupID: groupAgents,
		Long:    "Give a seat's agent a word. It comes at the top of the agent's next reply, in a form that no\napplication can imitate. The step under way is not stopped: usher take does that.",
		Example: `  usher say a "Save it as a PDF instead"`,
		Args:    needs("SEAT", "TEXT..."),
		RunE: func(command *cobra.Command, args []string) error {
			text := strings.Join(args[1:], " ")
			if strings.TrimSpace(text) == "" {
				return usagef("the text is empty; say in words what the agent should know")
			}
			return a.tellSeat(command.Context(), args[0], "The agent in "+args[0]+" gets it with its next reply.", func(seat *client.Seat) error {
				return seat.Say(command.Context(), text)
			})
		},
	}
}

// tellSeat does something to a seat, and then reports the seat or the text.
func (a *app) tellSeat(ctx context.Context, name, text string, do func(*client.Seat) error) error {
	c, err := a.connect(ctx)
	if err != nil {
		return err
	}
	if err := do(c.Seat(name)); err != nil {
		return err
	}
	seat, err := c.Seat(name).Info(ctx)
	if err == nil {
		a.report(seat, text)
	}
	return err
}

func heldHint(seat string) string {
	return "A person holds the seat; waiting until they hand it back with: usher release " + seat
}

func describeHold(hold *protocols.Hold) string {
	if hold == nil {
		return ""
	}
	return fmt.Sprintf("%s (%s) since %s", userName(hold.By), hold.Via, localTime(hold.Since))
}

// userName gives an actor of the ledger its login name, if it has one.
func userName(actor string) string {
	if uid, ok := strings.CutPrefix(actor, "uid:"); ok {
		if account, err := osuser.LookupId(uid); err == nil {
			return account.Username
		}
	}
	return actor
}
