package daemon

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"usher/internal/inbox"
	"usher/internal/keyring"
	"usher/protocols"
)

// dialer returns the way to the daemon's port.
func (u *tenant) dialer() func(context.Context, string, string) (net.Conn, error) {
	var about protocols.Daemon
	_ = json.Unmarshal([]byte(u.do("GET /v1/status", "")), &about)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(must(os.ReadFile(about.CA)))
	return func(ctx context.Context, _, _ string) (net.Conn, error) {
		return (&tls.Dialer{Config: &tls.Config{RootCAs: roots}}).DialContext(ctx, "tcp", about.Listen)
	}
}

// holder returns the holder of a new token for the seats "mine…", and for those that send makes.
func (u *tenant) holder(name string, rights ...string) *tenant {
	request := must(json.Marshal(protocols.TokenRequest{Name: name, Seats: []string{"mine*", "last*"}, Rights: rights}))
	var token protocols.Token
	_ = json.Unmarshal([]byte(u.do("POST /v1/tokens "+string(request), "")), &token)
	return &tenant{t: u.t, uid: nobody, token: token.Secret, raw: &http.Transport{DialContext: u.dialer()}}
}

func (u *tenant) idOf(line string) (id, hash string) {
	var made struct{ ID, Hash string }
	_ = json.Unmarshal([]byte(u.do(line, "")), &made)
	return made.ID, made.Hash
}

func TestNoRouteShowsOrChangesWhatATokenDoesNotCover(t *testing.T) {
	tenants := startShared(t)
	owner, guest := tenants[0], tenants[1]
	guest.do(fmt.Sprintf(`POST /v1/seats {"name": "mine", "env": {%q: ""}}`, guest.mark), "")
	owner.do(`POST /v1/seats {"name": "kept"}`, "")
	owner.do(fmt.Sprintf(`POST /v1/seats/kept/memory {"texts": [%q]}`, owner.mark), "")
	owner.do("DELETE /v1/seats/kept", "")
	owner.do(fmt.Sprintf(`POST /v1/seats {"name": "mine-purged", "env": {%q: ""}}`, owner.mark), "")
	purged, _ := owner.idOf(fmt.Sprintf(`POST /v1/seats/mine-purged/ask {"for": "help", "text": %q}`, owner.mark))
	owner.do("DELETE /v1/seats/mine-purged?purge=true", "")
	owner.names = append(owner.names, "a", "kept")
	u := owner.holder("all", "drive", "approve", "metrics")
	u.do(`POST /v1/seats {"name": "mine"}`, "")

	// What the token does in its own seats is the owner's to see, and is left out here.
	state := func() string {
		var all []string
		for request, reply := range owner.state() {
			if strings.Contains(request, "/seats/") || strings.Contains(request, "/runs/") || strings.Contains(request, "/wakes") {
				all = append(all, request+reply)
			}
		}
		slices.Sort(all)
		return strings.Join(all, "") + owner.do("GET /v1/seats/kept/memory", "") + owner.do("GET /v1/inbox?all=true&seat="+owner.seat, "")
	}
	entries := func() string { return owner.do("GET /v1/ledger?first=10000&seat="+owner.seat, "") }
	before := state() + entries()
	u.pry(owner)
	for _, r := range routes {
		if r.pattern == "DELETE /v1/seats/{seat}" {
			continue
		}
		for _, run := range []string{"", owner.run} {
			line := spell(r, "mine", owner.run, "")
			_, reply := u.send(line, run)
			u.lacks(line, reply, owner.mark, guest.mark, owner.seat)
		}
	}
	for line, want := range map[string]int{
		`DELETE /v1/seats/kept?purge=true`:                               http.StatusNotFound,
		`POST /v1/seats {"name": "kept"}`:                                http.StatusForbidden,
		`POST /v1/seats/mine/fork {"name": "kept"}`:                      http.StatusForbidden,
		`POST /v1/contract {"name": "kept"}`:                             http.StatusForbidden,
		`POST /v1/runs {"seat": "mine", "resumes": "` + owner.run + `"}`: http.StatusForbidden,
		`POST /v1/seats/mine/work/checks {"run": "` + owner.run + `"}`:   http.StatusForbidden,
		`POST /v1/seats/mine/ask {"id": "` + owner.names[2] + `"}`:       http.StatusNotFound,
		`GET /v1/inbox/` + purged:                                        http.StatusNotFound,
		`GET /v1/events?after=0`:                                         http.StatusOK,
		`GET /v1/ledger?first=10000`:                                     http.StatusOK,
		`GET /v1/inbox?all=true`:                                         http.StatusOK,
	} {
		if status := u.try(owner, line, ""); status != want {
			t.Errorf("%s: got %d, want %d", line, status, want)
		}
	}
	if after := entries(); state()+after != before {
		t.Errorf("the token has changed what it does not cover; the ledger has\n%s", after)
	}
	if own := u.ledger(); !strings.Contains(own, `"actor":"token:all"`) || strings.Contains(own, `"uid:`) {
		t.Errorf("the token's ledger is\n%s", own)
	}
	guest.lacks("the ledger", guest.ledger(), "token:all")
}

