package daemon

import (
	"cmp"

	"usher/protocols"
)

func (s *server) historyStatus(r *request) (any, error) {
	seat, err := s.seat(r)
	if err != nil {
		return nil, err
	}
	return seat.History(r.Context())
}

func (s *server) historyLog(r *request) (any, error) {
	const usual, most = 20, 10_000
	seat, err := s.seat(r)
	if err != nil {
		return nil, err
	}
	last, err := r.number("last")
	if err != nil {
		return nil, err
	}
	return seat.Commits(r.Context(), int(min(cmp.Or(last, usual), most)))
}

func (s *server) historyDiff(r *request) (any, error) {
	seat, err := s.seat(r)
	if err != nil {
		return nil, err
	}
	names, err := r.flag("names")
	if err != nil {
		return nil, err
	}
	return seat.Diff(r.Context(), r.query.Get("from"), r.query.Get("to"), !names)
}

// checkout makes the route of one way to change a workspace through its history.
func checkout(verb string) func(*server, *request) (any, error) {
	return func(s *server, r *request) (any, error) {
		var wanted protocols.CheckoutRequest
		seat, err := s.seatWith(r, &wanted)
		if err != nil {
			return nil, err
		}
		return seat.Checkout(r.Context(), r.caller, verb, wanted)
	}
}

func (s *server) forkSeat(r *request) (any, error) {
	var wanted protocols.ForkRequest
	seat, err := s.seatWith(r, &wanted)
	if err := cmp.Or(err, s.permit(r, drive)); err != nil { // as it makes a seat
		return nil, err
	}
	return seat.Fork(r.Context(), r.caller, wanted)
}
