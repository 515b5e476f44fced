package main

import (
	"errors"

	"github.com/spf13/cobra"

	"usher/internal/home"
)

func init() { register(stopCommand) }

func stopCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "stop",
		Short:   "Stop the daemon and every program in its seats",
		Long:    "Stop the daemon and every program in its seats, and return when it is gone.\nThe seats and their files are there again when it next starts.",
		GroupID: groupDaemon,
		Example: "  usher stop",
		Args:    needs(),
		RunE: func(command *cobra.Command, _ []string) error {
			c, err := connectRunning(command.Context())
			if errors.Is(err, home.ErrNotRunning) {
				a.report(map[string]bool{"stopped": false}, "The daemon is not running.")
				return nil
			}
			if err != nil {
				return err
			}
			if err := c.Stop(command.Context()); err != nil {
				return err
			}
			a.report(map[string]bool{"stopped": true}, "Stopped.")
			return nil
		},
	}
}
