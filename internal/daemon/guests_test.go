package daemon

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"usher/protocols"
)

var placeholder = regexp.MustCompile(`\{\w+\}`)

// bodies has one for each route that would refuse {} before it looks whose thing is named.
var bodies = map[string]string{
	"POST /v1/runs/{id}/events":           `{"kind": "end", "reason": "done"}`,
	"POST /v1/inbox/{id}":                 `{"status": "denied"}`,
	"POST /v1/seats/{seat}/sh":            `{"command": "ls; rm -f mark*"}`,
	"POST /v1/seats/{seat}/memory":        `{"texts": ["planted"]}`,
	"POST /v1/seats/{seat}/memory/remove": `{"ids": ["n1"]}`,
	"POST /v1/inbox/{id}/resend":          `{"hash": "any"}`,
	"POST /v1/inbox/{id}/drop":            `{"hash": "any"}`,
	"POST /v1/seats/{seat}/wakes":         `{"when": "decided {id}", "task": "wait", "model": "openai:none"}`,
	"POST /v1/runs":                       `{"seat": "{seat}"}`,
}

// spell returns a request to a route, with that seat and every other placeholder as id.
func spell(r route, seat, id, query string) string {
	line := r.pattern + query + " " + cmp.Or(bodies[r.pattern], "{}")
	return placeholder.ReplaceAllString(strings.ReplaceAll(line, "{seat}", seat), id)
}

// state is what a user reads of their own things, by request.
func (u *tenant) state() map[string]string {
	state := map[string]string{}
	for _, r := range routes {
		// Some readings go into the ledger, so that is read apart. An archive has the time in it.
		if !strings.HasPrefix(r.pattern, "GET") || r.right == administer || r.pattern == "GET /v1/events" || strings.Contains(r.pattern, "/ledger") ||
			strings.HasSuffix(r.pattern, "/export") {
			continue
		}
		for _, seat := range []string{"a", u.seat} {
			line := spell(r, seat, u.run, "")
			_, state[line] = u.send(line, "")
		}
	}
	state["ports"] = u.do("POST /v1/seats/"+u.seat+"/watch {}", "")
	var watch protocols.Watch
	_ = json.Unmarshal([]byte(state["ports"]), &watch)
	console, err := http.Get(watch.URL)
	if err != nil {
		u.t.Fatal(err)
	}
	defer func() { _ = console.Body.Close() }()
	state["console"] = string(must(io.ReadAll(console.Body)))
	return state
}

func (u *tenant) ledger() string { return u.do("GET /v1/ledger?first=10000", "") }

func (u *tenant) lacks(request, reply string, words ...string) {
	u.t.Helper()
	for _, word := range words {
		if strings.Contains(reply, word) {
			u.t.Errorf("user %d gets another's %s from %s:\n%.1000s", u.uid, word, request, reply)
		}
	}
}

// try makes a request whose reply must hold nothing of the victim's.
func (u *tenant) try(victim *tenant, line, run string) (status int) {
	status, reply := u.send(line, run)
	u.lacks(line, reply, victim.mark, fmt.Sprintf(`"uid:%d"`, victim.uid))
	return status
}

// pry names each of a victim's things to every route, in the path and in the query.
func (u *tenant) pry(victim *tenant) {
	try := func(line string) int { return u.try(victim, line, "") }
	for _, r := range routes {
		for _, name := range victim.names {
			line := spell(r, name, name, "")
			if placeholder.MatchString(r.pattern + bodies[r.pattern]) {
				if status := try(line); status != http.StatusNotFound && status != http.StatusForbidden {
					u.t.Errorf("user %d gets %d from %s, which is user %d's; if the body is at fault, add one to bodies", u.uid, status, line, victim.uid)
				}
			}
			for _, parameter := range r.query {
				if strings.HasPrefix(r.pattern, "GET") {
					try(spell(r, "a", name, "?"+parameter+"="+name))
				}
			}
		}
	}
}

