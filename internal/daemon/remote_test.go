package daemon

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// begin sends the start of a request on a connection of its own.
func (u *tenant) begin(line, headers, body string) *bufio.Reader {
	conn := must(u.raw.DialContext(u.t.Context(), "", ""))
	u.t.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	if headers == "" {
		headers = fmt.Sprintf("Content-Length: %d\r\nConnection: close\r\n", len(body))
	}
	must(fmt.Fprintf(conn, "%s HTTP/1.1\r\nHost: usher\r\nAuthorization: Bearer %s\r\n%s\r\n%s", line, u.token, headers, body))
	return bufio.NewReader(conn)
}

func TestARevocationEndsEveryKindOfOpenRequest(t *testing.T) {
	owner := startShared(t)[0]
	u, other := owner.holder("going", "drive", "approve"), owner.holder("staying", "drive", "watch")
	for _, seat := range []string{"mine", "mine2"} {
		u.do(fmt.Sprintf(`POST /v1/seats {"name": %q}`, seat), "")
	}
	events, spared := u.begin("GET /v1/events", "", ""), other.begin("GET /v1/events", "", "")
	until := func(r *bufio.Reader, word string) {
		for !strings.Contains(must(r.ReadString('\n')), word) {
			continue
		}
	}
	until(events, `"inbox"`)
	until(spared, `"inbox"`)
	run := u.begin("POST /v1/runs?lead=true", "", `{"seat": "mine"}`)
	until(run, `"running":true`)
	viewer := u.begin("GET /v1/seats/mine/rfb?access=control", "Connection: Upgrade\r\nUpgrade: rfb\r\n", "")
	until(viewer, "RFB 003.008")
	upload := u.begin("PUT /v1/seats/mine2/files", "Content-Length: 4096\r\nExpect: 100-continue\r\n", "")
	until(upload, "100 Continue")
	call := u.begin("POST /v1/seats/mine/sh", "", `{"command": "sleep 1000", "timeout_s": 1000}`)
	until(events, "sleep 1000")

	owner.do("DELETE /v1/tokens/going", "")
	for name, open := range map[string]struct {
		*bufio.Reader
		last string
	}{"events": {events, "going was revoked"}, "run": {run, "going was revoked"}, "call": {call, "going was revoked"}, "viewer": {viewer, ""}, "upload": {upload, ""}} {
		start := time.Now()
		if rest, err := io.ReadAll(open); errors.Is(err, os.ErrDeadlineExceeded) || !strings.Contains(string(rest), open.last) {
			t.Errorf("the %s ends after %v with %v and\n%s", name, time.Since(start), err, rest)
		}
	}
	other.do(`POST /v1/seats {"name": "mine-later"}`, "")
	until(spared, "mine-later")
}

func TestABodyMayTakeLongButNotStall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, far := net.Pipe()
		go func() {
			for range 3 {
				time.Sleep(stallTimeout - time.Second) // on the test's own clock
				must(io.WriteString(far, "a"))
			}
		}()
		if data, err := io.ReadAll(pacedBody{near, near}); string(data) != "aaa" || !strings.HasPrefix(err.Error(), "timeout: ") {
			t.Errorf("got %q, %v", data, err)
		}
	})
}

// arrivals is a listener that always has another connection.
type arrivals struct {
	net.Listener
}

func (arrivals) Accept() (near net.Conn, _ error) {
	near, _ = net.Pipe()
	return near, nil
}

func TestConnectionsWithoutATokenKeepNobodyOutAndATokenHasItsShare(t *testing.T) {

	p := &porch{Listener: arrivals{}, known: map[string]int{}}
	accept := func() *visitor { return must(p.Accept()).(*visitor) }
	isOpen := func(v *visitor) bool { return v.SetDeadline(time.Time{}) == nil }

	known, oldest, next := accept(), accept(), accept()
	if err := known.show("a"); err != nil {
		t.Fatal(err)
	}
	for range maxUnknown - 1 {
		accept()
	}
	if !isOpen(known) || isOpen(oldest) || !isOpen(next) {
		t.Errorf("open are: the known one %v, the oldest %v, the next %v", isOpen(known), isOpen(oldest), isOpen(next))
	}
	for range maxVisitsOfToken - 1 {
		if err := accept().show("a"); err != nil {
			t.Fatal(err)
		}
	}
	if accept().show("a") == nil || accept().show("b") != nil || known.show("a") != nil {
		t.Error("a token's limit is not its own, or counts a connection twice")
	}
	if _ = known.Close(); accept().show("a") != nil {
		t.Error("a closed connection still counts")
	}
}
