package agentloop

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"usher/client"
	"usher/internal/chattest"
	"usher/internal/home"
	"usher/protocols"
)

// fixture is a loop between a scripted model and a fake daemon with one seat.
type fixture struct {
	t       *testing.T
	model   *chattest.Server
	options Options
	ctx     context.Context

	// windows is how many the seat has. tool answers its valid calls; a
	// protocols.Failure is a refusal. full makes the ledger refuse events.
	windows int
	tool    func(*http.Request, seen) any
	full    bool
	ledger  []protocols.LedgerEntry

	progress []string

	mu      sync.Mutex
	request protocols.RunRequest
	calls   []seen
	events  []protocols.RunEvent
}

// seen is a call that reached the seat.
type seen struct{ Tool, Args, Run, ID string }

func newFixture(t *testing.T, script ...http.HandlerFunc) *fixture {
	f := &fixture{t: t, model: chattest.Start(t, script...), ctx: t.Context()}
	f.options = Options{Model: "openai:tiny", BaseURL: f.model.URL, MaxTurns: 10}
	f.tool = func(_ *http.Request, call seen) any {
		return protocols.ActReply{Outcome: protocols.Changed, Text: "did " + call.Args}
	}
	return f
}

func (f *fixture) run() (Summary, error) {
	f.t.Helper()
	routes := http.NewServeMux()
	route := func(pattern string, answer func(*http.Request, []byte) any) {
		routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			f.mu.Lock()
			defer f.mu.Unlock()
			reply := answer(r, body)
			if _, failed := reply.(protocols.Failure); failed {
				w.WriteHeader(http.StatusBadRequest)
			}
			_ = json.NewEncoder(w).Encode(reply)
		})
	}
	route("GET /v1/seats/a", func(*http.Request, []byte) any { return protocols.Seat{Windows: f.windows, Size: [2]int{1280, 800}} })
	route("GET /v1/seats/a/context", func(*http.Request, []byte) any { return protocols.RunContext{} })
	route("POST /v1/seats/a/{tool}", f.serveTool)
	route("GET /v1/ledger", func(*http.Request, []byte) any { return f.ledger })
	routes.HandleFunc("POST /v1/runs", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		f.mu.Lock()
		f.request = parse[protocols.RunRequest](body)
		f.mu.Unlock()
		_ = json.NewEncoder(w).Encode(protocols.Run{ID: "r1"})
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	route("POST /v1/runs/r1/events", func(_ *http.Request, body []byte) any {
		if f.full {
			return failure(protocols.LedgerUnavailable, "the disk is full")
		}
		f.events = append(f.events, parse[protocols.RunEvent](body))
		return struct{}{}
	})
	daemon := client.New(client.Options{Socket: chattest.ServeUnix(f.t, routes)})
	defer daemon.Close()

	f.options.Progress = func(line string) { f.progress = append(f.progress, line) }
	loop, err := New(f.options)
	if err != nil {
		f.t.Fatal(err)
	}
	summary, err := loop.Run(f.ctx, daemon, "a", "Write a note")
	f.mu.Lock() // so that the test may read what the daemon wrote
	defer f.mu.Unlock()
	return summary, err
}

func (f *fixture) serveTool(r *http.Request, body []byte) any {
	call := seen{r.PathValue("tool"), string(body), r.Header.Get(protocols.HeaderRun), r.Header.Get(protocols.HeaderCall)}
	into := map[string]any{
		"see": new(protocols.SeeRequest), "act": new(protocols.ActRequest),
		"sh": new(protocols.ShRequest), "ask": new(protocols.AskRequest),
	}[call.Tool]
	if err := protocols.Decode(body, into); err != nil {
		return failure(protocols.BadRequest, strings.TrimPrefix(err.Error(), "bad_request: "))
	}
	if slices.ContainsFunc(f.calls, func(c seen) bool { return c.ID == call.ID }) {
		f.t.Errorf("the call id %q came twice, and would get a stored reply", call.ID)
	}
	f.calls = append(f.calls, call)
	return f.tool(r, call)
}

func failure(code protocols.Code, message string) protocols.Failure {
	return protocols.Failure{Error: &protocols.Error{Code: code, Message: message}}
}

// ends runs the loop and checks the reason, also in the ledger, and the error's words.
func (f *fixture) ends(reason Reason, words string) Summary {
	f.t.Helper()
	summary, err := f.run()
	if summary.Reason != reason || (err == nil) != (words == "") || err != nil && !strings.Contains(err.Error(), words) {
		f.t.Fatalf("the run ended as %s with %v; want %s with %s", summary.Reason, err, reason, cmp.Or(words, "no error"))
	}
	if end := f.events[len(f.events)-1]; end.Kind != "end" || end.Reason != string(reason) || end.Turns != summary.Turns {
		f.t.Errorf("the ledger's last event is %+v, for %+v", end, summary)
	}
	return summary
}

// results returns the tool messages of the model's last request.
func (f *fixture) results() (texts []string) {
	requests := f.model.Requests()
	for _, message := range requests[len(requests)-1].Messages {
		if message.Role == "tool" {
			texts = append(texts, message.Content.Text)
		}
	}
	return texts
}

func (f *fixture) shown() string { return strings.Join(f.progress, "\n") }

func call(tool, args string) http.HandlerFunc { return chattest.Call(chattest.Tool("", tool, args)) }

var finish = chattest.Say("Done.")

// configure gives the model a table.
func (f *fixture) configure(table home.Model) {
	f.options.Config = home.Config{Models: map[string]home.Model{f.options.Model: table}, ModelNames: []string{f.options.Model}}
}

// script returns the replies of so many turns, and then an answer.
func script(turns int, reply func(turn int) http.HandlerFunc) (replies []http.HandlerFunc) {
	for turn := range turns {
		replies = append(replies, reply(turn))
	}
	return append(replies, finish)
}

// echo is a call that differs from turn to turn.
func echo(turn int) http.HandlerFunc { return call("sh", fmt.Sprintf(`{"command":"echo %d"}`, turn)) }

func contains(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q is not in:\n%s", word, text)
		}
	}
}

// counted is a call from a server that counts so many tokens in the prompt, and none in the reply.
func counted(tool, args string, tokens int) http.HandlerFunc {
	return chattest.Raw(200, fmt.Sprintf(
		`{"choices":[{"message":{"tool_calls":[{"function":{"name":%q,"arguments":%q}}]}}],"usage":{"prompt_tokens":%d}}`, tool, args, tokens))
}
