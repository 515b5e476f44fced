package daemon

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path"
	"slices"
	"strings"
	"testing"

	"usher/client"
	"usher/internal/home"
	"usher/internal/metrics"
	"usher/protocols"
)

// fixture is a daemon with a seat named a.
type fixture struct {
	*client.Client
	raw *http.Transport
}

func start(t *testing.T) fixture {
	t.Helper()
	return startUntil(t.Context(), t)
}

func startUntil(ctx context.Context, t *testing.T) fixture {
	t.Helper()
	t.Parallel()
	folder, err := home.Folder(t.TempDir()).Make()
	if err != nil {
		t.Fatal(err)
	}
	ready, done := make(chan string, 1), make(chan error, 1)
	go func() {
		done <- Serve(ctx, Options{Folder: folder, Ready: func(socket string) { ready <- socket }})
	}()
	var socket string
	select {
	case socket = <-ready:
	case err := <-done:
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
	f := fixture{client.New(client.Options{Socket: socket}), &http.Transport{
		DialContext: func(context.Context, string, string) (net.Conn, error) { return net.Dial("unix", socket) },
	}}
	if _, err := f.NewSeat(t.Context(), protocols.SeatRequest{Name: "a"}); err != nil {
		t.Fatal(err)
	}
	return f
}

// refusal sends "METHOD PATH BODY" and returns the status and the error of the answer.
func (f fixture) refusal(t *testing.T, line string, header http.Header) (int, string) {
	t.Helper()
	method, rest, _ := strings.Cut(line, " ")
	path, body, _ := strings.Cut(rest, " ")
	request, err := http.NewRequest(method, "http://usher"+path, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	if header != nil {
		request.Header = header
	}
	response, err := f.raw.RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	var failure protocols.Failure
	err = json.NewDecoder(response.Body).Decode(&failure)
	if err != nil || failure.Error == nil || response.Header.Get("Content-Type") != "application/json" {
		t.Fatalf("%.80s: %s with no failure in JSON (%v)", line, response.Status, err)
	}
	return response.StatusCode, failure.Error.Error()
}

func TestEveryBadRequestGetsAFailureThatNamesItsCure(t *testing.T) {
	f := start(t)
	for _, test := range []struct {
		request string
		status  int
		want    string
	}{
		{"GET /", 404, "not_found: unknown route"},
		{"POST /v1/seats/a/akt", 404, `did you mean "POST /v1/seats/a/act"`},
		{"GET /v1/seats/", 404, `did you mean "GET /v1/seats"`},
		{"GET /v1/x/../seats", 404, "unknown route"},
		{"GET /v1/seats/a/see", 405, "use POST"},
		{"POST /v1/seats {", 400, "bad_request: the request is not valid JSON"},
		{`POST /v1/seats {"names": "b"}`, 400, `did you mean "name"`},
		{`POST /v1/seats {"name": "a"}`, 400, "bad_request"},
		{"POST /v1/seats/b/see", 404, "no_seat"},
		{`POST /v1/seats/a/act {"steps": [{"do": "clik"}]}`, 400, `"click"`},
		{"POST /v1/seats/a/sh " + strings.Repeat(" ", protocols.MaxRequest+1), 413, "limit"},
		{"DELETE /v1/seats/a?prune=true", 400, `did you mean "purge"`},
		{"DELETE /v1/seats/a?purge=maybe", 400, "true or false"},
		{"DELETE /v1/seats/a?purge=false&purge=true", 400, "once"},
		{"GET /v1/seats/a/files?path=missing", 404, "not_found"},
		{"GET /v1/seats/a/files?path=%zz", 400, "percent-encode"},
		{"PUT /v1/seats/a/files not a tar stream", 400, "bad_request"},
		{"POST /v1/runs {}", 400, `needs "seat"`},
		{`POST /v1/runs/r/events {"kind": "end"}`, 404, "there is no run"},
		{`POST /v1/runs/r/events {"kind": "result"}`, 400, "unknown kind"},
		{`POST /v1/runs/r/events {"kind": "usage", "turns": -1}`, 400, "0 or more"},
		{"GET /v1/runs/r", 404, "there is no run"},
		{"GET /v1/runs/r/frames", 404, "there is no run"},
		{"POST /v1/runs/r/stop", 404, "there is no run"},
		{"GET /v1/runs?seat=b", 404, "no_seat"},
		{"GET /v1/events?after=x", 400, "whole number"},
		{`POST /v1/watch {"vnc": "unix"}`, 400, "VNC serves one seat"},
		{`POST /v1/watch {"console_port": -1}`, 400, "1 to 65535"},
		{"GET /v1/seats/a/rfb", 400, "Upgrade: rfb"},
		{"GET /v1/seats/a/rfb?access=contrl", 400, `did you mean "control"`},
		{`POST /v1/seats/a/take {"via": "vnc"}`, 400, `"cli" or "console"`},
		{"POST /v1/seats/a/release", 400, "nobody holds"},
		{"POST /v1/seats/a/say", 400, "nothing to say"},
		{"GET /v1/inbox/q1", 404, "not_found"},
		{"GET /v1/ledger?last=-1", 400, "0 or more"},
		{"GET /v1/ledger?last=10001", 413, "at most 10000"},
		{"GET /v1/ledger?seat=b", 404, "no_seat"},
	} {
		if status, got := f.refusal(t, test.request, nil); status != test.status || !strings.Contains(got, test.want) {
			t.Errorf("%.80s: %d %s; want %d %s", test.request, status, got, test.status, test.want)
		}
	}
	for _, header := range []http.Header{
		{protocols.HeaderRun: {strings.Repeat("r", 257)}},
		{protocols.HeaderCall: {"two words"}},
		{protocols.HeaderCall: {"one", "two"}},
	} {
		if status, got := f.refusal(t, "POST /v1/seats/a/see", header); status != 400 || !strings.Contains(got, "Usher-") {
			t.Errorf("%v: %d %s", header, status, got)
		}
	}
}

func idleMetrics() *metrics.Metrics {
	return metrics.New(func() metrics.Census { return metrics.Census{} })
}

func TestEveryRouteIsDeniedToEveryUserButTheDaemons(t *testing.T) {
	s := &server{uid: 1000, log: slog.New(slog.DiscardHandler), metrics: idleMetrics()} // with no seats, ledger or inbox for a route to touch
	for _, route := range routes {
		for _, uid := range []int{0, 1001, nobody} {
			method, path, _ := strings.Cut(route.pattern, " ")
			ctx := context.WithValue(t.Context(), peerKey{}, uid)
			response := httptest.NewRecorder()
			s.handler().ServeHTTP(response, httptest.NewRequestWithContext(ctx, method, strings.NewReplacer("{", "", "}", "").Replace(path), nil))
			if response.Code != http.StatusForbidden || !strings.Contains(response.Body.String(), `"denied"`) {
				t.Errorf("user %d gets %d %s from %s", uid, response.Code, response.Body, route.pattern)
			}
		}
	}
	if s.admitMounts(1001, []string{"/srv"}) == nil || s.admitMounts(1000, []string{"/srv"}) != nil {
		t.Error("mounts are not the daemon's own user's alone")
	}
}

func TestWhatOnlyAPersonMayDoNeedsTheRightToApprove(t *testing.T) {
	for _, route := range routes {
		if slices.Contains([]string{"watch", "take", "release", "say", "stop"}, path.Base(route.pattern)) && route.right != approve && route.right != administer {
			t.Errorf("%s needs only %s", route.pattern, route.right)
		}
	}
	if _, needed, _ := accessOf("control"); needed != approve {
		t.Errorf("a viewer with control needs only %s", needed)
	}
}

func TestARunTiesItsCallsTogetherAndARepeatedCallDoesNothing(t *testing.T) {
	f := start(t)
	run, err := f.StartRun(t.Context(), protocols.RunRequest{Seat: "a", Task: "count"})
	if err != nil {
		t.Fatal(err)
	}
	for range 2 {
		call := client.Call{Tool: "sh", Args: []byte(`{"command": "echo >> n; wc -l < n"}`), Run: run.ID, ID: "call-1"}
		if result, err := f.Seat("a").Call(t.Context(), call); err != nil || !bytes.Contains(result.JSON, []byte(`"stdout":"1\n"`)) {
			t.Fatalf("got %s, %v", result.JSON, err)
		}
	}
	seat, infoErr := f.Seat("a").Info(t.Context())
	if err := errors.Join(infoErr,
		f.RecordRun(t.Context(), run.ID, protocols.RunEvent{Kind: "usage", InputTokens: 5}),
		f.RemoveSeat(t.Context(), "a", true),
		f.RecordRun(t.Context(), run.ID, protocols.RunEvent{Kind: "end", Reason: "done"}),
	); err != nil {
		t.Fatal(err)
	}
	entries, err := f.Ledger(t.Context(), client.LedgerFilter{Seat: seat.ID, Run: run.ID})
	var kinds []string
	for _, entry := range entries {
		kinds = append(kinds, entry.Kind)
	}
	if want := []string{"run", "intent", "result", "usage", "end"}; !slices.Equal(kinds, want) {
		t.Errorf("the ledger has %v, %v", kinds, err)
	}
}

func TestAnUploadThatIsRefusedAtOnceStillGetsItsReason(t *testing.T) {
	f := start(t)
	err := f.Seat("b").Upload(t.Context(), "", io.LimitReader(zeros{}, 1<<30))
	if refusal, ok := errors.AsType[*protocols.Error](err); !ok || refusal.Code != protocols.NoSeat {
		t.Errorf("got %v", err)
	}
}

type zeros struct{}

func (zeros) Read(data []byte) (int, error) {
	clear(data)
	return len(data), nil
}

func FuzzAQueryThatIsAcceptedHasOnlyKnownParametersOnce(f *testing.F) {
	f.Add("path=a%20b&path=c")
	f.Add("path=a")
	f.Fuzz(func(t *testing.T, text string) {
		query, err := parseQuery(text, []string{"path"})
		if want := (url.Values{"path": {query.Get("path")}}); err == nil && len(query) > 0 && query.Encode() != want.Encode() {
			t.Errorf("%q gives %v", text, query)
		}
	})
}
