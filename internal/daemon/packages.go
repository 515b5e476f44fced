package daemon

import (
	"context"
	"errors"
	"strings"

	"usher/internal/inbox"
	"usher/protocols"
	"usher/seats"
)

// installPackages gives the asking seat the packages that were shown.
func (s *server) installPackages(ctx context.Context, item inbox.Item) protocols.Result {
	seat, err := s.seats.Get(seats.Caller{UID: item.Owner}, item.Seat)
	if err != nil || seat.Info().ID != item.SeatID {
		return protocols.Result{State: protocols.ResultFailed, Text: "The seat has been removed."}
	}
	names := item.Details.Packages.Names
	switch err = seat.Install(ctx, strings.Fields(names)); {
	case err == nil:
		return protocols.Result{State: protocols.ResultDone, Text: "The seat now has " + names + "."}
	case ctx.Err() != nil:
		return protocols.Result{State: protocols.ResultUncertain, Text: "The daemon stopped meanwhile. The next one takes it up again."}
	}
	why := err.Error()
	if refusal, ok := errors.AsType[*protocols.Error](err); ok {
		why = refusal.Message
	}
	return protocols.Result{State: protocols.ResultFailed, Text: "The seat is as it was: " + why}
}

// resumeInstalls takes up those that the last daemon did not finish. Doing one twice does no harm.
func (s *server) resumeInstalls() {
	items, err := s.inbox.Reopen("package")
	if err != nil {
		s.log.Error("cannot take up unfinished installations", "error", err)
	}
	for _, item := range items {
		s.carryOut(item)
	}
}
