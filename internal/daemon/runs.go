package daemon

import (
	"crypto/rand"
	"slices"
	"strings"

	"usher/internal/ledger"
	"usher/internal/suggest"
	"usher/protocols"
)

var runEvents = []string{ledger.KindUsage, ledger.KindEnd}

// A run is nothing but its entries in the ledger, so it outlives the daemon.
func (s *server) startRun(r *request) (any, error) {
	var wanted protocols.RunRequest
	if err := r.decode(&wanted); err != nil {
		return nil, err
	}
	if wanted.Seat == "" {
		return nil, protocols.Errorf(protocols.BadRequest, `a run needs "seat", the name of the seat that it works in`)
	}
	seat, err := s.seats.Get(r.caller, wanted.Seat)
	if err != nil {
		return nil, err
	}
	run := protocols.Run{ID: "run-" + strings.ToLower(rand.Text()[:10])}
	return run, s.record(r, ledger.Entry{Seat: seat.Info().ID, Run: run.ID, Kind: ledger.KindRun}, wanted)
}

func (s *server) recordRun(r *request) (any, error) {
	var event protocols.RunEvent
	if err := r.decode(&event); err != nil {
		return nil, err
	}
	if !slices.Contains(runEvents, event.Kind) {
		return nil, protocols.Errorf(protocols.BadRequest, "%s", suggest.Unknown("kind of event", event.Kind, runEvents))
	}
	if min(event.Turns, event.InputTokens, event.OutputTokens) < 0 {
		return nil, protocols.Errorf(protocols.BadRequest, "counts of turns and tokens must be 0 or more")
	}
	id := r.PathValue("id")
	latest, err := s.ledger.Tail(r.Context(), ledger.Filter{Run: id, Last: 1})
	if err != nil {
		return nil, ledgerError(r, err)
	}
	if len(latest) == 0 {
		return nil, protocols.Errorf(protocols.NotFound, "there is no run %.64q; POST /v1/runs opens one", id)
	}
	return nothing, s.record(r, ledger.Entry{Seat: latest[0].Seat, Run: id, Kind: event.Kind}, event)
}
