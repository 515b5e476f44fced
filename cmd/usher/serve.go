package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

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
	var listening home.Listening
	command := &cobra.Command{
		Use:     "serve",
		Short:   "Run the daemon in the foreground",
		GroupID: groupDaemon,
		Long: `Run the daemon in the foreground, as a service manager or a container wants it. Other commands
start it in the background by themselves. It stops on SIGTERM, Ctrl-C and usher stop.

With --listen it also serves other machines, over TLS, if they bring a token from usher token new.
Without --tls-cert it makes a certificate, and clients trust the file that it names.`,
		Example: "  USHER_HOME=/srv/usher usher serve\n  usher serve --listen :7443",
		Args:    needs(),
		RunE: func(command *cobra.Command, _ []string) error {
			if err := checkListening(&listening); err != nil {
				return err
			}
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
			config.Serve.Override(listening)
			if err := config.Serve.Check(); err != nil {
				return usagef("%v", err)
			}
			if config.Serve.Listen == "" && listening.TLSCert+strings.Join(listening.TLSNames, "") != "" {
				return usagef("TLS is for other machines; give --listen too")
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
			ready, remote := map[string]any{"pid": os.Getpid()}, ""
			options.Listening = func(address, caFile string) {
				ready["listen"], remote = address, "\nListening on "+address+" for other machines"
				if caFile != "" {
					ready["ca"], remote = caFile, remote+", whose USHER_CA is a copy of "+caFile
				}
			}
			options.Ready = func(socket string) {
				if detached {
					// The starter reads stderr to its end, and has made stdout /dev/null.
					_ = unix.Dup3(unix.Stdout, unix.Stderr, 0)
					return
				}
				ready["socket"] = socket
				a.report(ready, fmt.Sprintf("Listening on %s; the log is %s%s", socket, folder.Log(), remote))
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
	flags := command.Flags()
	flags.StringVar(&listening.Listen, "listen", "", "serve other machines on `HOST:PORT`, or :PORT for every address (default $USHER_LISTEN)")
	flags.StringVar(&listening.TLSCert, "tls-cert", "", "show them the certificate in `FILE` (default: one that the daemon makes)")
	flags.StringVar(&listening.TLSKey, "tls-key", "", "the `FILE` with that certificate's key")
	flags.StringSliceVar(&listening.TLSNames, "tls-name", nil, "make the certificate for `NAME` too, beside this machine's name and addresses (repeatable)")
	return localOnly(command)
}

// checkListening also makes the flags' paths absolute, here and for the daemon, which
// leaves the working folder and may execute itself again.
func checkListening(l *home.Listening) error {
	if err := l.Check(); err != nil {
		return usagef("%v", err)
	}
	for flag, path := range map[string]*string{"--tls-cert": &l.TLSCert, "--tls-key": &l.TLSKey} {
		if *path == "" || filepath.IsAbs(*path) {
			continue
		}
		absolute, err := filepath.Abs(home.Expand(*path))
		if err != nil {
			return err
		}
		*path, os.Args = absolute, append(os.Args, flag+"="+absolute)
	}
	return nil
}
