package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"usher/internal/home"
	"usher/internal/wake"
	"usher/protocols"
)

func init() { register(wakeCommand) }

func wakeCommand(a *app) *cobra.Command {
	command := wakeListCommand(a)
	command.Use, command.Aliases, command.GroupID = "wake", nil, groupAgents
	command.Short = "Start tasks at a time, on a schedule or on an event"
	command.Example = "  usher wake add a 'cron 0 9 * * 1-5' \"Sum up the new mail\"\n  usher wake ls\n  usher wake rm w3"
	command.AddCommand(localOnly(wakeAddCommand(a)), wakeListCommand(a), wakeRemoveCommand(a), localOnly(wakeEnableCommand(a)), wakeCheckCommand(a))
	return parent(command)
}

func wakeAddCommand(a *app) *cobra.Command {
	var model modelFlags
	var budgets budgetFlags
	command := &cobra.Command{
		Use:   "add SEAT WHEN TASK",
		Short: "Have a task started later",
		Long:  "Have a task started later, as a new run with these budgets each time. WHEN is one argument:\n\n" + wake.Forms,
		Example: `  usher wake add a 'cron 0 9 * * 1-5 Europe/Berlin' "Sum up the new mail" --max-cost 0.50
  usher wake add a 'file Downloads' "File what has arrived"`,
		Args: needs("SEAT", "WHEN", "TASK"),
		RunE: func(command *cobra.Command, args []string) error {
			if strings.TrimSpace(args[2]) == "" {
				return usagef("the task is empty; say in words what the model should do")
			}
			loop, err := a.newLoop(&model, &budgets, nil)
			if err != nil {
				return err
			}
			c, err := a.connect(command.Context())
			if err != nil {
				return err
			}
			w, err := c.AddWake(command.Context(), args[0], protocols.WakeRequest{
				When: args[1], Task: args[2], Model: model.spec, Server: loop.Server(), Settings: loop.Settings(),
			})
			if hasCode(err, protocols.BadRequest) {
				return exitWith(statusUsage, err)
			} else if err != nil {
				return err
			}
			text := fmt.Sprintf("Set %s: %s.", w.ID, w.When)
			if w.Repeats {
				text += " It first fires at " + localTime(w.Next) + "."
			}
			a.report(w, text)
			a.warnOfWakes(w)
			return nil
		},
	}
	model.add(command, "the model's `SPEC`, as for usher run (default $USHER_MODEL)")
	budgets.add(command)
	return command
}

// warnOfWakes prints each warning once, with the wake-ups that have it.
func (a *app) warnOfWakes(wakes ...protocols.Wake) {
	var warnings []string
	ids := map[string][]string{}
	for _, w := range wakes {
		for _, warning := range w.Warnings {
			if ids[warning] = append(ids[warning], w.ID); !slices.Contains(warnings, warning) {
				warnings = append(warnings, warning)
			}
		}
	}
	for _, warning := range warnings {
		a.note("Warning for %s: %s", strings.Join(ids[warning], ", "), warning)
	}
}

func wakeListCommand(a *app) *cobra.Command {
	var seat string
	command := &cobra.Command{
		Use:     "ls",
		Aliases: []string{"list"},
		Short:   "List the wake-ups, and what would keep them from firing",
		Example: "  usher wake ls --seat a",
		Args:    needs(),
		RunE: func(command *cobra.Command, _ []string) error {
			c, err := a.connect(command.Context())
			if err != nil {
				return err
			}
			wakes, err := c.Wakes(command.Context(), seat)
			if err != nil {
				return err
			}
			rows := [][]string{{"ID", "SEAT", "STATE", "WHEN", "NEXT", "SET BY", "TASK"}}
			var errs string
			for _, w := range wakes {
				next := "-"
				if !w.Next.IsZero() && w.State == protocols.WakeWaiting {
					next = localTime(w.Next)
				}
				rows = append(rows, []string{w.ID, w.Seat, string(w.State), oneLine(w.When, 60), next, cmp.Or(w.Run, "you"), oneLine(w.Task, 60)})
				if w.Error != "" {
					errs += fmt.Sprintf("%s, at its latest firing: %s\n", w.ID, oneLine(w.Error, 400))
				}
			}
			a.report(wakes, table(rows)+errs)
			a.warnOfWakes(wakes...)
			return nil
		},
	}
	command.Flags().StringVar(&seat, "seat", "", "list only those of `SEAT`")
	return command
}

func wakeRemoveCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "rm ID",
		Aliases: []string{"remove"},
		Short:   "Remove a wake-up",
		Example: "  usher wake rm w3",
		Args:    needs("ID"),
		RunE: func(command *cobra.Command, args []string) error {
			c, err := a.connect(command.Context())
			if err != nil {
				return err
			}
			w, err := c.RemoveWake(command.Context(), args[0])
			if err != nil {
				return err
			}
			if a.report(w, "Removed "+w.ID+"."); w.State == protocols.WakeFiring {
				a.note("Its firing goes on. To stop that: usher runs stop %s", w.LastRun)
			}
			return nil
		},
	}
}

func wakeEnableCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "enable",
		Short: "Have systemd start your daemon at boot",
		Long: `Install and enable a systemd user unit that runs this program's daemon, and let your services
run while you are logged out. The unit has your PATH, locale and USHER_HOME, and no key.`,
		Example: "  usher wake enable",
		Args:    needs(),
		RunE: func(command *cobra.Command, _ []string) error {
			folder, err := home.Find()
			if err == nil {
				folder, err = folder.Make()
			}
			if err == nil {
				err = enableAtBoot(command.Context(), folder)
			}
			if err != nil {
				return err
			}
			a.report(map[string]string{"unit": folder.Unit()},
				fmt.Sprintf("The daemon now starts at boot, by %s.\nTo undo that: systemctl --user disable %s", folder.Unit(), filepath.Base(folder.Unit())))
			return nil
		},
	}
}

func enableAtBoot(ctx context.Context, folder home.Folder) error {
	if home.SharedSocket() != "" {
		return errors.New("your daemon is a shared one; ask its administrator to have it started at boot")
	}
	if _, err := os.Stat("/run/systemd/system"); err != nil { // as in sd_booted(3)
		return errors.New("systemd does not run this machine; have what starts its services run `usher serve` as you, in the foreground")
	}
	if err := folder.EnableUnit(); err != nil || folder.BootCure() == "" {
		return err
	}
	if output, err := exec.CommandContext(ctx, "loginctl", "enable-linger", strconv.Itoa(os.Getuid())).CombinedOutput(); err != nil {
		return fmt.Errorf("the unit is enabled, but loginctl failed (%s); %s", cmp.Or(strings.TrimSpace(string(output)), err.Error()), folder.BootCure())
	}
	return nil
}
