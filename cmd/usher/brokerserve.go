package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"usher/internal/broker"
	"usher/internal/ledger"
)

func brokerServeCommand(a *app) *cobra.Command {
	o := broker.Options{OpenLedger: openBrokerLedger}
	command := &cobra.Command{
		Use:   "serve",
		Short: "Run the broker in the foreground, as root",
		Long: `Run the broker, as usher-broker.service does. Its file, which none but root may be able to change:

  driver = "commands"    # or "nixos", whose candidates have system = "/nix/store/..."
  users = ["ana"]        # whose agents may ask

  [candidates.more-workers]
  about = "nginx with 8 workers"
  activate = ["/usr/local/sbin/nginx-conf", "workers-8"]
  probe = ["curl", "-fsS", "http://localhost/"]
  restore = ["/usr/local/sbin/nginx-conf", "default"]
  policy = true          # no person need approve it`,
		Example: "  sudo usher broker serve --config /etc/usher/broker.toml",
		Args:    needs(),
		RunE: func(command *cobra.Command, _ []string) error {
			if os.Geteuid() != 0 {
				return errors.New("the broker changes the system, so only root can run it; use `sudo systemctl start usher-broker`")
			}
			boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
			if err != nil {
				return err
			}
			o.Boot, o.Socket, o.Log = strings.TrimSpace(string(boot)), broker.Socket(), slog.New(slog.NewTextHandler(a.stderr, nil))
			for _, path := range []*string{&o.Config, &o.State, &o.Socket} {
				if *path, err = filepath.Abs(*path); err != nil {
					return err
				}
			}
			o.Ready = func() { a.report(map[string]any{"pid": os.Getpid(), "socket": o.Socket}, "Listening on "+o.Socket) }
			syscall.Umask(0o022)
			if err = broker.Serve(command.Context(), o); errors.Is(err, broker.ErrConfig) {
				return exitWith(statusUsage, err)
			}
			return err
		},
	}
	command.Flags().StringVar(&o.Config, "config", "/etc/usher/broker.toml", "read the candidates from `FILE`")
	command.Flags().StringVar(&o.State, "state", "/var/lib/usher-broker", "keep the state and the ledger in `DIR`")
	return command
}

// brokerLedger is a ledger like the daemon's, whose entries are all the broker's events.
type brokerLedger struct{ *ledger.Ledger }

func openBrokerLedger(path string) (broker.Ledger, error) {
	opened, err := ledger.Open(path)
	return brokerLedger{opened}, err
}

func (l brokerLedger) Record(actor string, event broker.Event) error {
	body, _ := json.Marshal(event) // it is plain data
	return l.Append(context.Background(), ledger.Entry{Actor: actor, Kind: "broker", Body: body})
}

func (l brokerLedger) Read(ctx context.Context, last int) ([]broker.Entry, error) {
	if report, err := l.Verify(ctx); err != nil {
		return nil, err
	} else if !report.OK {
		return nil, fmt.Errorf("the broker's ledger is damaged: %s; `journalctl -u usher-broker` has its events too", report.Problem)
	}
	stored, err := l.Tail(ctx, ledger.Filter{Last: last})
	entries := make([]broker.Entry, len(stored))
	for i, e := range stored {
		entries[i] = broker.Entry{Seq: e.Seq, Time: e.Time, Actor: e.Actor, Hash: e.Hash}
		_ = json.Unmarshal(e.Body, &entries[i].Event) // a body may have been purged
	}
	return entries, err
}