func TestEachRouteTakesATokenWithItsRightAndNoOther(t *testing.T) {
	owner := startShared(t)[0]
	owner.do(`POST /v1/seats {"name": "mine"}`, "")
	stranger := &tenant{t: t, raw: &http.Transport{DialContext: owner.dialer()}}
	d := owner.description()
	for name, has := range map[string][]right{"drive": {drive}, "watch": {watch}, "approve": {approve, watch}, "metrics": nil} {
		u := owner.holder(name, name)
		for _, r := range routes {
			may := tokenRoutes[r.pattern] != nil && slices.Contains(has, r.right) || slices.Contains(anyToken, r.pattern) ||
				name == "metrics" && r.pattern == "GET /v1/metrics"
			// The query is refused once the caller is admitted, so that nothing is done.
			status, reply := u.send(spell(r, "mine", "none", "?unknown=1"), "")
			if (status != http.StatusForbidden) != may || !may && !strings.Contains(reply, "token") {
				t.Errorf("a token that may %s gets %d %s from %s", name, status, reply, r.pattern)
			}
			if described := d.operation(r.pattern).TokenRight; may != (described == "any" || described == name || slices.Contains(has, right(described))) {
				t.Errorf("%s is described as needing %q of a token", r.pattern, described)
			}
		}
	}
	if status, reply := owner.holder("person", "approve").send(`POST /v1/seats/mine/fork {"name": "mine2"}`, ""); !strings.Contains(reply, "lacks the right drive") {
		t.Errorf("a token that may make no seat gets %d %s from a fork", status, reply)
	}
	for _, r := range routes {
		if status, reply := stranger.send(spell(r, "mine", "none", ""), ""); status != http.StatusUnauthorized || !strings.Contains(reply, "has no token") {
			t.Errorf("a caller with no token gets %d %s from %s", status, reply, r.pattern)
		}
	}
	for _, p := range probes {
		if reply := stranger.do("GET "+p.path, "") + owner.do("GET "+p.path, ""); reply != "{}\n{}\n" || d.operation("GET "+p.path).Right != "none" {
			t.Errorf("%s gives %s", p.path, reply)
		}
	}
	for pattern := range tokenRoutes {
		if !slices.ContainsFunc(routes, func(r route) bool { return r.pattern == pattern }) {
			t.Errorf("tokenRoutes has %s, which is no route", pattern)
		}
	}
}

func TestARouteThatIsAddedIsClosedToTokens(t *testing.T) {
	s := &server{log: slog.New(slog.DiscardHandler), metrics: idleMetrics()}
	token := &keyring.Token{Name: "all", Seats: []string{"*"}, Rights: []string{"drive", "watch", "approve", "metrics"}}
	response := httptest.NewRecorder()
	s.answer(route{pattern: "GET /v1/new", right: watch}, response,
		httptest.NewRequestWithContext(context.WithValue(t.Context(), tokenKey{}, token), http.MethodGet, "/v1/new", nil))
	if response.Code != http.StatusForbidden || !strings.Contains(response.Body.String(), "no token may use GET /v1/new") {
		t.Errorf("got %d %s", response.Code, response.Body)
	}
}

