package daemon

import (
	"context"
	"io"
	"net/http"

	"usher/protocols"
	"usher/seats"
)

func (s *server) seat(r *request) (*seats.Seat, error) {
	return s.seats.Get(r.caller, r.PathValue("seat"))
}

func (s *server) createSeat(r *request) (any, error) {
	var wanted protocols.SeatRequest
	if err := r.decode(&wanted); err != nil {
		return nil, err
	}
	if err := s.admitMounts(r.caller.UID, wanted.Mounts); err != nil {
		return nil, err
	}
	return s.seats.Create(r.Context(), r.caller, wanted)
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
		seat, err := s.seat(r)
		if err != nil {
			return nil, err
		}
		var args Args
		if err := r.decode(&args); err != nil {
			return nil, err
		}
		return call(seat, r.Context(), r.caller, args)
	}
}

func (s *server) getFiles(r *request) (any, error) {
	seat, err := s.seat(r)
	if err != nil {
		return nil, err
	}
	r.w.Header().Set("Content-Type", "application/x-tar")
	stream := &notedWriter{Writer: r.w}
	err = seat.Export(r.Context(), r.caller, r.query.Get("path"), stream)
	if err != nil && stream.used {
		if r.Context().Err() == nil {
			s.log.Warn("a copy out of a seat broke off", "seat", r.PathValue("seat"), "error", err)
		}
		// The status has gone out. A broken connection keeps a part from passing for the whole.
		panic(http.ErrAbortHandler)
	}
	return nil, err
}

type notedWriter struct {
	io.Writer
	used bool
}

func (w *notedWriter) Write(data []byte) (int, error) {
	w.used = true
	return w.Writer.Write(data)
}

func (s *server) putFiles(r *request) (any, error) {
	seat, err := s.seat(r)
	if err != nil {
		return nil, err
	}
	if err := seat.Import(r.Context(), r.caller, r.query.Get("path"), r.Body); err != nil {
		return nil, err
	}
	// tar pads its stream past the end, and the sender may still be writing that.
	_, _ = io.CopyN(io.Discard, r.Body, protocols.MaxRequest)
	return nothing, nil
}

func (s *server) statFile(r *request) (any, error) {
	seat, err := s.seat(r)
	if err != nil {
		return nil, err
	}
	return protocols.FileInfo{Dir: seat.IsDir(r.query.Get("path"))}, nil
}
