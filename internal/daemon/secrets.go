package daemon

import "usher/protocols"

func (s *server) listSecrets(r *request) (any, error) {
	seat, err := s.seat(r)
	if err != nil {
		return nil, err
	}
	return seat.Secrets()
}

func (s *server) addSecret(r *request) (any, error) {
	var wanted protocols.SecretRequest
	seat, err := s.seatWith(r, &wanted)
	if err != nil {
		return nil, err
	}
	return seat.AddSecret(r.Context(), r.caller, wanted)
}

func (s *server) removeSecret(r *request) (any, error) {
	seat, err := s.seat(r)
	if err != nil {
		return nil, err
	}
	return nothing, seat.RemoveSecret(r.Context(), r.caller, r.PathValue("id"))
}
