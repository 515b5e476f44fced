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
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"usher/internal/bell"
	"usher/internal/cgroup"
	"usher/internal/firewall"
	"usher/internal/inbox"
	"usher/internal/ledger"
	"usher/internal/memory"
	"usher/internal/suggest"
	"usher/internal/wake"
	"usher/protocols"
	"usher/seats/internal/caps"
	"usher/seats/internal/secrets"
	"usher/seats/internal/store"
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
	// Firewall is nil where it is turned off.
	Firewall *firewall.Wall
}

// Caller is who makes a call.
type Caller struct {
	// UID owns the seats that the call can name.
	UID int
	// Run and Call are ids of the caller's choosing, and may be empty.
	Run, Call string
}

// Manager has the seats of one state folder. It is safe for concurrent use.
type Manager struct {
	options Options
	store   store.Store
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
	if s := m.seats[seatKey{c.UID, name}]; s != nil {
		return s, nil
	}
	var names []string
	for key := range m.seats {
		if key.owner == c.UID {
			names = append(names, key.name)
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
		if s.owner == c.UID {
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

// Create makes a seat. It has the files of the caller's last seat of that name,
// unless that was purged.
func (m *Manager) Create(ctx context.Context, c Caller, spec protocols.SeatRequest) (protocols.Seat, error) {
	return m.create(ctx, c, spec, false)
}

func (m *Manager) create(ctx context.Context, c Caller, spec protocols.SeatRequest, forking bool) (protocols.Seat, error) {
	spec, err := m.checkSpec(spec)
	if err := cmp.Or(err, admitHosts(c.UID, spec.Allow)); err != nil {
		return protocols.Seat{}, err
	}
	m.changing.Lock()
	defer m.changing.Unlock()
	if err := m.checkVacant(c, spec.Name); err != nil {
		return protocols.Seat{}, err
	}
	key := seatKey{c.UID, spec.Name}
	r := store.NewRecord(c.UID, spec)
	r.Forking = forking
	if old, ok := m.kept[key]; ok {
		r.ID, r.UID, r.Refs, r.Work = old.ID, old.UID, old.Refs, old.Work
	} else if os.Geteuid() == 0 {
		r.UID = store.NewUID(m.usesUID)
	}
	// Variables often hold keys, so the ledger gets their names alone.
	event := map[string]any{"event": "new", "seat": spec.Name, "size": spec.Size, "mounts": spec.Mounts, "env": slices.Sorted(maps.Keys(spec.Env))}
	event["caps"], _ = m.machine.InForce(spec.Caps)
	if len(spec.Allow)+len(spec.Forward) > 0 {
		event["allow"], event["forward"] = spec.Allow, spec.Forward
	}
	if err := m.record(ctx, entry(r.ID, c, ledger.KindSeat, event)); err != nil {
		return protocols.Seat{}, err
	}
	if err := m.store.Create(r); err != nil {
		return protocols.Seat{}, fmt.Errorf("make the seat: %w", err)
	}
	s := newSeat(m, r)
	delete(m.kept, key)
	m.mu.Lock()
	m.seats[key] = s
	m.mu.Unlock()
	m.changed.Ring()
	return s.Info(), nil
}

// checkVacant says why no seat of that name can be made now. It needs m.changing.
func (m *Manager) checkVacant(c Caller, name string) error {
	if m.seats == nil {
		return errStopping
	}
	if _, err := m.Get(c, name); err == nil {
		return protocols.Errorf(protocols.BadRequest, "there is a seat %q already; use it, choose another name, or remove it with `usher seat rm %s`", name, name)
	}
	return m.checkRoom()
}

func (m *Manager) usesUID(uid int) bool {
	for _, r := range m.kept {
		if r.UID == uid {
			return true
		}
	}
	return slices.ContainsFunc(m.all(), func(s *Seat) bool { return s.uid == uid })
}

// Remove ends a seat. Its files and notes are kept for the next of that name, unless purged.
func (m *Manager) Remove(ctx context.Context, c Caller, name string, purge bool) error {
	id, err := m.retire(ctx, c, name, purge)
	if err != nil || !purge {
		return err
	}
	return m.store.Delete(id) // for which no other seat waits
}

// retire is all of Remove but the deleting of files. It returns the id of a seat that it has doomed.
func (m *Manager) retire(ctx context.Context, c Caller, name string, purge bool) (string, error) {
	m.changing.Lock()
	defer m.changing.Unlock()
	key := seatKey{c.UID, name}
	s, err := m.Get(c, name)
	r, kept := m.kept[key]
	if err == nil {
		r.ID = s.id
	} else if !kept || !purge {
		return "", err
	}
	removal := entry(r.ID, c, ledger.KindSeat, map[string]any{"event": "rm", "seat": name, "purge": purge})
	err = m.options.Ledger.Append(context.WithoutCancel(ctx), removal)
	full := purge && errors.Is(err, ledger.ErrFull)
	if err != nil && !full {
		return "", ledgerDown(err)
	}
	if s != nil {
		m.mu.Lock()
		delete(m.seats, key)
		m.mu.Unlock()
		m.changed.Ring()
		if err := m.options.Wakes.Withdraw(s.id); err != nil {
			m.options.Log.Error("withdraw a removed seat's wake-ups", "seat", name, "error", err)
		}
		s.close()
		r = s.currentRecord()
		r.Removed, r.Hold = true, nil
		m.kept[key] = r
	}
	if full { // the files go first, to make room for all that is yet to be written
		err = m.store.Empty(r)
		if m.recordWhenAble(ctx, removal); err != nil {
			return "", err
		}
	}
	if err := m.options.Inbox.Withdraw(r.ID); err != nil {
		m.options.Log.Error("withdraw a removed seat's requests", "seat", name, "error", err)
	}
	if !purge {
		return "", m.store.Save(r)
	}
	if err := m.memory.Purge(memory.Shelf{Owner: c.UID, Seat: name}); err != nil {
		return "", errors.Join(fmt.Errorf("delete the seat's notes: %w", err), m.store.Save(r))
	}
	delete(m.kept, key)
	m.vaults.byID.Delete(r.ID)
	return r.ID, m.store.Doom(r.ID)
}
