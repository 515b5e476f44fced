// Package daemon serves Usher's API: HTTP and JSON on a Unix socket, and over TLS.
//
// It decides who may call which route, and turns requests into calls of package
// seats, the inbox and the ledger. The kernel or a token says who a caller is. The daemon
// never opens a path that a caller names: files cross as tar streams.
package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"time"

	"usher/client"
	"usher/internal/firewall"
	"usher/internal/home"
	"usher/internal/inbox"
	"usher/internal/keyring"
	"usher/internal/ledger"
	"usher/internal/metrics"
	"usher/internal/wake"
	"usher/protocols"
	"usher/seats"
)

const (
	maxHeaderBytes = 64 << 10
	headerTimeout  = 30 * time.Second
	// drainTimeout is how long callers have to take their replies at a stop.
	drainTimeout = 2 * time.Second

	defaultLedgerResults = 2 << 30
)

// Options describe a daemon.
type Options struct {
	// Folder is the state folder, which exists.
	Folder  home.Folder
	Version string
	// Firewall is nil where it is turned off.
	Firewall *firewall.Wall
	// Guests are the other users whom it serves, on GuestSocket or the usual shared one.
	Guests      []int
	GuestSocket string
	// Settings are those of the configuration.
	Settings home.Serve
	// Supervised says that the system's service manager or a container started it, and will start the next.
	Supervised bool
	// Ready is called once the daemon listens.
	Ready func(socket string)
	// Listening, which may be nil, is called before that with the address for other machines, if there is one.
	Listening func(address, caFile string)
	// Console makes the web page, which reaches the daemon through c and admits
	// those who have the token.
	Console func(c *client.Client, token string) http.Handler
}

// server is what the routes work on. Its fields do not change while it serves.
type server struct {
	about   protocols.Daemon
	uid     int
	guests  []int
	folder  home.Folder
	log     *slog.Logger
	ledger  *ledger.Ledger
	inbox   *inbox.Inbox
	wakes   *wake.Scheduler
	seats   *seats.Manager
	tokens  *keyring.Ring
	metrics *metrics.Metrics
	stop    context.CancelCauseFunc
	// supervised is as in Options.
	supervised bool

	consoles map[int]*console // by user
	runs     liveRuns
	tasks    tasks
}

var errStopping = protocols.Errorf(protocols.Interrupted, "the daemon is stopping; the next command starts it again")

// Serve is the daemon of a state folder until ctx ends, a caller stops it, or
// its socket is deleted. Every seat's programs are gone when it returns.
// The error is home.ErrRunning if the folder has a daemon already.
func Serve(ctx context.Context, o Options) error {
	if err := checkGuests(o.Guests); err != nil {
		return err
	}
	claim, err := o.Folder.Claim(ctx)
	if err != nil {
		return err
	}
	defer claim.Release()
	log, logFile, err := openLog(o.Folder.Log(), o.Settings)
	if err != nil {
		return err
	}
	defer func() { _ = logFile.Close() }()

	s := &server{uid: os.Geteuid(), guests: o.Guests, folder: o.Folder, supervised: o.Supervised, log: log}
	s.about = protocols.Daemon{PID: os.Getpid(), Home: string(o.Folder), Version: o.Version, Started: time.Now().UTC()}
	if err = ledger.IfFull(o.Folder.Ledger(), s.run(ctx, o, claim), false); err != nil {
		log.Error("failed", "error", err)
	}
	return err
}

