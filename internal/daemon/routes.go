package daemon

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"

	"usher/internal/suggest"
	"usher/protocols"
	"usher/seats"
)

// route is one line of the API.
type route struct {
	pattern string
	right   right
	// query names the parameters that it takes.
	query []string
	// handle returns the reply, or nil if it has written one itself.
	handle func(*server, *request) (any, error)
}

var routes = []route{
	{"POST /v1/seats", drive, nil, (*server).createSeat},
	{"GET /v1/seats", watch, nil, (*server).listSeats},
	{"GET /v1/seats/{seat}", watch, nil, (*server).showSeat},
	{"GET /v1/seats/{seat}/contract", watch, nil, (*server).showContract},
	{"POST /v1/contract", watch, nil, (*server).planSeat},
	{"DELETE /v1/seats/{seat}", drive, []string{"purge"}, (*server).removeSeat},
	{"POST /v1/seats/{seat}/resize", approve, nil, (*server).resizeSeat},
	{"POST /v1/seats/{seat}/pause", approve, nil, order((*seats.Seat).Pause)},
	{"POST /v1/seats/{seat}/resume", approve, nil, order((*seats.Seat).Resume)},
	{"POST /v1/seats/{seat}/reset", approve, nil, order((*seats.Seat).Reset)},

	{"POST /v1/seats/{seat}/see", drive, nil, tool((*seats.Seat).See)},
	{"POST /v1/seats/{seat}/act", drive, nil, tool((*seats.Seat).Act)},
	{"POST /v1/seats/{seat}/sh", drive, nil, tool((*seats.Seat).Sh)},
	{"POST /v1/seats/{seat}/ask", drive, nil, tool((*seats.Seat).Ask)},
	{"GET /v1/seats/{seat}/image", drive, []string{"format", "scale", "region"}, (*server).serveImage},

	{"GET /v1/seats/{seat}/files", drive, []string{"path"}, (*server).getFiles},
	{"PUT /v1/seats/{seat}/files", drive, []string{"path"}, (*server).putFiles},
	{"GET /v1/seats/{seat}/stat", drive, []string{"path"}, (*server).statFile},

	{"GET /v1/seats/{seat}/secrets", watch, nil, (*server).listSecrets},
	{"POST /v1/seats/{seat}/secrets", approve, nil, (*server).addSecret},
	{"DELETE /v1/seats/{seat}/secrets/{id}", approve, nil, (*server).removeSecret},

	{"GET /v1/seats/{seat}/history", watch, nil, (*server).historyStatus},
	{"GET /v1/seats/{seat}/history/log", watch, []string{"last"}, (*server).historyLog},
	{"GET /v1/seats/{seat}/history/diff", watch, []string{"from", "to", "names"}, (*server).historyDiff},
	{"POST /v1/seats/{seat}/history/undo", approve, nil, checkout("undo")},
	{"POST /v1/seats/{seat}/history/rollback", approve, nil, checkout("rollback")},
	{"POST /v1/seats/{seat}/history/branch", approve, nil, checkout("branch")},
	{"POST /v1/seats/{seat}/history/commit", approve, nil, checkout("commit")},
	{"POST /v1/seats/{seat}/history/discard", approve, nil, checkout("discard")},
	{"POST /v1/seats/{seat}/fork", approve, nil, (*server).forkSeat},

	{"PUT /v1/seats/{seat}/work", approve, []string{"copied"}, (*server).setWork},
	{"POST /v1/seats/{seat}/work/sync", approve, []string{"prefer"}, (*server).syncWork},
	{"POST /v1/seats/{seat}/work/checks", approve, nil, (*server).recordCheck},
	{"GET /v1/seats/{seat}/proposal", watch, []string{"at", "names"}, (*server).showProposal},
	{"GET /v1/seats/{seat}/proposal/files", watch, []string{"at", "before"}, (*server).proposedFiles},
	{"POST /v1/seats/{seat}/proposal/events", approve, nil, (*server).recordApply},
	{"POST /v1/seats/{seat}/proposal/offer", drive, nil, (*server).offerProposal},
	{"POST /v1/proposals/offer", drive, nil, (*server).offerProposals},

	{"GET /v1/seats/{seat}/memory", watch, []string{"query", "after", "limit"}, (*server).readNotes},
	{"POST /v1/seats/{seat}/memory", approve, nil, (*server).addNotes},
	{"POST /v1/seats/{seat}/memory/remove", approve, nil, (*server).removeNotes},
	{"GET /v1/seats/{seat}/context", drive, []string{"run", "tokens"}, (*server).runContext},

	{"POST /v1/watch", approve, nil, (*server).openConsole},
	{"DELETE /v1/watch", approve, nil, (*server).closeConsole},
	{"POST /v1/seats/{seat}/watch", approve, nil, (*server).watchSeat},
	{"DELETE /v1/seats/{seat}/watch", approve, nil, (*server).unwatchSeat},
	{"GET /v1/seats/{seat}/rfb", watch, []string{"access"}, (*server).serveRFB},
	{"POST /v1/seats/{seat}/take", approve, nil, (*server).takeSeat},
	{"POST /v1/seats/{seat}/release", approve, nil, message((*seats.Seat).Release)},
	{"POST /v1/seats/{seat}/say", approve, nil, message((*seats.Seat).Say)},
	{"GET /v1/events", watch, []string{"after"}, (*server).streamEvents},

	{"POST /v1/runs", drive, []string{"lead"}, (*server).startRun},
	{"GET /v1/runs", watch, []string{"seat"}, (*server).listRuns},
	{"GET /v1/runs/{id}", watch, nil, (*server).showRun},
	{"GET /v1/runs/{id}/frames", watch, nil, (*server).streamFrames},
	{"POST /v1/runs/{id}/stop", approve, nil, (*server).stopRun},
	{"POST /v1/runs/{id}/events", drive, nil, (*server).recordRun},

	{"POST /v1/seats/{seat}/wakes", approve, nil, (*server).addWake},
	{"GET /v1/wakes", watch, []string{"seat"}, (*server).listWakes},
	{"GET /v1/wakes/{id}", watch, nil, (*server).showWake},
	{"DELETE /v1/wakes/{id}", approve, nil, (*server).removeWake},

	{"GET /v1/inbox", watch, []string{"seat", "all"}, (*server).listInbox},
	{"GET /v1/inbox/{id}", watch, nil, (*server).showItem},
	{"POST /v1/inbox/{id}", approve, nil, (*server).decideItem},
	{"POST /v1/inbox/{id}/resend", approve, nil, resendMessage},
	{"POST /v1/inbox/{id}/drop", approve, nil, dropMessage},

	{"GET /v1/ledger", watch, []string{"seat", "run", "after", "last", "first", "since", "until", "without"}, (*server).tailLedger},
	{"GET /v1/ledger/verify", watch, []string{"head"}, (*server).verifyLedger},

	{"GET /v1/status", watch, nil, (*server).status},
	{"GET /v1/metrics", administer, nil, (*server).serveMetrics},
	{"POST /v1/stop", administer, nil, (*server).stopDaemon},
}

