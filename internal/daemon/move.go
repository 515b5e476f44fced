package daemon

import (
	"cmp"
	"io"

	"usher/protocols"
)

// Both routes need drive too: one gives a seat's files, and the other makes a seat.

func (s *server) exportSeat(r *request) (any, error) {
	seat, err := s.seat(r)
	if err := cmp.Or(err, s.permit(r, drive)); err != nil {
		return nil, err
	}
	var skipped skips
	archive, err := seat.Archive(r.Context(), r.caller, skipped.add)
	if err != nil {
		return nil, err
	}
	defer func() { _ = archive.Close() }()
	return nil, s.sendFiles(r, "application/gzip", &skipped, func(w io.Writer) error {
		_, err := io.Copy(w, archive)
		return err
	})
}

func (s *server) importSeat(r *request) (any, error) {
	var wanted protocols.SeatRequest
	if err := protocols.Decode([]byte(r.query.Get("settings")), &wanted); err != nil {
		return nil, err
	}
	bare, err := r.flag("bare")
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(s.permit(r, drive), s.admitSeat(r, wanted)); err != nil { // an archive gives no mount and no port
		return nil, err
	}
	return s.seats.Restore(r.Context(), r.caller, wanted, bare, r.Body)
}