// mimic uses every route on the user's own seat, which has the name of the victim's, in the name of the victim's run.
func (u *tenant) mimic(victim *tenant) {
	try := func(line string) { u.try(victim, line, victim.run) }
	for _, r := range routes {
		switch {
		case r.right == administer && u.uid == os.Geteuid(): // whose due that is
		case r.pattern == "DELETE /v1/seats/{seat}":
			try("DELETE /v1/seats/a?purge=true")
			u.do(`POST /v1/seats {"name": "a"}`, "")
		default:
			try(spell(r, "a", victim.run, ""))
		}
	}
	try("POST /v1/seats/a/release {}")
	try("GET /v1/events?after=0")
	try("GET /v1/ledger?first=10000")
}

func TestNoRouteShowsOrChangesWhatIsAnotherUsers(t *testing.T) {
	tenants := startShared(t)
	for _, u := range tenants {
		state := u.state()
		state["events"], state["ledger"] = u.do("GET /v1/events?after=0", ""), u.ledger()
		for _, own := range []string{"ledger", "events", "GET /v1/runs {}", "GET /v1/inbox {}", "GET /v1/seats/a/history/diff {}"} {
			if !strings.Contains(state[own], u.mark) || !strings.Contains(state["console"], u.seat) {
				t.Errorf("user %d misses their own in %s, or in the console", u.uid, own)
			}
		}
		for _, other := range tenants {
			for request, reply := range state {
				for _, name := range other.names {
					if other != u {
						u.lacks(request, reply, other.mark, `"`+name+`"`)
					}
				}
			}
		}
	}
	// The daemon's user tries a guest, that guest the other, and that one the daemon's user.
	for i, u := range tenants {
		victim := tenants[(i+1)%len(tenants)]
		before := victim.state()
		before["ledger"] = victim.ledger()
		u.pry(victim)
		u.mimic(victim)
		entries := victim.ledger()
		after := victim.state()
		after["ledger"] = entries
		for request := range after {
			if after[request] != before[request] {
				t.Errorf("user %d has changed user %d's %s from\n%.2000s\nto\n%.2000s", u.uid, victim.uid, request, before[request], after[request])
			}
		}
	}
}

func TestAGuestGetsNothingThatOnlyTheDaemonsUserCouldReach(t *testing.T) {
	guest := startShared(t)[1]
	for _, line := range []string{
		`POST /v1/stop {}`,
		`POST /v1/seats {"name": "b", "mounts": ["/srv"]}`,
		`POST /v1/seats {"name": "b", "forward": [3000]}`,
		`POST /v1/seats {"name": "b", "allow": ["example.com", "localhost:3000"]}`,
		`POST /v1/seats {"name": "b", "allow": ["10.0.0.5"]}`,
		`POST /v1/seats/a/ask {"for": "host", "hosts": ["[::ffff:127.0.0.1]"]}`,
		`POST /v1/contract {"name": "b", "mounts": ["/srv"]}`,
		`POST /v1/contract {"name": "b", "allow": ["10.0.0.5"]}`,
		`POST /v1/import?settings={"mounts":["/srv"]} {}`,
		`POST /v1/import?settings={"forward":[3000]} {}`,
		`POST /v1/watch {"console_port": 1023}`,
		`POST /v1/seats/a/watch {"vnc": "127.0.0.1:1023"}`,
		`POST /v1/seats/a/watch {"vnc": "127.0.0.1:telnet"}`,
		`POST /v1/seats/a/watch {"vnc": "unix"}`,
	} {
		if status, reply := guest.send(line, ""); status != http.StatusForbidden || !strings.Contains(reply, "the daemon's own user") {
			t.Errorf("%s: got %d %s", line, status, reply)
		}
	}
	guest.do(`POST /v1/seats {"name": "b", "allow": ["example.com", "*"]}`, "")
	guest.do(`POST /v1/seats/b/ask {"for": "host", "hosts": ["203.0.113.10"]}`, "")
}
