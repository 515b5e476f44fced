// Package broker lets an agent that is never root propose a change to the system.
//
// The broker is a service of its own, run by root. A caller names a candidate, and a file that only root can
// change says what that name means. The broker activates the candidate, probes the system, and restores the former
// one unless the probe passes. A healthy candidate is active until a reboot, or until another takes its place.
//
// A driver turns a candidate into a plan: all the commands that its trial may need. The plan is on disk before the
// first of them runs. So a broker that died restores at its next start, whatever has become of the file by then.
package broker

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"

	"usher/internal/bell"
	"usher/protocols"
)

// Options describe a broker. Their paths are absolute.
type Options struct {
	// Config is the file of candidates, and State a folder for the broker alone.
	Config, State, Socket string
	// Root is the user who stands for root: 0, outside tests.
	Root int
	// Boot is the id of this boot of the machine.
	Boot string
	// OpenLedger opens the record of all that the broker does.
	OpenLedger func(path string) (Ledger, error)
	Log        *slog.Logger
	// Ready is called once the broker listens.
	Ready func()
}

// Ledger is the broker's own, which its users cannot alter.
type Ledger interface {
	// Record returns once the event is on disk.
	Record(actor string, event Event) error
	// Read checks the chain, and returns the newest entries.
	Read(ctx context.Context, last int) ([]Entry, error)
	Close() error
}

type broker struct {
	Options
	ledger Ledger
	db     *sql.DB

	// mu guards state and busy. Only who has set busy changes state, and may read it without mu.
	mu    sync.Mutex
	state state
	busy  string    // what the broker is doing, or ""
	freed bell.Bell // rung when busy is cleared
}

// Serve is the broker until ctx ends. It first restores what an earlier one left half done. A trial that is running
// at the end is cut short, and its former system restored.
func Serve(ctx context.Context, o Options) error {
	b := &broker{Options: o}
	release, err := b.claimFolder()
	if err != nil {
		return err
	}
	defer release()
	if b.ledger, err = o.OpenLedger(filepath.Join(o.State, "ledger.db")); err != nil {
		return err
	}
	defer func() { _ = b.ledger.Close() }()
	if err := b.load(); err != nil {
		return err
	}
	defer func() { _ = b.db.Close() }()
	b.recover()
	if _, err := b.readConfig(); err != nil {
		return err
	}
	return b.listen(ctx)
}

// claimFolder keeps a second broker out of the state folder, until release is called.
func (b *broker) claimFolder() (release func(), err error) {
	if err := os.MkdirAll(b.State, 0o700); err != nil {
		return nil, err
	}
	if _, err := b.trusted(b.State); err != nil {
		return nil, err
	}
	folder, err := os.Open(b.State)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(folder.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		_ = folder.Close()
		if errors.Is(err, unix.EWOULDBLOCK) {
			return nil, fmt.Errorf("another broker has %s; stop that one first", b.State)
		}
		return nil, fmt.Errorf("cannot lock %s: %w", b.State, err)
	}
	return func() {
		_ = unix.Flock(int(folder.Fd()), unix.LOCK_UN) // a child that is about to exec shares the lock
		_ = folder.Close()
	}, nil
}

// occupy makes the caller the one who may change anything, until it calls free.
func (b *broker) occupy(doing string) (free func(), err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.busy != "" {
		return nil, protocols.Errorf(protocols.Limit, "the broker makes one change at a time, and is %s; try again when that has ended", b.busy)
	}
	b.busy = doing
	return func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.busy = ""
		b.freed.Ring()
	}, nil
}

// intend records what is about to be done, which must not be done if that fails.
func (b *broker) intend(uid int, e Event) error {
	if err := b.record(actor(uid), e); err != nil {
		return protocols.Errorf(protocols.LedgerUnavailable, "nothing was done, as the broker's ledger cannot record it (%v); make room in %s", err, b.State)
	}
	return nil
}

// note records what has happened, or must happen even with a full disk.
func (b *broker) note(e Event) {
	if err := b.record("broker", e); err != nil {
		b.Log.Error("cannot write the ledger", "error", err)
	}
}

func (b *broker) record(actor string, e Event) error {
	b.Log.Info(e.Event, "candidate", e.Candidate, "actor", actor, "reason", e.Reason, "output", e.Output)
	return b.ledger.Record(actor, e)
}

func actor(uid int) string { return "uid:" + strconv.Itoa(uid) }
