package main

import (
	"errors"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"usher/internal/home"
)

func init() { register(seatCommand) }

func seatCommand(a *app) *cobra.Command {
	command := &cobra.Command{Use: "seat", Short: "Make, list, resize, pause, reset, fork, sync, move and remove seats", GroupID: groupAgents}
	command.AddCommand(seatNewCommand(a), seatListCommand(a), seatResizeCommand(a),
		seatPauseCommand(a), seatResumeCommand(a), seatResetCommand(a), seatForkCommand(a), seatSyncCommand(a),
		seatExportCommand(a), seatImportCommand(a), seatRemoveCommand(a))
	return parent(command)
}

func seatNewCommand(a *app) *cobra.Command {
	var flags seatFlags
	command := &cobra.Command{
		Use:   "new [NAME]",
		Short: "Make a seat, and print its name",
		Long:  "Make a seat: a screen, a clipboard, a sandbox and files of its own. It has your time zone\nand locale, and none of your environment. Without a name, it gets one.",
		Example: `  usher seat new a
  usher seat new web --size 1920x1080 --work ./site --exclude node_modules
  seat=$(usher seat new --mount ~/datasets --env DEBUG=1)`,
		Args: needs("[NAME]"),
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) > 0 {
				flags.name = args[0]
			}
			if _, err := flags.request(); err != nil {
				return err
			}
			c, err := a.connect(command.Context())
			if err != nil {
				return err
			}
			seat, err := a.makeSeat(command.Context(), c, &flags)
			if err == nil {
				a.report(seat, seat.Name)
			}
			return err
		},
	}
	flags.addSettings(command)
	return command
}

func seatListCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "ls",
		Aliases: []string{"list"},
		Short:   "List your seats",
		Example: "  usher seat ls --json | jq -r '.[].name'",
		Args:    needs(),
		RunE: func(command *cobra.Command, _ []string) error {
			c, err := a.connect(command.Context())
			if err != nil {
				return err
			}
			seats, err := c.Seats(command.Context())
			if err != nil {
				return err
			}
			rows := [][]string{{"NAME", "SIZE", "STATE", "WINDOWS", "CREATED", "HELD BY"}}
			for _, seat := range seats {
				state := "idle"
				if seat.Running {
					state = "running"
				}
				if seat.Held != nil {
					state = "held"
				}
				if seat.Paused {
					state = "paused"
				}
				rows = append(rows, []string{seat.Name, home.Size(seat.Size).String(), state, strconv.Itoa(seat.Windows), localTime(seat.Created), describeHold(seat.Held)})
			}
			a.report(seats, table(rows))
			a.noteUnenforced(seats)
			return nil
		},
	}
}

func seatRemoveCommand(a *app) *cobra.Command {
	var purge bool
	command := &cobra.Command{
		Use:     "rm NAME...",
		Aliases: []string{"remove"},
		Short:   "End a seat's programs and remove it",
		Long:    "End a seat's programs and remove it. Its files and notes stay for your next seat of that name,\nunless --purge.",
		Example: "  usher seat rm a\n  usher seat rm --purge a b",
		Args:    needs("NAME..."),
		RunE: func(command *cobra.Command, names []string) error {
			c, err := a.connect(command.Context())
			if err != nil {
				return err
			}
			var removed []string
			var failures []error
			for _, name := range names {
				if err := c.RemoveSeat(command.Context(), name, purge); err != nil {
					failures = append(failures, err)
					continue
				}
				removed = append(removed, name)
				if purge {
					a.note("Removed %s and its files.", name)
				} else {
					a.note("Removed %s. Its files stay for the next seat of that name; `usher seat rm --purge %[1]s` deletes them.", name)
				}
			}
			if len(failures) == 0 {
				a.report(map[string]any{"removed": removed, "purged": purge}, "")
			}
			return errors.Join(failures...)
		},
	}
	command.Flags().BoolVar(&purge, "purge", false, "delete the seat's files and notes too")
	return command
}

func localTime(t time.Time) string { return t.Local().Format(time.DateTime) }
