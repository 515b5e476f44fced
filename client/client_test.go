package client

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"usher/protocols"
)

// clientOf returns a client of a server that answers as handle does. The tests
// of internal/daemon use the client against the real one.
func clientOf(t *testing.T, handle http.HandlerFunc) *Client {
	t.Helper()
	dir, err := os.MkdirTemp("/tmp", "usher-test-") // t.TempDir may be too long for a socket
	if err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("unix", filepath.Join(dir, "s"))
	if err != nil {
		t.Fatal(err)
	}
	server := &http.Server{Handler: handle}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _, _ = server.Close(), os.RemoveAll(dir) })
	return New(Options{Socket: listener.Addr().String()})
}

func TestOnlyOurOwnUserAndRootAreTrustedToListen(t *testing.T) {
	if !trusted(1000, 1000) || !trusted(0, 1000) || trusted(1001, 1000) || trusted(1000, 0) {
		t.Error("the wrong users are trusted")
	}
}

func TestAFailedBatchGivesItsErrorAndHowFarItCame(t *testing.T) {
	seat := clientOf(t, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusConflict)
		_, _ = io.WriteString(w, `{"error": {"code": "covered", "message": "close e2"}, "done": 2, "text": "- dialog"}`)
	}).Seat("a")
	reply, err := seat.Act(t.Context(), protocols.ActRequest{})
	if refusal, ok := errors.AsType[*protocols.Error](err); !ok || refusal.Code != protocols.Covered || reply.Done != 2 {
		t.Errorf("Act gives %+v, %v", reply, err)
	}
	result, err := seat.Call(t.Context(), Call{Tool: "act"})
	if err != nil || result.Error == nil || result.Text != "error covered: close e2\n- dialog" {
		t.Errorf("Call gives %+v, %v", result, err)
	}
}

func TestANameCannotLeadToAnotherRoute(t *testing.T) {
	c := clientOf(t, func(w http.ResponseWriter, r *http.Request) { _, _ = fmt.Fprintf(w, `{"text": %q}`, r.RequestURI) })
	result, err := c.Seat("../stop?").Call(t.Context(), Call{Tool: "see"})
	if result.Text != "/v1/seats/..%2Fstop%3F/see" {
		t.Errorf("got %+v, %v", result, err)
	}
	result, err = c.Seat("a").Call(t.Context(), Call{Tool: "files"})
	if err != nil || !strings.HasPrefix(result.Text, `error bad_request: unknown tool "files"`) {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestNoAnswerIsNeverTakenForARefusal(t *testing.T) {
	for want, handle := range map[string]http.HandlerFunc{
		"not Usher's daemon": http.NotFound,
		"no answer":          func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"malformed":          func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>") },
	} {
		_, err := clientOf(t, handle).Seats(t.Context())
		if _, refused := errors.AsType[*protocols.Error](err); err == nil || refused || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
