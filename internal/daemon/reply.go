package daemon

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"usher/protocols"
)

// statuses has the HTTP status of each code but protocols.Internal.
var statuses = map[protocols.Code]int{
	protocols.BadRequest:        http.StatusBadRequest,
	protocols.Denied:            http.StatusForbidden,
	protocols.NoSeat:            http.StatusNotFound,
	protocols.NotFound:          http.StatusNotFound,
	protocols.Ambiguous:         http.StatusConflict,
	protocols.StaleRef:          http.StatusConflict,
	protocols.Covered:           http.StatusConflict,
	protocols.Disabled:          http.StatusConflict,
	protocols.Interrupted:       http.StatusConflict,
	protocols.Limit:             http.StatusRequestEntityTooLarge,
	protocols.SeatHeld:          http.StatusLocked,
	protocols.LedgerUnavailable: http.StatusServiceUnavailable,
	protocols.Timeout:           http.StatusGatewayTimeout,
}

// answer takes a request through its route, and writes the reply or the failure.
func (s *server) answer(route route, w http.ResponseWriter, raw *http.Request) {
	var reply any
	var failure protocols.Failure
	defer func(start time.Time) { s.observe(route, raw, failure.Error, time.Since(start)) }(time.Now())
	r, err := s.newRequest(route, w, raw)
	if err == nil {
		reply, err = route.handle(s, r)
	}
	if err == nil {
		if reply != nil {
			writeJSON(w, http.StatusOK, reply)
		}
		return
	}
	failure.Error = s.explain(raw.Context(), route.pattern, err)
	if batch, ok := reply.(protocols.ActReply); ok && batch.Text != "" {
		failure.ActReply = &batch
	}
	writeJSON(w, cmp.Or(statuses[failure.Error.Code], http.StatusInternalServerError), failure)
}

// explain gives any error the API's form.
func (s *server) explain(ctx context.Context, route string, err error) *protocols.Error {
	if errors.Is(err, context.Canceled) && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if refusal, ok := errors.AsType[*protocols.Error](err); ok {
		return refusal
	}
	if errors.Is(err, context.Canceled) {
		return &protocols.Error{Code: protocols.Interrupted, Message: "the call was cancelled; keep the connection open, both ways, until the reply comes"}
	}
	s.log.Error("a request failed", "route", route, "error", err)
	return &protocols.Error{Code: protocols.Internal, Message: fmt.Sprintf("%v; `usher doctor` checks this machine", err)}
}

func writeJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it fails only when the caller has gone
}

// nothing is the reply of a route that has nothing to say.
var nothing = struct{}{}

// list makes a nil slice an empty JSON array.
func list[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}
