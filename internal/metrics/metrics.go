// Package metrics counts what a daemon does, for Prometheus.
//
// No label holds a name or any other word of a caller's, so the series are few
// however many seats come and go, and tell nothing of a user.
package metrics

import (
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"usher/protocols"
)

// Census is how a daemon stands at one moment.
type Census struct {
	Seats, MaxSeats, Sandboxes, Runs int
	// SeatMemory is what the cgroups of all sandboxes hold, in bytes.
	SeatMemory    int64
	LedgerEntries int64
}

// Metrics serves the figures over HTTP. It is safe for concurrent use.
type Metrics struct {
	http.Handler
	calls, tokens *prometheus.CounterVec
	seconds       *prometheus.HistogramVec
	cost          prometheus.Counter
}

// New returns metrics that take a census at each scrape.
func New(census func() Census) *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), gauges(census))
	add := promauto.With(registry)
	return &Metrics{
		Handler: promhttp.HandlerFor(registry, promhttp.HandlerOpts{}),
		calls: add.NewCounterVec(prometheus.CounterOpts{
			Name: "usher_calls_total", Help: "Tool calls, by the code of their failure or ok.",
		}, []string{"tool", "code"}),
		seconds: add.NewHistogramVec(prometheus.HistogramOpts{
			Name: "usher_call_duration_seconds", Help: "The time from a tool call's arrival to its reply.",
			Buckets: prometheus.ExponentialBuckets(0.001, 2, 17),
		}, []string{"tool"}),
		tokens: add.NewCounterVec(prometheus.CounterOpts{
			Name: "usher_tokens_total", Help: "Tokens that runs have reported. Those of the cache are a part of the input.",
		}, []string{"kind"}),
		cost: add.NewCounter(prometheus.CounterOpts{Name: "usher_cost_dollars_total", Help: "What runs have reported as their cost."}),
	}
}

// Call counts a tool call.
func (m *Metrics) Call(tool, code string, took time.Duration) {
	m.calls.WithLabelValues(tool, code).Inc()
	m.seconds.WithLabelValues(tool).Observe(took.Seconds())
}

// Usage counts a model's turn. Nothing in it may be negative.
func (m *Metrics) Usage(turn protocols.RunEvent) {
	for kind, n := range map[string]int{
		"input": turn.InputTokens, "output": turn.OutputTokens, "cache_read": turn.CacheReadTokens, "cache_write": turn.CacheWriteTokens,
	} {
		m.tokens.WithLabelValues(kind).Add(float64(n))
	}
	if turn.Cost != nil {
		m.cost.Add(*turn.Cost)
	}
}

// gauges is the collector of a census.
type gauges func() Census

func (g gauges) Describe(to chan<- *prometheus.Desc) { prometheus.DescribeByCollect(g, to) }

func (g gauges) Collect(to chan<- prometheus.Metric) {
	gauge := func(name, help string, value int64) {
		to <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, nil), prometheus.GaugeValue, float64(value))
	}
	c := g()
	gauge("usher_seats", "Seats.", int64(c.Seats))
	gauge("usher_seats_limit", "The most seats that there may be.", int64(c.MaxSeats))
	gauge("usher_sandboxes", "Seats whose sandbox is running.", int64(c.Sandboxes))
	gauge("usher_sandboxes_memory_bytes", "The memory of all sandboxes that have a cgroup, with their page cache.", c.SeatMemory)
	gauge("usher_runs", "Runs that are at work.", int64(c.Runs))
	gauge("usher_ledger_entries", "Entries in the ledger.", c.LedgerEntries)
}
