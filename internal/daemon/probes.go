package daemon

import (
	"context"
	"net/http"

	"usher/internal/daemon/openapi"
	"usher/protocols"
)

// probe is a route that anybody may use. It tells no more than its status does.
type probe struct {
	path, name string
	failure    func(*server, context.Context) *protocols.Error
}

var probes = []probe{
	{"/healthz", "check health", func(*server, context.Context) *protocols.Error { return nil }},
	{"/readyz", "check readiness", (*server).unready},
}

func (s *server) unready(ctx context.Context) *protocols.Error {
	if s.ledger.Flush(ctx) != nil {
		return &protocols.Error{Code: protocols.LedgerUnavailable, Message: "the ledger cannot be written; `usher doctor` on the daemon's machine says how to mend it"}
	}
	return nil
}

func probeOf(r *http.Request) *probe {
	for i, p := range probes {
		if r.URL.Path == p.path && (r.Method == http.MethodGet || r.Method == http.MethodHead) {
			return &probes[i]
		}
	}
	return nil
}

func (p *probe) answer(ctx context.Context, s *server, w http.ResponseWriter) {
	if err := p.failure(s, ctx); err != nil {
		writeJSON(w, statuses[err.Code], protocols.Failure{Error: err})
	} else {
		writeJSON(w, http.StatusOK, nothing)
	}
}

func (p *probe) described() openapi.Route {
	return openapi.Route{Shape: openapi.Of[none, none](p.name), Pattern: "GET " + p.path, Right: openapi.NoRight}
}
