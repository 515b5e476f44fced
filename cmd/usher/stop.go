package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"usher/internal/home"
)

func init() { register(stopCommand) }

func stopCommand(a *app) *cobra.Command {
	return localOnly(&cobra.Command{
		Use:     "stop",
		Short:   "Stop the daemon and every program in its seats",
		Long:    "Stop the daemon, every program in its seats and every model server that Usher has started,\nand return when they are gone. The seats and their files are there again when it next starts.",
		GroupID: groupDaemon,
		Example: "  usher stop",
		Args:    needs(),
		RunE: func(command *cobra.Command, _ []string) error {
			stopped, err := stopDaemon(command.Context())
			servers, serversErr := stopModelServers(command.Context())
			if err = errors.Join(err, serversErr); err != nil {
				return err
			}
			text := map[bool]string{true: "Stopped.", false: "The daemon is not running."}[stopped]
			if servers > 0 {
				text += " Ended " + count(servers, "model server") + "."
			}
			a.report(map[string]bool{"stopped": stopped}, text)
			return nil
		},
	})
}

func stopDaemon(ctx context.Context) (wasRunning bool, err error) {
	c, err := connectRunning(ctx)
	if errors.Is(err, home.ErrNotRunning) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	return true, c.Stop(ctx)
}
