package daemon

import (
	"slices"
	"strings"

	"usher/internal/egress"
	"usher/internal/inbox"
	"usher/internal/keyring"
	"usher/internal/ledger"
	"usher/protocols"
)

// A token uses the seats of the daemon's own user, but only those that it covers, and has
// none of that user's rights over the machine. Each list here names what it may do, so what
// is added later is closed to it until somebody has thought about that.

// scope keeps a token's request to what the token covers.
type scope func(*server, *request) error

// tokenRoutes has the routes that a token may use, if it has their right.
var tokenRoutes = map[string]scope{
	"POST /v1/seats":                narrowed,
	"GET /v1/seats":                 narrowed,
	"GET /v1/seats/{seat}":          ofSeat,
	"GET /v1/seats/{seat}/contract": ofSeat,
	"POST /v1/contract":             narrowed,
	"DELETE /v1/seats/{seat}":       ofSeat,
	"POST /v1/seats/{seat}/resize":  ofSeat,
	"POST /v1/seats/{seat}/pause":   ofSeat,
	"POST /v1/seats/{seat}/resume":  ofSeat,
	"POST /v1/seats/{seat}/reset":   ofSeat,

	"POST /v1/seats/{seat}/see":  ofSeat,
	"POST /v1/seats/{seat}/act":  ofSeat,
	"POST /v1/seats/{seat}/sh":   ofSeat,
	"POST /v1/seats/{seat}/ask":  ofSeat,
	"GET /v1/seats/{seat}/image": ofSeat,
	"GET /v1/seats/{seat}/files": ofSeat,
	"PUT /v1/seats/{seat}/files": ofSeat,
	"GET /v1/seats/{seat}/stat":  ofSeat,

	"GET /v1/seats/{seat}/secrets":         ofSeat,
	"POST /v1/seats/{seat}/secrets":        ofSeat,
	"DELETE /v1/seats/{seat}/secrets/{id}": ofSeat,

	"GET /v1/seats/{seat}/history":           ofSeat,
	"GET /v1/seats/{seat}/history/log":       ofSeat,
	"GET /v1/seats/{seat}/history/diff":      ofSeat,
	"POST /v1/seats/{seat}/history/undo":     ofSeat,
	"POST /v1/seats/{seat}/history/rollback": ofSeat,
	"POST /v1/seats/{seat}/history/branch":   ofSeat,
	"POST /v1/seats/{seat}/history/commit":   ofSeat,
	"POST /v1/seats/{seat}/history/discard":  ofSeat,
	"POST /v1/seats/{seat}/fork":             ofSeat,
	"GET /v1/seats/{seat}/export":            ofSeat,
	"POST /v1/import":                        narrowed,

	"PUT /v1/seats/{seat}/work":             ofSeat,
	"POST /v1/seats/{seat}/work/sync":       ofSeat,
	"POST /v1/seats/{seat}/work/checks":     ofSeat,
	"GET /v1/seats/{seat}/proposal":         ofSeat,
	"GET /v1/seats/{seat}/proposal/files":   ofSeat,
	"POST /v1/seats/{seat}/proposal/events": ofSeat,
	"POST /v1/seats/{seat}/proposal/offer":  ofSeat,
	"POST /v1/proposals/offer":              narrowed,

	"GET /v1/seats/{seat}/memory":         ofSeat,
	"POST /v1/seats/{seat}/memory":        ofSeat,
	"POST /v1/seats/{seat}/memory/remove": ofSeat,
	"GET /v1/seats/{seat}/context":        ofSeat,

	"GET /v1/seats/{seat}/rfb":      ofSeat,
	"POST /v1/seats/{seat}/take":    ofSeat,
	"POST /v1/seats/{seat}/release": ofSeat,
	"POST /v1/seats/{seat}/say":     ofSeat,
	"GET /v1/events":                narrowed,

	"POST /v1/runs":             narrowed,
	"GET /v1/runs":              narrowed,
	"GET /v1/runs/{id}":         narrowed,
	"GET /v1/runs/{id}/frames":  narrowed,
	"POST /v1/runs/{id}/stop":   narrowed,
	"POST /v1/runs/{id}/events": narrowed,

	"GET /v1/wakes":         narrowed,
	"GET /v1/wakes/{id}":    ofWake,
	"DELETE /v1/wakes/{id}": ofWake,

	"GET /v1/inbox":              narrowed,
	"GET /v1/inbox/{id}":         ofItem,
	"POST /v1/inbox/{id}":        ofItem,
	"POST /v1/inbox/{id}/resend": ofItem,
	"POST /v1/inbox/{id}/drop":   ofItem,

	"GET /v1/ledger":        narrowed,
	"GET /v1/ledger/verify": narrowed,

	"GET /v1/images":       narrowed,
	"GET /v1/tools":        narrowed,
	"GET /v1/openapi.json": narrowed,
	"GET /v1/status":       narrowed,
	"GET /v1/metrics":      narrowed,
}

