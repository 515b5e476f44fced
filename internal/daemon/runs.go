package daemon

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"usher/internal/ledger"
	"usher/internal/suggest"
	"usher/protocols"
)

// listedRuns is how many of the latest runs a list has, beside all that are running.
const listedRuns = 200

// maxCost keeps a sum of costs finite.
const maxCost = 1_000_000_000

var runEvents = []string{ledger.KindUsage, ledger.KindEnd}

// A run is its entries in the ledger, so it outlives the daemon. Only whether it
// is still running is kept in memory.
func (s *server) startRun(r *request) (any, error) {
	led, err := r.flag("lead")
	if err != nil {
		return nil, err
	}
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
	if err := s.admitRun(r, wanted.Resumes); err != nil {
		return nil, err
	}
	run := s.runs.add(r.caller, "run-"+strings.ToLower(rand.Text()[:10]), seat, led)
	if err := s.record(r, ledger.Entry{Seat: run.seatID, Run: run.id, Kind: ledger.KindRun}, wanted); err != nil {
		s.runs.end(run, func() {})
		return nil, err
	}
	about := runOf(wanted, ledger.Entry{Run: run.id, Seat: run.seatID, Actor: r.actor(), Time: time.Now().UTC()})
	about.Running = true
	if led {
		s.attend(r, run, wanted)
		return s.lead(r, run, about)
	}
	return about, nil
}

func runOf(r protocols.RunRequest, start ledger.Entry) protocols.Run {
	run := protocols.Run{
		ID: start.Run, Seat: r.Seat, SeatID: start.Seat, Task: r.Task, Model: r.Model, Server: r.Server,
		Resumes: r.Resumes, Correction: r.Correction, Wake: r.Wake, Started: start.Time,
	}
	if strings.HasPrefix(start.Actor, "token:") {
		run.By = start.Actor
	}
	return run
}

func (s *server) recordRun(r *request) (any, error) {
	var event protocols.RunEvent
	if err := r.decode(&event); err != nil {
		return nil, err
	}
	if !slices.Contains(runEvents, event.Kind) {
		return nil, protocols.Errorf(protocols.BadRequest, "%s", suggest.Unknown("kind of event", event.Kind, runEvents))
	}
	if min(event.Turns, event.InputTokens, event.OutputTokens, event.CacheReadTokens, event.CacheWriteTokens) < 0 {
		return nil, protocols.Errorf(protocols.BadRequest, "counts of turns and tokens must be 0 or more")
	}
	if event.Cost != nil && (*event.Cost < 0 || *event.Cost > maxCost) {
		return nil, protocols.Errorf(protocols.BadRequest, "a cost goes from 0 to %d US dollars, not %g", maxCost, *event.Cost)
	}
	id := r.PathValue("id")
	latest, err := s.latest(r, ledger.Filter{Run: id})
	if err != nil {
		return nil, err
	}
	if err := s.record(r, ledger.Entry{Seat: latest.Seat, Run: id, Kind: event.Kind}, event); err != nil {
		return nil, err
	}
	if event.Kind == ledger.KindUsage {
		s.metrics.Usage(event)
	}
	if run := s.runs.get(r.caller, id); run != nil && event.Kind == ledger.KindEnd {
		s.runs.end(run, func() {})
	}
	return nothing, nil
}

// latest returns the newest entry of a run that passes the filter.
func (s *server) latest(r *request, f ledger.Filter) (ledger.Entry, error) {
	f.Last = 1
	entries, err := s.ledger.Tail(r.Context(), s.own(r, f))
	if err != nil {
		return ledger.Entry{}, ledgerError(r, err)
	}
	if len(entries) == 0 {
		return ledger.Entry{}, protocols.Errorf(protocols.NotFound, "there is no run %.64q; `usher runs ls` lists them, and POST /v1/runs opens one", f.Run)
	}
	return entries[0], nil
}

func (s *server) showRun(r *request) (any, error) {
	start, err := s.latest(r, ledger.Filter{Run: r.PathValue("id"), Kind: ledger.KindRun})
	if err != nil {
		return nil, err
	}
	return s.describeRun(r, start)
}

func (s *server) listRuns(r *request) (any, error) {
	seatID, err := s.seatID(r, r.query.Get("seat"))
	if err != nil {
		return nil, err
	}
	starts, err := s.ledger.Tail(r.Context(), s.own(r, ledger.Filter{Seat: seatID, Kind: ledger.KindRun, Last: listedRuns}))
	if err != nil {
		return nil, ledgerError(r, err)
	}
	for _, live := range s.runs.all() {
		if slices.ContainsFunc(starts, func(e ledger.Entry) bool { return e.Run == live.id }) {
			continue
		}
		if start, err := s.latest(r, ledger.Filter{Seat: seatID, Run: live.id, Kind: ledger.KindRun}); err == nil {
			starts = append(starts, start)
		}
	}
	runs := make([]protocols.Run, len(starts))
	for i, start := range starts {
		if runs[i], err = s.describeRun(r, start); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(runs, func(a, b protocols.Run) int { return a.Started.Compare(b.Started) })
	return runs, nil
}

// describeRun describes the run that began with an entry. What a purged body held stays empty.
func (s *server) describeRun(r *request, start ledger.Entry) (protocols.Run, error) {
	var wanted protocols.RunRequest
	_ = json.Unmarshal(start.Body, &wanted)
	run := runOf(wanted, start)
	run.Running = s.runs.get(r.caller, start.Run) != nil // before its end is read, which is recorded before the run is forgotten
	ends, err := s.ledger.Tail(r.Context(), s.own(r, ledger.Filter{Run: run.ID, Kind: ledger.KindEnd, Last: 1}))
	if err == nil {
		run.Calls, err = s.ledger.Count(r.Context(), s.own(r, ledger.Filter{Run: run.ID, Kind: ledger.KindIntent}))
	}
	if err != nil {
		return run, ledgerError(r, err)
	}
	if len(ends) > 0 {
		var end protocols.RunEvent
		_ = json.Unmarshal(ends[0].Body, &end)
		run.Running, run.Ended, run.Reason, run.Answer, run.Error = false, &ends[0].Time, end.Reason, end.Answer, end.Error
	} else if !run.Running {
		run.Reason = protocols.RunLost
	}
	if addUsage(&run, ends); run.Turns == 0 && run.InputTokens == 0 && run.OutputTokens == 0 && run.Cost == nil {
		// Its loop has given no totals: it is still at work, or went away.
		turns, err := s.ledger.Tail(r.Context(), s.own(r, ledger.Filter{Run: run.ID, Kind: ledger.KindUsage}))
		if err != nil {
			return run, ledgerError(r, err)
		}
		addUsage(&run, turns)
	}
	return run, nil
}

func addUsage(run *protocols.Run, entries []ledger.Entry) {
	for _, entry := range entries {
		var event protocols.RunEvent
		_ = json.Unmarshal(entry.Body, &event)
		run.Turns += event.Turns
		run.InputTokens += event.InputTokens
		run.OutputTokens += event.OutputTokens
		if event.Cost != nil {
			run.Cost = new(*cmp.Or(run.Cost, new(0.0)) + *event.Cost)
		}
	}
}

func (s *server) streamFrames(r *request) (any, error) {
	start, err := s.latest(r, ledger.Filter{Run: r.PathValue("id"), Kind: ledger.KindRun})
	if err != nil {
		return nil, err
	}
	return s.stream(r, func(send func(any) error) error {
		for frame, err := range s.seats.Frames(r.caller, start.Seat, start.Run) {
			if err == nil {
				err = send(frame)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}
