package daemon

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"usher/internal/archive"
	"usher/protocols"
)

func (s *server) getFiles(r *request) (any, error) {
	seat, err := s.seat(r)
	if err != nil {
		return nil, err
	}
	var skipped skips
	return nil, s.sendFiles(r, "application/x-tar", &skipped, func(w io.Writer) error {
		return seat.Export(r.Context(), r.caller, r.query.Get("path"), w, skipped.add)
	})
}

// sendFiles answers with what write writes, and then with what that has skipped.
func (s *server) sendFiles(r *request, contentType string, skipped *skips, write func(io.Writer) error) error {
	r.w.Header().Set("Content-Type", contentType)
	r.w.Header().Set("Trailer", protocols.TrailerSkipped)
	stream := &notedWriter{Writer: r.w}
	err := write(stream)
	if err != nil && stream.used {
		if r.Context().Err() == nil {
			s.log.Warn("a copy out of a seat broke off", "seat", r.PathValue("seat"), "error", err)
		}
		// The status has gone out. A broken connection keeps a part from passing for the whole.
		panic(http.ErrAbortHandler)
	}
	if err == nil && skipped.Lost+skipped.Special > 0 {
		r.w.Header().Set(protocols.TrailerSkipped, skipped.trailer())
	}
	return err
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

// What HTTP clients take of a trailer is about 4 kB, and no more names than this fit.
const maxTrailer, maxNamed = 3000, 100

// skips gathers what a tar stream lacks.
type skips struct {
	protocols.Skipped
	special []protocols.SkippedFile
}

func (s *skips) add(path, why string) {
	count, named := &s.Lost, &s.Named
	if why == archive.WhySpecial {
		count, named = &s.Special, &s.special
	}
	if *count++; len(*named) < maxNamed {
		*named = append(*named, protocols.SkippedFile{Path: fmt.Sprintf("%.400s", cmp.Or(path, ".")), Why: why})
	}
}

func (s *skips) trailer() string {
	all := s.Skipped
	for all.Named = append(all.Named, s.special...); ; all.Named = all.Named[:len(all.Named)-1] {
		data, _ := json.Marshal(all) // all of it is plain data
		// JSON lets DEL through, and HTTP does not.
		if text := strings.ReplaceAll(string(data), "\x7f", `\u007f`); len(text) <= maxTrailer {
			return text
		}
	}
}
