package console

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"

	"usher/client"
	"usher/protocols"
)

const (
	maxBody = 256 << 10
	// recentEntries is how far back in the ledger the stream of calls starts.
	recentEntries = 200
)

// routes is the page's API. It is no promise to anybody else.
func (s *server) routes() map[string]http.HandlerFunc {
	return map[string]http.HandlerFunc{
		"GET /api/events":           s.serveEvents,
		"GET /api/runs/{id}/export": s.serveExport,
		"GET /api/steps":            asJSON(s.recentSteps),
		"GET /api/runs": asJSON(func(r *http.Request) (any, error) {
			return s.daemon.Runs(r.Context(), r.URL.Query().Get("seat"))
		}),
		"GET /api/runs/{id}": asJSON(func(r *http.Request) (any, error) {
			return replayOf(r.Context(), s.daemon, r.PathValue("id"))
		}),
		"POST /api/runs/{id}/stop": command(func(r *http.Request, _ struct{}) error {
			return s.daemon.StopRun(r.Context(), r.PathValue("id"))
		}),
		"POST /api/seats/{seat}/take": command(func(r *http.Request, _ struct{}) error {
			return s.seat(r).Take(r.Context(), protocols.TakeRequest{Via: "console"})
		}),
		"POST /api/seats/{seat}/release": command(func(r *http.Request, note protocols.Message) error {
			return s.seat(r).Release(r.Context(), note.Text)
		}),
		"POST /api/seats/{seat}/say": command(func(r *http.Request, words protocols.Message) error {
			return s.seat(r).Say(r.Context(), words.Text)
		}),
		"GET /api/inbox/{id}/proposal": asJSON(s.proposalOf),
		"GET /api/inbox/{id}/result":   asJSON(s.resultOf),
		"POST /api/inbox/{id}": command(func(r *http.Request, decision protocols.Decision) error {
			_, err := s.daemon.Decide(r.Context(), r.PathValue("id"), decision)
			return err
		}),
		"POST /api/inbox/{id}/resend": command(func(r *http.Request, word protocols.Redelivery) error {
			_, err := s.daemon.Resend(r.Context(), r.PathValue("id"), word)
			return err
		}),
		"POST /api/inbox/{id}/drop": command(func(r *http.Request, word protocols.Redelivery) error {
			_, err := s.daemon.Drop(r.Context(), r.PathValue("id"), word)
			return err
		}),
	}
}

func (s *server) seat(r *http.Request) *client.Seat { return s.daemon.Seat(r.PathValue("seat")) }

func (s *server) recentSteps(r *http.Request) (any, error) {
	entries, err := s.daemon.Ledger(r.Context(), client.LedgerFilter{Seat: r.URL.Query().Get("seat"), Without: "net", Last: recentEntries})
	return stepsOf(entries), err
}

func (s *server) serveExport(w http.ResponseWriter, r *http.Request) {
	var file bytes.Buffer
	if err := Export(r.Context(), s.daemon, r.PathValue("id"), &file); err != nil {
		fail(w, err)
		return
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	_, _ = file.WriteTo(w) // it fails only if the page has gone
}

// command is a route that takes a Request, and whose reply says nothing.
func command[Request any](do func(*http.Request, Request) error) http.HandlerFunc {
	return asJSON(func(r *http.Request) (any, error) {
		data, err := io.ReadAll(io.LimitReader(r.Body, maxBody+1))
		if err != nil {
			return nil, err
		}
		if len(data) > maxBody {
			return nil, protocols.Errorf(protocols.Limit, "that is over %d KiB; say it in fewer words", maxBody>>10)
		}
		var request Request
		if err := protocols.Decode(data, &request); err != nil {
			return nil, err
		}
		return struct{}{}, do(r, request)
	})
}

func asJSON(handle func(*http.Request) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if reply, err := handle(r); err != nil {
			fail(w, err)
		} else {
			writeJSON(w, http.StatusOK, reply)
		}
	}
}

// fail passes on the daemon's refusal, or says that it did not answer.
func fail(w http.ResponseWriter, err error) {
	if refusal, ok := errors.AsType[*protocols.Error](err); ok {
		writeJSON(w, http.StatusBadRequest, protocols.Failure{Error: refusal})
		return
	}
	writeJSON(w, http.StatusBadGateway, protocols.Failure{Error: &protocols.Error{Code: protocols.Internal, Message: err.Error()}})
}

func refuse(w http.ResponseWriter, status int, message string) {
	writeJSON(w, status, protocols.Failure{Error: &protocols.Error{Code: protocols.Denied, Message: message}})
}

func writeJSON(w http.ResponseWriter, status int, reply any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(reply) // it fails only if the page has gone
}
