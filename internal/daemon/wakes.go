package daemon

import (
	"context"
	"slices"

	"usher/internal/ledger"
	"usher/internal/wake"
	"usher/protocols"
)

// wakeEvent is the body of a ledger entry about a wake-up.
type wakeEvent struct {
	Event string         `json:"event"`
	Wake  protocols.Wake `json:"wake"`
}

func (s *server) addWake(r *request) (any, error) {
	var wanted protocols.WakeRequest
	if err := r.decode(&wanted); err != nil {
		return nil, err
	}
	seat, err := s.seats.Get(r.caller, r.PathValue("seat"))
	if err != nil {
		return nil, err
	}
	id := seat.Info().ID
	return s.wakes.Add(r.Context(), r.caller.UID, id, wanted, func(w protocols.Wake) error {
		return s.record(r, ledger.Entry{Seat: id, Kind: ledger.KindWake}, wakeEvent{"add", w})
	})
}

// listWakes checks the wake-ups afresh, so that a warning goes with its cause.
func (s *server) listWakes(r *request) (any, error) {
	var seatID string
	if name := r.query.Get("seat"); name != "" {
		seat, err := s.seats.Get(r.caller, name)
		if err != nil {
			return nil, err
		}
		seatID = seat.Info().ID
	}
	list := []protocols.Wake{}
	for _, w := range s.wakes.List(r.caller.UID, seatID) {
		if r.caller.Token != nil { // for whom no errand is run
			if r.caller.Sees(w.Seat) {
				list = append(list, w.Wake)
			}
			continue
		}
		alike := slices.IndexFunc(list, func(other protocols.Wake) bool {
			return other.Model == w.Model && other.Server == w.Server && other.Settings == w.Settings
		})
		if alike >= 0 {
			w.Warnings = list[alike].Warnings
		} else {
			w.Warnings = s.checkWake(r.Context(), w)
		}
		list = append(list, w.Wake)
	}
	return list, nil
}

func (s *server) showWake(r *request) (any, error) {
	w, err := s.wakes.Get(r.caller.UID, r.PathValue("id"))
	return w.Wake, err
}

func (s *server) removeWake(r *request) (any, error) {
	w, err := s.wakes.Get(r.caller.UID, r.PathValue("id"))
	if err != nil {
		return nil, err
	}
	s.note(r.actor(), ledger.Entry{Seat: w.SeatID, Kind: ledger.KindWake}, wakeEvent{"rm", w.Wake})
	return w.Wake, s.wakes.Remove(w.ID)
}

func (s *server) startWakes(ctx context.Context) error {
	return s.wakes.Start(ctx, wake.Host{
		Seat: s.seats.Sleeper, Fire: s.fire, Check: s.checkWake, PerDay: wakesPerDay, Sleep: wake.Alarm, Log: s.log,
		Note: func(event string, w wake.Record) {
			s.note("usher", ledger.Entry{Seat: w.SeatID, Kind: ledger.KindWake}, wakeEvent{event, w.Wake})
		},
	})
}

// attend tells the wake-ups of a run, for as long as its loop is at work. A run that
// a person stops does not come back by those that it has set.
func (s *server) attend(r *request, run *liveRun, wanted protocols.RunRequest) {
	leave := s.wakes.Attend(wake.Run{
		RunRequest: wanted, ID: run.id, SeatID: run.seatID, Owner: r.caller.UID, ByPerson: r.caller.Token == nil && s.admit(r.caller.UID, approve) == nil,
	})
	go func() {
		defer leave()
		if <-run.over; run.stopped.Err() == nil {
			return
		}
		if err := s.wakes.WithdrawRun(run.id); err != nil {
			s.log.Error("withdraw a stopped run's wake-ups", "run", run.id, "error", err)
		}
	}()
}
