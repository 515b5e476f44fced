package daemon

import (
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"path"
	"time"

	"usher/internal/metrics"
	"usher/protocols"
)

func (s *server) census() metrics.Census {
	census := s.seats.Census()
	census.Runs, census.LedgerEntries = len(s.runs.all()), s.ledger.Head()
	return census
}

func (s *server) serveMetrics(r *request) (any, error) {
	s.metrics.ServeHTTP(r.w, r.Request)
	return nil, nil
}

// publishMetrics serves them on a TCP address, as Prometheus dials no Unix socket.
func (s *server) publishMetrics(address string) (stop func(), err error) {
	if address == "" {
		return func() {}, nil
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("cannot serve metrics: %w; give metrics in [serve] another address", err)
	}
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", s.metrics)
	web := &http.Server{Handler: mux, MaxHeaderBytes: maxHeaderBytes, ReadTimeout: headerTimeout, WriteTimeout: headerTimeout}
	go func() { _ = web.Serve(listener) }()
	return func() { _ = web.Close() }, nil
}

// observe counts and logs a request that has been answered.
func (s *server) observe(route route, r *http.Request, failure *protocols.Error, took time.Duration) {
	code := "ok"
	if failure != nil {
		code = string(failure.Code)
	}
	switch tool := path.Base(route.pattern); tool {
	case "see", "image", "act", "sh", "ask":
		s.metrics.Call(tool, code, took)
	}
	if s.log.Enabled(r.Context(), slog.LevelDebug) {
		who := slog.Int("uid", peerOf(r.Context()))
		if token := tokenOf(r.Context()); token != nil {
			who = slog.String("token", token.Name)
		}
		s.log.Debug("request", "route", route.pattern, who, "seat", fmt.Sprintf("%.64s", r.PathValue("seat")),
			"run", fmt.Sprintf("%.64s", r.Header.Get(protocols.HeaderRun)), "code", code, "ms", float64(took.Microseconds())/1000)
	}
}
