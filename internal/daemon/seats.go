package daemon

import (
	"cmp"
	"context"

	"usher/protocols"
	"usher/seats"
)

func (s *server) seat(r *request) (*seats.Seat, error) {
	return s.seats.Get(r.caller, r.PathValue("seat"))
}

// seatWith returns a request's seat, and decodes its body.
func (s *server) seatWith(r *request, body any) (*seats.Seat, error) {
	seat, err := s.seat(r)
	if err != nil {
		return nil, err
	}
	return seat, r.decode(body)
}

func (s *server) createSeat(r *request) (any, error) {
	wanted, err := s.wantedSeat(r)
	if err != nil {
		return nil, err
	}
	return s.seats.Create(r.Context(), r.caller, wanted)
}

// wantedSeat reads a request for a seat, if its caller may ask for all that is in it.
func (s *server) wantedSeat(r *request) (wanted protocols.SeatRequest, err error) {
	if err := r.decode(&wanted); err != nil {
		return wanted, err
	}
	return wanted, s.admitSeat(r, wanted)
}

func (s *server) admitSeat(r *request, wanted protocols.SeatRequest) error {
	return cmp.Or(s.admitMounts(r.caller.UID, wanted.Mounts), s.admitNetwork(r.caller.UID, wanted))
}

func (s *server) listSeats(r *request) (any, error) {
	return list(s.seats.List(r.caller)), nil
}

func (s *server) showSeat(r *request) (any, error) {
	seat, err := s.seat(r)
	if err != nil {
		return nil, err
	}
	return seat.Info(), nil
}

func (s *server) removeSeat(r *request) (any, error) {
	purge, err := r.flag("purge")
	if err != nil {
		return nil, err
	}
	return nothing, s.seats.Remove(r.Context(), r.caller, r.PathValue("seat"), purge)
}

// tool makes the route of one of a seat's four tools.
func tool[Args, Reply any](call func(*seats.Seat, context.Context, seats.Caller, Args) (Reply, error)) func(*server, *request) (any, error) {
	return func(s *server, r *request) (any, error) {
		var args Args
		seat, err := s.seatWith(r, &args)
		if err != nil {
			return nil, err
		}
		ctx, done, err := s.beginCall(r)
		if err != nil {
			return nil, err
		}
		defer done()
		return call(seat, ctx, r.caller, args)
	}
}
