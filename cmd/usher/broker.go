package main

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"usher/internal/broker"
)

func init() { register(brokerCommand) }

func brokerCommand(a *app) *cobra.Command {
	command := brokerStatusCommand(a)
	command.Use, command.Aliases, command.GroupID = "broker", nil, groupDaemon
	command.Short = "Try changes to the system, which agents propose and root makes"
	command.Long = "The broker is a service of root's. It activates a candidate that its file names, probes the system's\n" +
		"health, and restores the former system if that fails. A healthy candidate stays until the next reboot."
	command.Example = "  usher broker\n  sudo usher broker try more-workers\n  sudo usher broker promote more-workers"
	command.AddCommand(brokerServeCommand(a), brokerStatusCommand(a), brokerTryCommand(a), brokerPromoteCommand(a),
		brokerRestoreCommand(a), brokerBuildCommand(a), brokerRemoveCommand(a), brokerLogCommand(a))
	return localOnly(parent(command))
}

func ownBroker() broker.Client { return broker.For(os.Geteuid()) }

func brokerStatusCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "status",
		Aliases: []string{"ls", "list"},
		Short:   "List the candidates, and say which is active",
		Example: "  usher broker status",
		Args:    needs(),
		RunE: func(command *cobra.Command, _ []string) error {
			status, err := ownBroker().Status(command.Context())
			if err != nil {
				return err
			}
			rows := [][]string{{"CANDIDATE", "DECIDED BY", "ABOUT"}}
			for _, c := range status.Candidates {
				rows = append(rows, []string{c.Name, map[bool]string{true: "policy", false: "a person"}[c.Policy], c.About})
			}
			now := "No candidate is active."
			if change := cmp.Or(status.Open, status.Active); change != nil {
				now = change.String()
			}
			a.report(status, table(rows)+"\n"+now)
			return nil
		},
	}
}

func brokerTryCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "try NAME",
		Short:   "Activate a candidate, and keep it until a reboot if it is healthy",
		Long:    "Activate a candidate, and probe the system. The exit status is 1 if it was rolled back.\nCtrl-C ends only the wait.",
		Example: "  usher broker try more-workers",
		Args:    needs("NAME"),
		RunE: func(command *cobra.Command, args []string) error {
			change, err := ownBroker().Try(command.Context(), broker.Trial{Candidate: args[0], Approved: true})
			return a.reportChange(change, err, broker.Healthy)
		},
	}
}

func brokerPromoteCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "promote NAME",
		Short:   "Make the active candidate the boot default, if it is still healthy",
		Example: "  sudo usher broker promote more-workers",
		Args:    needs("NAME"),
		RunE: func(command *cobra.Command, args []string) error {
			change, err := ownBroker().Promote(command.Context(), args[0])
			return a.reportChange(change, err, broker.Promoted)
		},
	}
}

func brokerRestoreCommand(a *app) *cobra.Command {
	var forget bool
	command := &cobra.Command{
		Use:     "restore",
		Short:   "Take back the active candidate, or one whose restore has failed",
		Example: "  sudo usher broker restore",
		Args:    needs(),
		RunE: func(command *cobra.Command, _ []string) error {
			restore := ownBroker().Restore
			if forget {
				restore = ownBroker().Forget
			}
			change, err := restore(command.Context())
			return a.reportChange(change, err, broker.Restored)
		},
	}
	command.Flags().BoolVar(&forget, "forget", false, "run nothing: you have mended a stuck change by hand")
	return command
}

func (a *app) reportChange(change broker.Change, err error, wanted broker.State) error {
	if err != nil {
		return err
	}
	if a.report(change, change.String()); change.State != wanted {
		a.note("`sudo usher broker log` has what its commands printed.")
		return exitWith(statusFailed, nil)
	}
	return nil
}

func brokerBuildCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "build NAME COMMIT",
		Short:   "Build a candidate from a commit of the configured flake",
		Example: `  sudo usher broker build next "$(git -C /etc/nixos rev-parse HEAD)"`,
		Args:    needs("NAME", "COMMIT"),
		RunE: func(command *cobra.Command, args []string) error {
			c, err := ownBroker().Build(command.Context(), args[0], args[1])
			if err == nil {
				a.report(c, fmt.Sprintf("Built %s. To try it: usher broker try %s", c.System, c.Name))
			}
			return err
		},
	}
}

func brokerRemoveCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "rm NAME",
		Aliases: []string{"remove"},
		Short:   "Drop a candidate that was built, so that Nix may collect it",
		Example: "  sudo usher broker rm next",
		Args:    needs("NAME"),
		RunE: func(command *cobra.Command, args []string) error {
			err := ownBroker().Remove(command.Context(), args[0])
			if err == nil {
				a.report(map[string]string{"removed": args[0]}, "Removed the candidate "+args[0]+".")
			}
			return err
		},
	}
}

func brokerLogCommand(a *app) *cobra.Command {
	var last int
	command := &cobra.Command{
		Use:     "log",
		Short:   "Verify the broker's own ledger, and show its newest entries",
		Example: "  sudo usher broker log -n 100",
		Args:    needs(),
		RunE: func(command *cobra.Command, _ []string) error {
			entries, err := ownBroker().Log(command.Context(), last)
			if err != nil {
				return err
			}
			var text strings.Builder
			for _, e := range entries {
				words := []string{strconv.FormatInt(e.Seq, 10), localTime(e.Time), e.Actor, e.Event.Event, e.Candidate, e.By, e.For, e.Reason}
				text.WriteString(oneLine(strings.Join(strings.Fields(strings.Join(words, " ")), " "), 400) + "\n")
				for line := range strings.Lines(e.Output) {
					text.WriteString("    " + asLines(line))
				}
			}
			a.report(entries, text.String())
			return nil
		},
	}
	command.Flags().IntVarP(&last, "last", "n", 20, "show the newest `N` entries")
	return command
}
