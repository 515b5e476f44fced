package daemon

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"usher/internal/errand"
	"usher/internal/inbox"
	"usher/protocols"
	"usher/seats"
)

func (s *server) setWork(r *request) (any, error) {
	copied, err := r.flag("copied")
	if err != nil {
		return nil, err
	}
	var work protocols.Work
	seat, err := s.seatWith(r, &work)
	if err != nil {
		return nil, err
	}
	return nothing, seat.SetWork(r.Context(), r.caller, work, copied)
}

func (s *server) syncWork(r *request) (any, error) {
	seat, err := s.seat(r)
	if err != nil {
		return nil, err
	}
	done, err := seat.Sync(r.Context(), r.caller, r.query.Get("prefer"), r.Body)
	if err == nil { // the sender may still be writing tar's padding
		_, _ = io.CopyN(io.Discard, r.Body, protocols.MaxRequest)
	}
	return done, err
}

func (s *server) recordCheck(r *request) (any, error) {
	var check protocols.FolderCheck
	seat, err := s.seatWith(r, &check)
	if err != nil {
		return nil, err
	}
	if !validID.MatchString(check.Run) {
		return nil, protocols.Errorf(protocols.BadRequest, `"run" must be the id of a run`)
	}
	if err := s.admitRun(r, check.Run); err != nil {
		return nil, err
	}
	return nothing, seat.RecordCheck(r.Context(), r.caller, check)
}

func (s *server) showProposal(r *request) (any, error) {
	seat, err := s.seat(r)
	if err != nil {
		return nil, err
	}
	names, err := r.flag("names")
	if err != nil {
		return nil, err
	}
	return seat.Proposal(r.Context(), r.query.Get("at"), !names)
}

func (s *server) proposedFiles(r *request) (any, error) {
	seat, err := s.seat(r)
	if err != nil {
		return nil, err
	}
	before, err := r.flag("before")
	if err != nil {
		return nil, err
	}
	r.w.Header().Set("Content-Type", "application/x-tar")
	stream := &notedWriter{Writer: r.w}
	if err = seat.ProposedFiles(r.Context(), r.query.Get("at"), before, stream); err != nil && stream.used {
		panic(http.ErrAbortHandler) // as in getFiles
	}
	return nil, err
}

func (s *server) recordApply(r *request) (any, error) {
	var event protocols.ApplyEvent
	seat, err := s.seatWith(r, &event)
	if err != nil {
		return nil, err
	}
	return nothing, seat.RecordApply(r.Context(), r.caller, event)
}

func (s *server) offerProposal(r *request) (any, error) {
	seat, err := s.seat(r)
	if err != nil {
		return nil, err
	}
	return seat.Offer(r.Context())
}

func (s *server) offerProposals(r *request) (any, error) {
	s.seats.OfferAll(r.Context(), r.caller)
	return nothing, nil
}

var errNoErrand = errors.New("the daemon cannot run an apply for the seat's owner")

// applyErrand runs `usher history apply` as a seat's owner, who alone may open the folder.
func (s *server) applyErrand(ctx context.Context, owner int, seat string, flags ...string) (report protocols.Applied, err error) {
	command, err := errand.Command(ctx, owner, s.about.SharedSocket, append([]string{"history", "apply", seat, "--json"}, flags...)...)
	var stdout, stderr bytes.Buffer
	if err == nil {
		command.Stdout, command.Stderr = &stdout, &stderr
		err = command.Start()
	}
	if err != nil {
		s.log.Warn("start an apply", "seat", seat, "error", err)
		return report, errNoErrand
	}
	if err := command.Wait(); json.Unmarshal(stdout.Bytes(), &report) != nil {
		return report, fmt.Errorf("`usher history apply %s` ended without a report (%w): %.1000s", seat, err, &stderr)
	}
	return report, nil
}

// checkApply finds a proposal's conflicts. Its errors reach an agent, and so tell nothing of the host.
func (s *server) checkApply(ctx context.Context, owner int, seat string) (protocols.Applied, error) {
	report, err := s.applyErrand(ctx, owner, seat, "--check")
	if errors.Is(err, errNoErrand) {
		return report, protocols.Errorf(protocols.Denied, "nobody was asked, as %v; its log says why, and they can run `usher history apply %s`", err, seat)
	}
	if err != nil || report.Error != nil && len(report.Conflicts) == 0 {
		s.log.Warn("check a proposal", "seat", seat, "error", err, "report", report.Error)
		return report, protocols.Errorf(protocols.Denied, "nobody was asked, as the person's folder cannot take an apply; `usher history apply %s --check` tells them why", seat)
	}
	return report, nil
}

// apply carries out an approved proposal: the very one that was shown, whatever the seat has done since.
func (s *server) apply(ctx context.Context, item inbox.Item) protocols.Result {
	if seat, err := s.seats.Get(seats.Caller{UID: item.Owner}, item.Seat); err != nil || seat.Info().ID != item.SeatID {
		return protocols.Result{State: protocols.ResultFailed, Text: "The seat has been removed."}
	}
	shown := item.Details.Apply
	report, err := s.applyErrand(ctx, item.Owner, item.Seat, fmt.Sprint("--at=", shown.Commit), "--hash="+shown.Hash)
	switch {
	case errors.Is(err, errNoErrand):
		return protocols.Result{State: protocols.ResultFailed, Text: fmt.Sprintf("Nothing was changed, as %v; its log says why, and they can run `usher history apply %s`.", err, item.Seat)}
	case err != nil:
		return protocols.Result{State: protocols.ResultUncertain, Text: err.Error()}
	case !report.Applied && report.Error != nil:
		return protocols.Result{State: protocols.ResultFailed, Text: report.Error.Message}
	}
	return protocols.Result{State: protocols.ResultDone, Text: "The folder has the changes."}
}
