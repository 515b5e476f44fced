package seats

import (
	"context"
	"errors"
	"fmt"

	"usher/internal/ledger"
	"usher/internal/memory"
)

// Remove ends a seat. Its files and notes are kept for the next of that name, unless purged.
func (m *Manager) Remove(ctx context.Context, c Caller, name string, purge bool) error {
	id, err := m.retire(ctx, c, name, purge)
	if err != nil {
		return err
	}
	if m.sweepLayers(); !purge {
		return nil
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
	} else if !kept || !purge || !c.Sees(name) {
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
