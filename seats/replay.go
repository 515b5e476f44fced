package seats

import (
	"iter"

	"usher/protocols"
	"usher/seats/internal/replay"
)

// Frames yields the screen after each act and sh call of a run, oldest first.
// There are none if the seat keeps none, or if they have expired or been purged.
func (m *Manager) Frames(c Caller, seatID, run string) iter.Seq2[protocols.Frame, error] {
	owned := false
	for _, s := range m.all() {
		if s.id == seatID && s.isOf(c) {
			s.recorder.Flush()
			owned = true
		}
	}
	m.changing.Lock()
	for _, r := range m.kept {
		owned = owned || (r.ID == seatID && r.Owner == c.UID && c.Sees(r.Spec.Name))
	}
	m.changing.Unlock()
	if !owned {
		return func(func(protocols.Frame, error) bool) {}
	}
	return replay.In(m.store.Replays(seatID)).Frames(run)
}

// endTurn gives the turn up, once the screen is copied for the run's replay. The
// reply does not wait for that, and a person's input cannot get into the copy.
func (s *Seat) endTurn(c Caller, release func()) {
	if keep := s.currentRecord().Spec.Replay; c.Run == "" || (keep != nil && !*keep) {
		release()
		return
	}
	s.recorder.Record(c.Run, c.Call, release)
}