func (s *server) run(ctx context.Context, o Options, claim *home.Claim) (err error) {
	if err := s.openTokens(o.Settings.Tokens); err != nil {
		return err
	}
	// Before the socket, so that whoever has started the daemon hears of a port that is taken.
	remote, err := s.listen(ctx, o.Settings.Listening)
	if err != nil {
		return err
	} else if remote != nil {
		defer func() { _ = remote.Close() }()
	}
	if s.ledger, err = ledger.Open(o.Folder.Ledger()); err != nil {
		return fmt.Errorf("cannot open the ledger: %w", err)
	}
	defer func() { err = errors.Join(err, s.ledger.Close()) }()
	s.ledger.KeepResults(cmp.Or(int64(o.Settings.LedgerResults), defaultLedgerResults))
	if s.inbox, err = inbox.Open(o.Folder.Inbox()); err != nil {
		return fmt.Errorf("cannot open the inbox: %w", err)
	}
	defer func() { err = errors.Join(err, s.inbox.Close()) }()
	notifier := startNotifier(s.log, configuredNotify, notifyTimeout)
	defer notifier.close()
	s.inbox.Added = func(item inbox.Item) {
		if item.Result.State == protocols.ResultRunning { // by policy
			s.carryOut(item)
		} else if item.Owner == s.uid { // the command is that user's
			notifier.add(item)
		}
	}
	if s.wakes, err = wake.Open(o.Folder.Wakes()); err != nil {
		return fmt.Errorf("cannot open the wake-ups: %w", err)
	}
	defer func() { err = errors.Join(err, s.wakes.Close()) }()
	if s.seats, err = seats.Open(seats.Options{
		MaxSeats: int(o.Settings.MaxSeats), MaxImport: int64(o.Settings.MaxImport), Firewall: o.Firewall, Home: string(o.Folder),
		Ledger: s.ledger, Inbox: s.inbox, Wakes: s.wakes, Address: addressMessage, CheckApply: s.checkApply, Log: s.log,
	}); err != nil {
		return fmt.Errorf("cannot load the seats: %w", err)
	}
	defer s.seats.Close()
	s.metrics = metrics.New(s.census)
	stopMetrics, err := s.publishMetrics(o.Settings.Metrics)
	if err != nil {
		return err
	}
	defer stopMetrics()

	doors, err := s.openDoors(ctx, o, claim)
	defer s.closeDoors(doors)
	if err != nil {
		return err
	}
	ctx, s.stop = context.WithCancelCause(ctx)
	s.tasks.life = ctx
	defer s.tasks.running.Wait()
	defer s.stop(nil)
	s.resumeCandidates()
	s.resumeInstalls()
	if err := s.startWakes(ctx); err != nil {
		return err
	}
	defer s.wakes.Stop()
	go s.stopWhenDeleted(ctx, claim)
	s.log.Info("listening", "socket", s.about.Socket, "pid", s.about.PID, "version", s.about.Version)
	if remote != nil {
		s.log.Info("listening for other machines", "address", s.about.Listen)
		if o.Listening != nil {
			o.Listening(s.about.Listen, s.about.CA)
		}
	}
	o.Ready(s.about.Socket)
	return s.serve(ctx, doors, remote)
}

func (s *server) stopWhenDeleted(ctx context.Context, claim *home.Claim) {
	if err := claim.WaitDeleted(ctx); err == nil {
		s.stop(errors.New("the socket was deleted"))
	} else if ctx.Err() == nil {
		s.log.Warn("cannot watch the socket", "error", err)
	}
}

// serve answers requests until ctx ends, and then cancels those that are running.
func (s *server) serve(ctx context.Context, doors []net.Listener, remote net.Listener) error {
	calls, cancelCalls := context.WithCancelCause(context.Background())
	web := &http.Server{
		Handler:           s.handler(),
		BaseContext:       func(net.Listener) context.Context { return calls },
		ConnContext:       withPeer,
		MaxHeaderBytes:    maxHeaderBytes,
		ReadHeaderTimeout: headerTimeout,
		ErrorLog:          slog.NewLogLogger(s.log.Handler(), slog.LevelError),
	}
	failed := make(chan error, len(doors)+1)
	servers := []*http.Server{web}
	if remote != nil {
		servers = append(servers, s.remoteServer(calls))
		go func() { failed <- servers[1].Serve(remote) }()
	}
	for _, door := range doors {
		go func() { failed <- web.Serve(door) }()
	}
	var err error
	select {
	case err = <-failed:
	case <-ctx.Done():
		s.log.Info("stopping", "why", context.Cause(ctx))
	}
	cancelCalls(errStopping)
	drain, cancel := context.WithTimeout(context.Background(), drainTimeout)
	defer cancel()
	for _, web := range servers {
		if web.Shutdown(drain) != nil {
			_ = web.Close()
		}
	}
	return err
}
