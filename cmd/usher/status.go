package main

import (
	"context"
	"strconv"

	"github.com/spf13/cobra"

	"usher/client"
	"usher/internal/home"
	"usher/protocols"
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
			if daemon.Token != nil {
				a.reportRemote(daemon)
				return nil
			}
			a.report(daemon, table(append([][]string{
				{"PID", strconv.Itoa(daemon.PID)},
				{"Socket", daemon.Socket},
				{"Home", daemon.Home},
				{"Version", daemon.Version},
				{"Started", localTime(daemon.Started)},
				{"Seats", strconv.Itoa(daemon.Seats)},
			}, listenRows(daemon)...)))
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

func listenRows(daemon protocols.Daemon) (rows [][]string) {
	if daemon.Listen != "" {
		rows = append(rows, []string{"Listen", daemon.Listen})
	}
	if daemon.CA != "" {
		rows = append(rows, []string{"CA", daemon.CA})
	}
	return rows
}

func (a *app) reportRemote(daemon protocols.Daemon) {
	a.report(struct {
		Host string `json:"host"`
		protocols.Daemon
	}{home.Remote(), daemon}, table([][]string{
		{"Host", home.Remote()},
		{"Token", daemon.Token.Name + ": " + describeToken(*daemon.Token)},
		{"Version", daemon.Version},
		{"Started", localTime(daemon.Started)},
		{"Seats", strconv.Itoa(daemon.Seats)},
	}))
}

// connectRunning returns a client of the daemon, or home.ErrNotRunning.
func connectRunning(ctx context.Context) (*client.Client, error) {
	if home.Remote() != "" {
		return client.Connect(ctx)
	}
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
