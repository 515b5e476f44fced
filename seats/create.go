package seats

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"

	"usher/internal/ledger"
	"usher/protocols"
	"usher/seats/internal/store"
	"usher/seats/internal/systems"
)

// Create makes a seat. It has the files of the caller's last seat of that name,
// unless that was purged.
func (m *Manager) Create(ctx context.Context, c Caller, spec protocols.SeatRequest) (protocols.Seat, error) {
	return m.create(ctx, c, spec, false)
}

func (m *Manager) create(ctx context.Context, c Caller, spec protocols.SeatRequest, forking bool) (protocols.Seat, error) {
	r, err := m.newRecord(c, spec)
	if err != nil {
		return protocols.Seat{}, err
	}
	m.changing.Lock()
	defer m.changing.Unlock()
	if err := m.checkVacant(c, spec.Name); err != nil {
		return protocols.Seat{}, err
	}
	r.Forking = forking
	if old, ok := m.kept[seatKey{c.UID, spec.Name}]; ok {
		r.ID, r.UID, r.Refs, r.Work = old.ID, old.UID, old.Refs, old.Work
	} else if os.Geteuid() == 0 {
		r.UID = store.NewUID(m.usesUID)
	}
	return m.establish(ctx, c, r, "new", m.store.Create)
}

// newRecord returns that of a seat, if the caller may have it.
func (m *Manager) newRecord(c Caller, spec protocols.SeatRequest) (store.Record, error) {
	spec, err := m.checkSpec(c, spec)
	if err != nil {
		return store.Record{}, err
	}
	return store.NewRecord(c.UID, spec), nil
}

// establish writes a seat to the ledger, has put give it its folders, and shows it. It needs m.changing.
func (m *Manager) establish(ctx context.Context, c Caller, r store.Record, how string, put func(store.Record) error) (protocols.Seat, error) {
	spec, key := r.Spec, seatKey{r.Owner, r.Spec.Name}
	if _, err := m.systems.Pin(spec.Image); err != nil { // it may have been removed meanwhile
		return protocols.Seat{}, err
	}
	// Variables often hold keys, so the ledger gets their names alone.
	event := map[string]any{"event": how, "seat": spec.Name, "size": spec.Size, "mounts": spec.Mounts, "env": slices.Sorted(maps.Keys(spec.Env))}
	event["caps"], _ = m.machine.InForce(spec.Caps)
	if spec.Image != "" {
		event["image"] = spec.Image
	}
	if len(spec.Allow)+len(spec.Forward) > 0 {
		event["allow"], event["forward"] = spec.Allow, spec.Forward
	}
	if err := m.record(ctx, entry(r.ID, c, ledger.KindSeat, event)); err != nil {
		return protocols.Seat{}, err
	}
	if err := put(r); err != nil {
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
	if err := c.admitName(name); err != nil {
		return err
	}
	if _, err := m.Get(c, name); err == nil {
		return protocols.Errorf(protocols.BadRequest, "there is a seat %q already; use it, choose another name, or remove it with `usher seat rm %s`", name, name)
	}
	return m.checkRoom(seatKey{c.UID, name})
}

func (m *Manager) usesUID(uid int) bool {
	for _, r := range m.kept {
		if r.UID == uid {
			return true
		}
	}
	return uid == systems.InstallerUID || slices.ContainsFunc(m.all(), func(s *Seat) bool { return s.uid == uid })
}