// handler serves the routes. The answers that http.ServeMux would give by
// itself, redirects included, become failures in the API's form.
func (s *server) handler() http.Handler {
	mux := http.NewServeMux()
	for _, route := range routes {
		mux.HandleFunc(route.pattern, func(w http.ResponseWriter, r *http.Request) { s.answer(route, w, r) })
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if matches(mux, r.Method, r) {
			mux.ServeHTTP(w, r)
		} else {
			refuseRoute(mux, w, r)
		}
	})
}

func matches(mux *http.ServeMux, method string, r *http.Request) bool {
	_, pattern := mux.Handler(&http.Request{Method: method, URL: r.URL})
	return pattern != "" && r.URL.EscapedPath() == path.Clean(r.URL.EscapedPath())
}

func refuseRoute(mux *http.ServeMux, w http.ResponseWriter, r *http.Request) {
	methods := slices.DeleteFunc(
		[]string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodDelete},
		func(method string) bool { return !matches(mux, method, r) })
	if len(methods) > 0 {
		w.Header().Set("Allow", strings.Join(methods, ", "))
		writeJSON(w, http.StatusMethodNotAllowed, protocols.Failure{Error: &protocols.Error{
			Code:    protocols.BadRequest,
			Message: fmt.Sprintf("%.64q does not take %.16s; use %s", r.URL.Path, r.Method, strings.Join(methods, " or ")),
		}})
		return
	}
	writeJSON(w, http.StatusNotFound, protocols.Failure{Error: &protocols.Error{
		Code:    protocols.NotFound,
		Message: suggest.Unknown("route", r.Method+" "+r.URL.Path, routesLike(r.URL.Path)),
	}})
}

// routesLike spells out every route, with the seat or id that a path has.
func routesLike(path string) []string {
	name := "NAME"
	if parts := strings.Split(path, "/"); len(parts) > 3 && strings.Trim(parts[3], ".") != "" {
		name = fmt.Sprintf("%.32s", parts[3])
	}
	fill := strings.NewReplacer("{seat}", name, "{id}", name)
	var spelled []string
	for _, route := range routes {
		spelled = append(spelled, fill.Replace(route.pattern))
	}
	return spelled
}
