package wake

import (
	"context"

	"usher/protocols"
)

const maxNote = 2000

// Run is a run whose loop is at work.
type Run struct {
	protocols.RunRequest
	ID, SeatID string
	Owner      int
	// ByPerson says that whoever opened it may choose what the daemon runs. Anybody
	// who can drive a seat can open a run, and name a command as its model.
	ByPerson bool
}

// Attend keeps firings out of a run's seat until leave is called, and lets the run set wake-ups.
func (s *Scheduler) Attend(run Run) (leave func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.runs[run.ID] = run
	for _, e := range s.wakes {
		if r := &e.record; r.ID == run.Wake && r.SeatID == run.SeatID && r.State == protocols.WakeDue && s.firing[r.SeatID] {
			r.State, r.LastRun = protocols.WakeFiring, run.ID
			s.save(*r)
		}
	}
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.runs, run.ID)
		s.freed.Ring()
	}
}

// Resumable returns a seat's run, if a wake-up can go on with it.
func (s *Scheduler) Resumable(seatID, id string) (Run, error) {
	if s != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		if run := s.runs[id]; run.SeatID == seatID && run.ByPerson && run.Task != "" && run.Model != "" {
			return run, nil
		}
	}
	return Run{}, protocols.Errorf(protocols.BadRequest, "no wake-up was set, as this call is not from a loop that Usher can resume, which only `usher run` is. "+
		"A person can have a task started later with `usher wake add SEAT WHEN TASK`")
}

// Sleep sets an agent's wake-up, each firing of which goes on with the task of its run.
func (s *Scheduler) Sleep(ctx context.Context, run Run, when, note string) (protocols.Wake, error) {
	if len(note) > maxNote {
		return protocols.Wake{}, protocols.Errorf(protocols.Limit, `the text has %d bytes and may have %d; keep the rest with "for": "remember"`, len(note), maxNote)
	}
	wake := protocols.Wake{When: when, Task: run.Task, Note: note, Run: run.ID, Resumes: run.ID, Model: run.Model, Server: run.Server, Settings: run.Settings}
	if run.Wake != "" && run.Resumes != "" { // so the way back to the person's words stays short
		wake.Resumes = run.Resumes
	}
	// The gate has recorded the call.
	return s.set(ctx, Record{Wake: wake, Owner: run.Owner, SeatID: run.SeatID}, func(protocols.Wake) error { return nil })
}

// claim makes a free seat the caller's, until it calls release.
func (s *Scheduler) claim(seatID string) (release func(), ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, run := range s.runs {
		if run.SeatID == seatID {
			return nil, false
		}
	}
	if s.firing[seatID] {
		return nil, false
	}
	s.firing[seatID] = true
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.firing, seatID)
		s.freed.Ring()
	}, true
}
