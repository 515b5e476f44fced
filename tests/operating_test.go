package tests_test

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"usher/protocols"
)

func TestADaemonKeepsItsLimitAndTellsPrometheusAndItsLog(t *testing.T) {
	t.Parallel()
	d, address := newDaemon(t), "127.0.0.1:"+unusedPort()
	d.writeConfig("[serve]\nmax_seats = 2\nlog_format = 'json'\nlog_level = 'debug'\nmetrics = '" + address + "'")
	d.usher("stop")
	log := filepath.Join(d.Home, "daemon.log")
	check(t, os.Remove(log))
	d.start()

	s := d.seat("private")
	d.seat("b")
	_, err := d.NewSeat(t.Context(), protocols.SeatRequest{Name: "c"})
	contains(t, hasCode(t, err, protocols.Limit), "limit of 2 seats", "max_seats")
	d.usher("seat", "rm", "b")
	d.seat("c")
	s.sh("true")
	s.refused(protocols.NotFound, click("button:Absent"))
	run := must(d.StartRun(t.Context(), protocols.RunRequest{Seat: "private", Task: "Count"}))
	for _, kind := range []string{"usage", "usage", "end"} {
		check(t, d.RecordRun(t.Context(), run.ID, protocols.RunEvent{Kind: kind, InputTokens: 100, OutputTokens: 7, Cost: new(0.25)}))
	}

	response, err := http.Get("http://" + address + "/metrics")
	check(t, err)
	defer func() { _ = response.Body.Close() }()
	page := string(must(io.ReadAll(response.Body)))
	contains(t, page, `usher_calls_total{code="ok",tool="sh"} 1`, `usher_calls_total{code="not_found",tool="act"} 1`,
		`usher_call_duration_seconds_count{tool="sh"} 1`, `usher_tokens_total{kind="input"} 200`, "usher_cost_dollars_total 0.5\n",
		"usher_seats 2\n", "usher_seats_limit 2\n", "usher_sandboxes 1\n", "usher_runs 0\n", "process_resident_memory_bytes")
	lacks(t, page, "private", run.ID)
	if must(s.Info(t.Context())).Caps.Memory != 0 {
		lacks(t, page, "usher_sandboxes_memory_bytes 0\n")
	}
	for _, problem := range must(promlint.New(strings.NewReader(page)).Lint()) {
		t.Error(problem)
	}

	d.usher("stop")
	var refused int
	for line := range strings.Lines(string(must(os.ReadFile(log)))) {
		var record struct{ Route, Seat, Code string }
		check(t, json.Unmarshal([]byte(line), &record))
		if record.Route == "POST /v1/seats/{seat}/act" && record.Seat == "private" && record.Code == "not_found" {
			refused++
		}
	}
	equal(t, refused, 1)

	d.writeConfig("[serve]\nmetrics = ':9464'")
	_, stderr, _ := d.try("status")
	contains(t, stderr, `such as "127.0.0.1:9464"`)
	d.writeConfig("")
}
