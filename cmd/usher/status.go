package main

import (
	"context"
	"strconv"

	"github.com/spf13/cobra"

	"usher/client"
	"usher/internal/home"
)

func init() { register(statusCommand) }

func statusCommand(a *app) *cobra.Command {
	var noStart bool
	command := &cobra.Command{
		Use:     "status",
		Short:   "Print the daemon's process id and socket, starting it if need be",
		GroupID: groupDaemon,
		Example: `  usher status --no-start
  curl --unix-socket "$(usher status --json | jq -r .socket)" http://usher/v1/seats`,
		Args: needs(),
		RunE: func(command *cobra.Command, _ []string) error {
			connect := a.connect
			if noStart {
				connect = connectRunning
			}
			c, err := connect(command.Context())
			if err != nil {
				return err
			}
			daemon, err := c.Status(command.Context())
			if err != nil {
				return err
			}
			a.report(daemon, table([][]string{
				{"PID", strconv.Itoa(daemon.PID)},
				{"Socket", daemon.Socket},
				{"Home", daemon.Home},
				{"Version", daemon.Version},
				{"Started", localTime(daemon.Started)},
				{"Seats", strconv.Itoa(daemon.Seats)},
			}))
			if daemon.SharedSocket != "" && daemon.SharedSocket != daemon.Socket {
				a.note("It also serves the users in [share], at USHER_SOCKET=%s", daemon.SharedSocket)
			}
			if daemon.Version != version() {
				cure := "After `usher stop`, the next command starts a daemon of that."
				if home.SharedSocket() != "" {
					cure = "The daemon keeps its own until it is restarted, as by `sudo systemctl restart usher`."
				}
				a.note("This program is version %s. %s", version(), cure)
			}
			return nil
		},
	}
	command.Flags().BoolVar(&noStart, "no-start", false, "only look, and exit with status 1 if no daemon runs")
	return command
}

// connectRunning returns a client of the daemon, or home.ErrNotRunning.
func connectRunning(ctx context.Context) (*client.Client, error) {
	if socket := home.SharedSocket(); socket != "" {
		return client.New(client.Options{Socket: socket}), home.Answering(ctx, socket)
	}
	folder, err := home.Find()
	if err != nil {
		return nil, err
	}
	socket, err := folder.Running(ctx)
	if err != nil {
		return nil, err
	}
	return client.New(client.Options{Socket: socket}), nil
}
