package seats

import (
	"usher/internal/metrics"
	"usher/protocols"
)

// defaultMaxSeats is twice what the benchmark of density drives at once.
const defaultMaxSeats = 2000

// keptPerSeat is how many removed seats may keep their files, for each that may exist.
const keptPerSeat = 10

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
func (m *Manager) checkRoom(key seatKey) error {
	if _, reused := m.kept[key]; !reused && len(m.kept)/keptPerSeat >= m.options.MaxSeats {
		return protocols.Errorf(protocols.Limit,
			"this daemon keeps the files of %d removed seats, which is its limit; delete some with `usher seat rm --purge NAME`, "+
				"or raise max_seats in [serve] and run `usher stop`", len(m.kept))
	}
	if len(m.seats) < m.options.MaxSeats {
		return nil
	}
	return protocols.Errorf(protocols.Limit,
		"this daemon has its limit of %d seats; remove one with `usher seat rm`, or raise max_seats in [serve] and run `usher stop`", m.options.MaxSeats)
}
