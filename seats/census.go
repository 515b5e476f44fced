package seats

import (
	"usher/internal/metrics"
	"usher/protocols"
)

// defaultMaxSeats is twice what the benchmark of density drives at once.
const defaultMaxSeats = 2000

// Census counts the seats of all owners.
func (m *Manager) Census() metrics.Census {
	census := metrics.Census{MaxSeats: m.options.MaxSeats}
	for _, s := range m.all() {
		if census.Seats++; s.desktop.Running() {
			census.Sandboxes++
			census.SeatMemory += s.desktop.Caps.Memory()
		}
	}
	return census
}

// checkRoom needs m.changing.
func (m *Manager) checkRoom() error {
	if len(m.seats) < m.options.MaxSeats {
		return nil
	}
	return protocols.Errorf(protocols.Limit,
		"this daemon has its limit of %d seats; remove one with `usher seat rm`, or raise max_seats in [serve] and run `usher stop`", m.options.MaxSeats)
}
