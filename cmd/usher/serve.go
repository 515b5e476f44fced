package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"usher/internal/console"
	"usher/internal/daemon"
	"usher/internal/firewall"
	"usher/internal/home"
)

func init() { register(serveCommand) }

func serveCommand(a *app) *cobra.Command {
	var detached bool
	command := &cobra.Command{
		Use:     "serve",
		Short:   "Run the daemon in the foreground",
		GroupID: groupDaemon,
		Long: `Run the daemon in the foreground, as a service manager or a container wants it. Other commands
start it in the background by themselves. It stops on SIGTERM, Ctrl-C and usher stop.`,
		Example: "  USHER_HOME=/srv/usher usher serve",
		Args:    needs(),
		RunE: func(command *cobra.Command, _ []string) error {
			folder, err := home.Find()
			if err != nil {
				return err
			}
			if folder, err = folder.Make(); err != nil {
				return err
			}
			if err := folder.Isolate(); err != nil {
				return err
			}
			config, err := a.config()
			if err != nil {
				return err
			}
			guests, err := config.Share.Guests()
			if err != nil {
				return fmt.Errorf("%s: %w", home.ConfigPath(), err)
			}
			var wall *firewall.Wall
			if config.Firewall != home.Off {
				wall = firewall.Raise(config.Firewall == home.On)
				defer wall.Close()
			}
			options := daemon.Options{Folder: folder, Version: version(), Settings: config.Serve, Firewall: wall, Guests: guests, GuestSocket: config.Share.Socket, Console: console.New}
			options.Supervised = !detached && os.Getppid() <= 1
			options.Ready = func(socket string) {
				if detached {
					// The starter reads stderr to its end, and has made stdout /dev/null.
					_ = unix.Dup3(unix.Stdout, unix.Stderr, 0)
					return
				}
				a.report(map[string]any{"pid": os.Getpid(), "socket": socket}, fmt.Sprintf("Listening on %s; the log is %s", socket, folder.Log()))
			}
			err = daemon.Serve(command.Context(), options)
			if errors.Is(err, home.ErrRunning) {
				if detached {
					return nil
				}
				return fmt.Errorf("%w for %s; `usher stop` stops it", err, folder)
			}
			return err
		},
	}
	command.Flags().BoolVar(&detached, home.DetachFlag, false, "")
	_ = command.Flags().MarkHidden(home.DetachFlag)
	return command
}