// anyToken has the routes that every client needs to find its way, whatever its rights.
var anyToken = []string{"GET /v1/status", "GET /v1/tools", "GET /v1/openapi.json", "GET /v1/seats", "GET /v1/seats/{seat}"}

// tokenApproves has the kinds of request that a token may approve. It may deny or answer any.
var tokenApproves = []string{"help", "host", "message", "package", "wake"}

// tokenRight returns the right that a token needs for a route: "any", or "" if none will do.
func tokenRight(r route) string {
	switch {
	case tokenRoutes[r.pattern] == nil:
		return ""
	case slices.Contains(anyToken, r.pattern):
		return "any"
	case r.pattern == "GET /v1/metrics":
		return keyring.Metrics
	}
	return string(r.right)
}

// admitRoute decides whether a request's caller may use its route.
func (s *server) admitRoute(r *request, route route) error {
	if r.caller.Token == nil {
		return s.admit(r.caller.UID, route.right)
	}
	switch needed := tokenRight(route); needed {
	case "", string(administer):
		return protocols.Errorf(protocols.Denied, "no token may use %s, which takes the rights of the daemon's own user; do it on the daemon's machine", route.pattern)
	case "any":
	default:
		if err := s.permit(r, right(needed)); err != nil {
			return err
		}
	}
	return tokenRoutes[route.pattern](s, r)
}

// permit is admit for any caller.
func (s *server) permit(r *request, needed right) error {
	token := r.caller.Token
	if token == nil {
		return s.admit(r.caller.UID, needed)
	} else if token.Has(string(needed)) {
		return nil
	}
	return protocols.Errorf(protocols.Denied, "the token %s lacks the right %s, and has only %s; use one that has it", token.Name, needed, strings.Join(token.Rights, " and "))
}

// narrowed is for a route whose handler sees to the scope, or that names no seat.
func narrowed(*server, *request) error { return nil }

func ofSeat(s *server, r *request) (err error) {
	if !r.caller.Sees(r.PathValue("seat")) {
		_, err = s.seat(r) // as if there were none
	}
	return err
}

func ofItem(s *server, r *request) error {
	if item, _ := s.inbox.Get(r.caller.UID, r.PathValue("id")); item.ID == "" || !s.covering(r)(item) {
		return protocols.Errorf(protocols.NotFound, "there is no request %.40q; `usher inbox ls --all` lists them", r.PathValue("id"))
	}
	return nil
}

// covering returns the test of whether a caller may read one of their user's requests. A name is not
// enough, as a seat that had it before a purge may have been anybody's.
func (s *server) covering(r *request) func(inbox.Item) bool {
	if token := r.caller.Token; token == nil || token.CoversAll() {
		return func(inbox.Item) bool { return true }
	}
	ids := s.seats.IDs(r.caller)
	return func(item inbox.Item) bool { return slices.Contains(ids, item.SeatID) }
}

func ofWake(s *server, r *request) error {
	if w, _ := s.wakes.Get(r.caller.UID, r.PathValue("id")); w.ID == "" || !r.caller.Sees(w.Seat) {
		return protocols.Errorf(protocols.NotFound, "there is no wake-up %.40q; `usher wake ls` lists them", r.PathValue("id"))
	}
	return nil
}

// admitRun keeps a token from filing entries under the run of a seat that it does not cover, whose
// owner would read them as that run's, and from having one retold.
func (s *server) admitRun(r *request, id string) error {
	if r.caller.Token == nil || id == "" || s.runs.get(r.caller, id) != nil {
		return nil
	}
	all, err := s.ledger.Count(r.Context(), ledger.Filter{Run: id})
	if err != nil {
		return ledgerError(r, err)
	}
	// Entries that come between the two counts can only raise the second.
	if own, _ := s.ledger.Count(r.Context(), s.own(r, ledger.Filter{Run: id})); own < all {
		return protocols.Errorf(protocols.Denied, "the run %.64q is not of this token's seats; open another", id)
	}
	return nil
}

// admitApproval keeps a token from setting off what the daemon would do with its own user's rights.
func admitApproval(r *request, item inbox.Item) error {
	if r.caller.Token == nil || item.Status != protocols.StatusApproved {
		return nil
	}
	if item.For == "apply" {
		return protocols.Errorf(protocols.Denied, "the daemon changes no folder for a token; run `usher inbox approve %s` on the machine that has the folder", item.ID)
	}
	if !slices.Contains(tokenApproves, item.For) {
		return protocols.Errorf(protocols.Denied, "no token may approve a request for %s; do that on the daemon's machine", item.For)
	}
	rules, err := egress.ParseRules(item.Hosts.List())
	if err == nil {
		err = rules.CheckPublic()
	}
	if err != nil {
		return protocols.Errorf(protocols.Denied, "%v, which only the daemon's own user may allow; do that on the daemon's machine", err)
	}
	return nil
}