func TestATokenGetsNothingThatOnlyTheDaemonsUserCouldReach(t *testing.T) {
	owner := startShared(t)[0]
	u := owner.holder("all", "drive", "approve", "metrics")
	u.do(`POST /v1/seats {"name": "mine", "allow": ["example.com", "*"], "mounts": []}`, "")
	owner.do(fmt.Sprintf(`POST /v1/seats {"name": "mine-mounted", "mounts": [%q]}`, t.TempDir()), "")
	// Nothing connects to these addresses: each request is refused before it has an effect.
	private, _ := owner.idOf(`POST /v1/seats/mine/ask {"for": "host", "hosts": ["10.0.0.5"]}`)
	_, privateHash := owner.idOf("GET /v1/inbox/" + private)
	u.do(`PUT /v1/seats/mine/work?copied=true {"folder": "/none", "by": ""}`, "")
	u.do(`POST /v1/seats/mine/sh {"command": "touch new"}`, "")
	proposal, _ := u.idOf(`POST /v1/seats/mine/ask {"for": "apply", "text": "Please"}`)
	_, proposalHash := u.idOf("GET /v1/inbox/" + proposal)

	for _, line := range []string{
		`POST /v1/stop {}`,
		`POST /v1/tokens {"name": "more", "seats": ["*"], "rights": ["drive"]}`,
		`GET /v1/tokens`,
		`DELETE /v1/tokens/all`,
		`POST /v1/seats {"name": "mine2", "mounts": ["/no/such/path"]}`,
		`POST /v1/seats {"name": "mine2", "forward": [3000]}`,
		`POST /v1/seats {"name": "mine2", "allow": ["localhost:3000"]}`,
		`POST /v1/seats {"name": "mine2", "allow": ["10.0.0.5"]}`,
		`POST /v1/contract {"mounts": ["/no/such/path"]}`,
		`POST /v1/seats/mine-mounted/fork {"name": "mine2"}`,
		`POST /v1/seats/mine/ask {"for": "host", "hosts": ["[::ffff:127.0.0.1]"]}`,
		`POST /v1/seats/mine/ask {"for": "candidate", "name": "any"}`,
		`POST /v1/seats/mine/ask {"for": "wake", "when": "in 1h", "text": "later"}`,
		`POST /v1/seats/mine/ask {"for": "help", "when": "decided", "text": "later"}`,
		`POST /v1/seats/mine/see {"what": "service"}`,
		`POST /v1/seats/mine/see {"what": "journal"}`,
		`POST /v1/seats/mine/wakes {"when": "in 100h", "task": "t", "model": "exec:true"}`,
		`POST /v1/watch {}`,
		`POST /v1/seats/mine/watch {}`,
		`GET /v1/seats/mine/rfb?access=password`,
		fmt.Sprintf(`POST /v1/inbox/%s {"status": "approved", "hash": %q}`, private, privateHash),
		fmt.Sprintf(`POST /v1/inbox/%s {"status": "approved", "hash": %q}`, proposal, proposalHash),
	} {
		if status, reply := u.send(line, ""); status != http.StatusForbidden {
			t.Errorf("%s: got %d %s", line, status, reply)
		}
	}
	candidate := inbox.Item{InboxItem: protocols.InboxItem{For: "candidate", Status: protocols.StatusApproved}}
	r := &request{}
	if r.caller.Token = new(keyring.Token); admitApproval(r, candidate) == nil {
		t.Error("a token may approve a candidate")
	}
	u.do(fmt.Sprintf(`POST /v1/inbox/%s {"status": "denied"}`, private), "")
	if seat := owner.do("GET /v1/seats/mine", ""); !strings.Contains(seat, `"by":"token:all"`) || strings.Contains(seat, "10.0.0.5") {
		t.Errorf("the seat is %s", seat)
	}
	u.lacks("its status", u.do("GET /v1/status", ""), os.TempDir(), "127.0.0.1")
}
