package daemon

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"

	"usher/internal/daemon/openapi"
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
	// shape has the types of its body and its reply, for the OpenAPI description.
	shape openapi.Shape
}

type none = openapi.None

// routes is the API. A token may use only those that tokenRoutes names.
var routes = []route{
	{"POST /v1/seats", drive, nil, (*server).createSeat, openapi.Of[protocols.SeatRequest, protocols.Seat]("create seat")},
	{"GET /v1/seats", watch, nil, (*server).listSeats, openapi.Of[none, []protocols.Seat]("list seats")},
	{"GET /v1/seats/{seat}", watch, nil, (*server).showSeat, openapi.Of[none, protocols.Seat]("show seat")},
	{"GET /v1/seats/{seat}/contract", watch, nil, (*server).showContract, openapi.Of[none, protocols.Contract]("show contract")},
	{"POST /v1/contract", watch, nil, (*server).planSeat, openapi.Of[protocols.SeatRequest, protocols.Contract]("plan seat")},
	{"DELETE /v1/seats/{seat}", drive, []string{"purge"}, (*server).removeSeat, openapi.Of[none, none]("remove seat")},
	{"POST /v1/seats/{seat}/resize", approve, nil, (*server).resizeSeat, openapi.Of[protocols.ResizeRequest, protocols.Seat]("resize seat")},
	{"POST /v1/seats/{seat}/pause", approve, nil, order((*seats.Seat).Pause), openapi.Of[none, protocols.Seat]("pause seat")},
	{"POST /v1/seats/{seat}/resume", approve, nil, order((*seats.Seat).Resume), openapi.Of[none, protocols.Seat]("resume seat")},
	{"POST /v1/seats/{seat}/reset", approve, nil, order((*seats.Seat).Reset), openapi.Of[none, protocols.Seat]("reset seat")},

	{"POST /v1/seats/{seat}/see", drive, nil, tool((*seats.Seat).See), openapi.Of[protocols.SeeRequest, protocols.SeeReply]("see")},
	{"POST /v1/seats/{seat}/act", drive, nil, tool((*seats.Seat).Act), openapi.Of[protocols.ActRequest, protocols.ActReply]("act")},
	{"POST /v1/seats/{seat}/sh", drive, nil, tool((*seats.Seat).Sh), openapi.Of[protocols.ShRequest, protocols.ShReply]("sh")},
	{"POST /v1/seats/{seat}/ask", drive, nil, tool((*seats.Seat).Ask), openapi.Of[protocols.AskRequest, protocols.AskReply]("ask")},
	{"GET /v1/seats/{seat}/image", drive, []string{"format", "scale", "region"}, (*server).serveImage, openapi.Of[none, openapi.Image]("take screenshot")},

	{"GET /v1/seats/{seat}/files", drive, []string{"path"}, (*server).getFiles, openapi.Of[none, openapi.Tar]("download files")},
	{"PUT /v1/seats/{seat}/files", drive, []string{"path"}, (*server).putFiles, openapi.Of[openapi.Tar, none]("upload files")},
	{"GET /v1/seats/{seat}/stat", drive, []string{"path"}, (*server).statFile, openapi.Of[none, protocols.FileInfo]("stat file")},

	{"GET /v1/seats/{seat}/secrets", watch, nil, (*server).listSecrets, openapi.Of[none, []protocols.Secret]("list secrets")},
	{"POST /v1/seats/{seat}/secrets", approve, nil, (*server).addSecret, openapi.Of[protocols.SecretRequest, protocols.Secret]("add secret")},
	{"DELETE /v1/seats/{seat}/secrets/{id}", approve, nil, (*server).removeSecret, openapi.Of[none, none]("remove secret")},

	{"GET /v1/seats/{seat}/history", watch, nil, (*server).historyStatus, openapi.Of[none, protocols.History]("show history")},
	{"GET /v1/seats/{seat}/history/log", watch, []string{"last"}, (*server).historyLog, openapi.Of[none, []protocols.Commit]("list commits")},
	{"GET /v1/seats/{seat}/history/diff", watch, []string{"from", "to", "names"}, (*server).historyDiff, openapi.Of[none, protocols.Diff]("diff commits")},
	{"POST /v1/seats/{seat}/history/undo", approve, nil, checkout("undo"), openapi.Of[none, protocols.Checkout]("undo")},
	{"POST /v1/seats/{seat}/history/rollback", approve, nil, checkout("rollback"), openapi.Of[protocols.CheckoutRequest, protocols.Checkout]("roll back")},
	{"POST /v1/seats/{seat}/history/branch", approve, nil, checkout("branch"), openapi.Of[protocols.CheckoutRequest, protocols.Checkout]("switch branch")},
	{"POST /v1/seats/{seat}/history/commit", approve, nil, checkout("commit"), openapi.Of[protocols.CheckoutRequest, protocols.Checkout]("commit branch")},
	{"POST /v1/seats/{seat}/history/discard", approve, nil, checkout("discard"), openapi.Of[protocols.CheckoutRequest, protocols.Checkout]("discard branch")},
	{"POST /v1/seats/{seat}/fork", approve, nil, (*server).forkSeat, openapi.Of[protocols.ForkRequest, protocols.Checkout]("fork seat")},
	{"GET /v1/seats/{seat}/export", approve, nil, (*server).exportSeat, openapi.Of[none, openapi.Gzip]("export seat")},
	{"POST /v1/import", approve, []string{"settings", "bare"}, (*server).importSeat, openapi.Of[openapi.Gzip, protocols.Imported]("import seat")},

	{"PUT /v1/seats/{seat}/work", approve, []string{"copied"}, (*server).setWork, openapi.Of[protocols.Work, none]("set work")},
	{"POST /v1/seats/{seat}/work/sync", approve, []string{"prefer"}, (*server).syncWork, openapi.Of[openapi.Tar, protocols.Sync]("sync work")},
	{"POST /v1/seats/{seat}/work/checks", approve, nil, (*server).recordCheck, openapi.Of[protocols.FolderCheck, none]("record check")},
	{"GET /v1/seats/{seat}/proposal", watch, []string{"at", "names"}, (*server).showProposal, openapi.Of[none, protocols.Proposal]("show proposal")},
	{"GET /v1/seats/{seat}/proposal/files", watch, []string{"at", "before"}, (*server).proposedFiles, openapi.Of[none, openapi.Tar]("download proposal")},
	{"POST /v1/seats/{seat}/proposal/events", approve, nil, (*server).recordApply, openapi.Of[protocols.ApplyEvent, none]("record apply")},
	{"POST /v1/seats/{seat}/proposal/offer", drive, nil, (*server).offerProposal, openapi.Of[none, protocols.InboxItem]("offer proposal")},
	{"POST /v1/proposals/offer", drive, nil, (*server).offerProposals, openapi.Of[none, none]("offer proposals")},

	{"GET /v1/seats/{seat}/memory", watch, []string{"query", "after", "limit"}, (*server).readNotes, openapi.Of[none, protocols.Notes]("read notes")},
	{"POST /v1/seats/{seat}/memory", approve, nil, (*server).addNotes, openapi.Of[protocols.NotesRequest, []protocols.Note]("add notes")},
	{"POST /v1/seats/{seat}/memory/remove", approve, nil, (*server).removeNotes, openapi.Of[protocols.NotesRequest, none]("remove notes")},
	{"GET /v1/seats/{seat}/context", drive, []string{"run", "tokens"}, (*server).runContext, openapi.Of[none, protocols.RunContext]("show context")},

	{"GET /v1/images", watch, nil, (*server).listImages, openapi.Of[none, []protocols.SystemImage]("list images")},
	{"POST /v1/images", administer, nil, (*server).newImage, openapi.Of[protocols.ImageRequest, openapi.Lines[protocols.ImageProgress]]("create image")},
	{"POST /v1/images/{id}/add", administer, nil, (*server).addToImage, openapi.Of[protocols.ImageAddition, openapi.Lines[protocols.ImageProgress]]("add to image")},
	{"POST /v1/images/{id}/upgrade", administer, nil, (*server).upgradeImage, openapi.Of[none, openapi.Lines[protocols.ImageProgress]]("upgrade image")},
	{"POST /v1/images/{id}/rollback", administer, nil, (*server).rollBackImage, openapi.Of[none, protocols.SystemImage]("roll back image")},
	{"DELETE /v1/images/{id}", administer, nil, (*server).removeImage, openapi.Of[none, none]("remove image")},
	{"POST /v1/images/prune", administer, nil, (*server).pruneImages, openapi.Of[none, protocols.Pruned]("prune images")},

	{"POST /v1/watch", approve, nil, (*server).openConsole, openapi.Of[protocols.WatchRequest, protocols.Watch]("open console")},
	{"DELETE /v1/watch", approve, nil, (*server).closeConsole, openapi.Of[none, none]("close console")},
	{"POST /v1/seats/{seat}/watch", approve, nil, (*server).watchSeat, openapi.Of[protocols.WatchRequest, protocols.Watch]("watch seat")},
	{"DELETE /v1/seats/{seat}/watch", approve, nil, (*server).unwatchSeat, openapi.Of[none, none]("unwatch seat")},
	{"GET /v1/seats/{seat}/rfb", watch, []string{"access"}, (*server).serveRFB, openapi.Of[none, openapi.Upgrade]("connect viewer")},
	{"POST /v1/seats/{seat}/take", approve, nil, (*server).takeSeat, openapi.Of[protocols.TakeRequest, protocols.Seat]("take seat")},
	{"POST /v1/seats/{seat}/release", approve, nil, message((*seats.Seat).Release), openapi.Of[protocols.Message, protocols.Seat]("release seat")},
	{"POST /v1/seats/{seat}/say", approve, nil, message((*seats.Seat).Say), openapi.Of[protocols.Message, protocols.Seat]("say")},
	{"GET /v1/events", watch, []string{"after"}, (*server).streamEvents, openapi.Of[none, openapi.Lines[protocols.Event]]("stream events")},

	{"POST /v1/runs", drive, []string{"lead"}, (*server).startRun, openapi.Of[protocols.RunRequest, openapi.OneOrLines[protocols.Run]]("start run")},
	{"GET /v1/runs", watch, []string{"seat"}, (*server).listRuns, openapi.Of[none, []protocols.Run]("list runs")},
	{"GET /v1/runs/{id}", watch, nil, (*server).showRun, openapi.Of[none, protocols.Run]("show run")},
	{"GET /v1/runs/{id}/frames", watch, nil, (*server).streamFrames, openapi.Of[none, openapi.Lines[protocols.Frame]]("stream frames")},
	{"POST /v1/runs/{id}/stop", approve, nil, (*server).stopRun, openapi.Of[none, protocols.Run]("stop run")},
	{"POST /v1/runs/{id}/events", drive, nil, (*server).recordRun, openapi.Of[protocols.RunEvent, none]("record run event")},

	{"POST /v1/seats/{seat}/wakes", approve, nil, (*server).addWake, openapi.Of[protocols.WakeRequest, protocols.Wake]("add wake")},
	{"GET /v1/wakes", watch, []string{"seat"}, (*server).listWakes, openapi.Of[none, []protocols.Wake]("list wakes")},
	{"GET /v1/wakes/{id}", watch, nil, (*server).showWake, openapi.Of[none, protocols.Wake]("show wake")},
	{"DELETE /v1/wakes/{id}", approve, nil, (*server).removeWake, openapi.Of[none, protocols.Wake]("remove wake")},

	{"GET /v1/inbox", watch, []string{"seat", "all"}, (*server).listInbox, openapi.Of[none, []protocols.InboxItem]("list inbox")},
	{"GET /v1/inbox/{id}", watch, nil, (*server).showItem, openapi.Of[none, protocols.InboxItem]("show inbox item")},
	{"POST /v1/inbox/{id}", approve, nil, (*server).decideItem, openapi.Of[protocols.Decision, protocols.InboxItem]("decide inbox item")},
	{"POST /v1/inbox/{id}/resend", approve, nil, resendMessage, openapi.Of[protocols.Redelivery, protocols.InboxItem]("resend message")},
	{"POST /v1/inbox/{id}/drop", approve, nil, dropMessage, openapi.Of[protocols.Redelivery, protocols.InboxItem]("drop message")},

	{"GET /v1/ledger", watch, []string{"seat", "run", "after", "last", "first", "since", "until", "without"}, (*server).tailLedger, openapi.Of[none, []protocols.LedgerEntry]("read ledger")},
	{"GET /v1/ledger/verify", watch, []string{"head"}, (*server).verifyLedger, openapi.Of[none, protocols.LedgerReport]("verify ledger")},

	{"POST /v1/tokens", administer, nil, (*server).addToken, openapi.Of[protocols.TokenRequest, protocols.Token]("create token")},
	{"GET /v1/tokens", administer, nil, (*server).listTokens, openapi.Of[none, []protocols.Token]("list tokens")},
	{"DELETE /v1/tokens/{id}", administer, nil, (*server).revokeToken, openapi.Of[none, none]("revoke token")},

	{"GET /v1/tools", watch, nil, (*server).listTools, openapi.Of[none, []protocols.Tool]("list tools")},
	{"GET /v1/status", watch, nil, (*server).status, openapi.Of[none, protocols.Daemon]("show status")},
	{"GET /v1/metrics", administer, nil, (*server).serveMetrics, openapi.Of[none, openapi.Text]("read metrics")},
	{"POST /v1/stop", administer, nil, (*server).stopDaemon, openapi.Of[none, none]("stop daemon")},
}

// handler serves the routes. The answers that http.ServeMux would give by
// itself, redirects included, become failures in the API's form.
func (s *server) handler() http.Handler {
	mux := http.NewServeMux()
	for _, route := range routes {
		mux.HandleFunc(route.pattern, func(w http.ResponseWriter, r *http.Request) { s.answer(route, w, r) })
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if probe := probeOf(r); probe != nil {
			probe.answer(r.Context(), s, w)
		} else if matches(mux, r.Method, r) {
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
