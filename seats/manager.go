// Package seats is where Usher's parts meet. It keeps the seats, and serves the
// four tools on them.
//
// Every call takes the same way: it is checked, is refused if a person holds the
// seat, waits for its turn, has its intent written to the ledger, is carried
// out, and has its result written.
// A call that could change anything is refused if its intent cannot be stored.
package seats

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"usher/internal/bell"
	"usher/internal/cgroup"
	"usher/internal/firewall"
	"usher/internal/inbox"
	"usher/internal/keyring"
	"usher/internal/ledger"
	"usher/internal/memory"
	"usher/internal/suggest"
	"usher/internal/wake"
	"usher/protocols"
	"usher/seats/internal/caps"
	"usher/seats/internal/secrets"
	"usher/seats/internal/store"
	"usher/seats/internal/systems"
)

// Options give a Manager its state folder and the services that it shares.
type Options struct {
	Home   string
	Ledger *ledger.Ledger
	Inbox  *inbox.Inbox
	Wakes  *wake.Scheduler
	Log    *slog.Logger
	// Address returns the envelope of a message that an owner's agent asks to send.
	Address func(owner int, to, subject string) (protocols.Outgoing, error)
	// CheckApply looks, as the owner, whether a seat's folder can take its proposal.
	CheckApply func(ctx context.Context, owner int, seat string) (protocols.Applied, error)
	// MaxSeats bounds the seats of all owners together. Zero is the default.
	MaxSeats int
	// MaxImport bounds the bytes that an archive unpacks to. Zero is the default.
	MaxImport int64
	// Firewall is nil where it is turned off.
	Firewall *firewall.Wall
}

// Caller is who makes a call.
type Caller struct {
	// UID owns the seats that the call can name.
	UID int
	// Token is set for a caller on another machine, who can name only the seats that it covers.
	Token *keyring.Token
	// Run and Call are ids of the caller's choosing, and may be empty.
	Run, Call string
}

// Manager has the seats of one state folder. It is safe for concurrent use.
type Manager struct {
	options Options
	store   store.Store
	systems *systems.Store
	memory  *memory.Memory
	machine caps.Machine
	changed bell.Bell
	vaults  vaults

	// changing is held while a seat is made or removed, and guards kept. Finding
	// a seat takes only mu.
	changing sync.Mutex
	kept     map[seatKey]store.Record // removed seats whose files are still there
	mu       sync.Mutex
	seats    map[seatKey]*Seat // nil once closed
}

type seatKey struct {
	owner int
	name  string
}

// Open loads the seats that are on disk. Nothing of them runs yet.
func Open(o Options) (*Manager, error) {
	o.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	o.MaxSeats = cmp.Or(o.MaxSeats, defaultMaxSeats)
	m := &Manager{
		options: o, store: store.Store(filepath.Join(o.Home, "seats")),
		kept: map[seatKey]store.Record{}, seats: map[seatKey]*Seat{},
	}
	m.options.Log = secrets.StrikeLog(o.Log, m.vaults.strike)
	o.Ledger.Censor(m.vaults.strikeEntry)
	cgroup.Sweep()
	m.machine = caps.Survey()
	records, err := m.store.Load()
	if err != nil {
		return nil, fmt.Errorf("load the seats: %w", err)
	}
	if m.systems, err = systems.Open(filepath.Join(o.Home, "systems"), configuredMirrors); err != nil {
		return nil, err
	}
	if m.memory, err = memory.Open(filepath.Join(o.Home, "memory.db")); err != nil {
		return nil, err
	}
	for _, r := range records {
		if key := (seatKey{r.Owner, r.Spec.Name}); r.Removed || r.Forking {
			m.kept[key] = r
		} else {
			m.seats[key] = newSeat(m, r)
		}
	}
	m.mendCrash()
	m.sweepLayers()
	return m, nil
}

// Close ends all running calls and every seat's programs.
func (m *Manager) Close() {
	m.changing.Lock()
	defer m.changing.Unlock()
	m.mu.Lock()
	seats := m.seats
	m.seats = nil
	m.mu.Unlock()
	var wg sync.WaitGroup
	for _, s := range seats {
		wg.Go(s.close)
	}
	wg.Wait()
	if err := m.memory.Close(); err != nil {
		m.options.Log.Error("close the notes", "error", err)
	}
	cgroup.Sweep() // a crashed daemon's may not have been empty yet at our start
}

// Changed returns a channel that is closed when next a seat is made or removed,
// or its Info changes.
func (m *Manager) Changed() <-chan struct{} { return m.changed.Next() }

// Get returns one of the caller's seats.
func (m *Manager) Get(c Caller, name string) (*Seat, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if s := m.seats[seatKey{c.UID, name}]; s != nil && s.isOf(c) {
		return s, nil
	}
	var names []string
	for _, s := range m.seats {
		if s.isOf(c) {
			names = append(names, s.name)
		}
	}
	if len(names) == 0 {
		return nil, protocols.Errorf(protocols.NoSeat, "there is no seat %.64q, nor any other; make one with `usher seat new`", name)
	}
	slices.Sort(names)
	return nil, protocols.Errorf(protocols.NoSeat, "%s `usher seat ls` lists them all", suggest.Unknown("seat", name, names))
}

// List describes the caller's seats, by name.
func (m *Manager) List(c Caller) []protocols.Seat {
	list := []protocols.Seat{}
	for _, s := range m.all() {
		if s.isOf(c) {
			list = append(list, s.Info())
		}
	}
	slices.SortFunc(list, func(a, b protocols.Seat) int { return cmp.Compare(a.Name, b.Name) })
	return list
}

func (m *Manager) all() []*Seat {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Collect(maps.Values(m.seats))
}
