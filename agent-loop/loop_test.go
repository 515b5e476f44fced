package agentloop

import (
	"context"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"usher/agent-loop/internal/model"
	"usher/internal/chattest"
	"usher/protocols"
)

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestARunMakesTheModelsCallsAndEndsWithItsAnswer(t *testing.T) {
	f := newFixture(t, call("sh", `{"command":"ls"}`), call("see", ""), chattest.Say(" It is saved.\n"))
	summary := f.ends(Done, "")

	equal(t, 0 < summary.ModelTime && summary.ModelTime <= summary.Worked, true)
	summary.Worked, summary.ModelTime = 0, 0
	equal(t, summary, Summary{Run: "r1", Reason: Done, Answer: "It is saved.", Turns: 3, InputTokens: 300, OutputTokens: 21, Calls: 2})
	equal(t, f.request, protocols.RunRequest{Seat: "a", Task: "Write a note", Model: "openai:tiny", Server: strings.TrimSuffix(f.model.URL, "/v1"), Settings: protocols.RunSettings{Dir: os.Getenv("PWD"), MaxTurns: 10}})
	equal(t, f.calls, []seen{{"sh", `{"command":"ls"}`, "r1", "r1.1.1"}, {"see", "", "r1", "r1.2.1"}})
	equal(t, f.results(), []string{`did {"command":"ls"}`, "did "})
	usage := protocols.RunEvent{Kind: "usage", Turns: 1, InputTokens: 100, OutputTokens: 7}
	equal(t, f.events, []protocols.RunEvent{
		usage, usage, usage,
		{Kind: "end", Turns: 3, InputTokens: 300, OutputTokens: 21, Reason: "done", Answer: "It is saved."},
	})
}

func TestTheModelIsGivenThePromptTheTaskAndExactlyTheFourTools(t *testing.T) {
	f := newFixture(t, finish)
	f.ends(Done, "")
	request := f.model.Requests()[0]
	equal(t, request.Messages, []chattest.Message{
		{Role: "system", Content: chattest.Content{Text: systemPrompt}},
		{Role: "user", Content: chattest.Content{Text: "Write a note"}},
	})
	var tools []protocols.Tool
	for _, tool := range request.Tools {
		tools = append(tools, protocols.Tool(tool.Function))
	}
	equal(t, tools, protocols.Tools())
	equal(t, f.calls, nil)
}

func TestASeatWithWindowsIsShownWithTheTask(t *testing.T) {
	f := newFixture(t, call("see", "{}"), finish)
	f.windows = 1
	f.tool = func(*http.Request, seen) any { return protocols.SeeReply{Text: `- window "Mail" [ref=e1]`} }
	f.ends(Done, "")
	equal(t, f.model.Requests()[0].Last().Content.Text, "Write a note"+model.ScreenNow+`- window "Mail" [ref=e1]`)
}

func TestAToolsImageReachesTheModel(t *testing.T) {
	f := newFixture(t, call("see", `{"image":true}`), finish)
	f.tool = func(*http.Request, seen) any {
		return protocols.SeeReply{Text: "outline", Image: &protocols.Image{MIME: "image/png", Data: []byte("pixels")}}
	}
	f.ends(Done, "")
	equal(t, f.model.Requests()[1].Last().Content.Images, []string{"pixels"})
}

func TestCallsWithoutIDsAllRun(t *testing.T) {
	two := chattest.Call(chattest.Tool("", "sh", "{}"), chattest.Tool("", "sh", "{}"))
	f := newFixture(t, two, two, finish)
	f.ends(Done, "")
	equal(t, len(f.calls), 4)
}

func TestMalformedArgumentsAndUnknownToolsGoBackAsErrors(t *testing.T) {
	f := newFixture(t, call("act", `{"steps":[`), call("sh", `"ls"`), call("ask", `{"txt":""}`),
		call("../files", "{}"), call("", "{}"), finish)
	f.ends(Done, "")
	for i, want := range []string{"not valid JSON", "must be an object", `did you mean "text"`, "unknown tool", "unknown tool"} {
		if got := f.results()[i]; !strings.HasPrefix(got, "error bad_request: ") || !strings.Contains(got, want) {
			t.Errorf("result %d is %q, want an error with %q", i, got, want)
		}
	}
	equal(t, f.calls, nil)
}

func TestNoActFollowsAFailedOneInItsTurn(t *testing.T) {
	act := chattest.Tool("", "act", "{}")
	f := newFixture(t, chattest.Call(act, act, chattest.Tool("", "see", "{}")), chattest.Call(act), finish)
	f.tool = func(_ *http.Request, call seen) any {
		if call.ID == "r1.1.1" {
			return failure(protocols.NotFound, "no such button")
		}
		return protocols.SeeReply{Text: "ok"}
	}
	f.ends(Done, "")
	equal(t, f.results(), []string{"error not_found: no such button", notRun, "ok", "ok"})
	equal(t, len(f.calls), 3)
}

func TestTheTurnLimitStopsARun(t *testing.T) {
	f := newFixture(t, call("see", "{}"), call("see", "{}"))
	f.options.MaxTurns = 2
	equal(t, f.ends(MaxTurns, "limit of 2 turns; raise it with --max-turns").Turns, 2)
}

func TestAnAnswerInTheLastTurnIsInTime(t *testing.T) {
	f := newFixture(t, finish)
	f.options.MaxTurns = 1
	f.ends(Done, "")
}

func cutCall(args string) http.HandlerFunc {
	return chattest.Complete("length", map[string]any{"tool_calls": []chattest.ToolCall{chattest.Tool("c", "sh", args)}})
}

func TestNothingOfACutReplyIsRun(t *testing.T) {
	closed, open := cutCall(`{"command":"rm -r ."}`), cutCall(`{"command":"rm -r`)
	halfAnswer := chattest.Complete("length", map[string]any{"content": "It is"})
	f := newFixture(t, closed, open, call("see", "{}"), halfAnswer, finish)
	equal(t, f.ends(Done, "").Answer, "Done.")
	equal(t, f.calls, []seen{{"see", "{}", "r1", "r1.3.1"}})
	equal(t, f.model.Requests()[1].Last().Content.Text, wasCut)
}

func TestARunWithoutAnAnswerSaysWhy(t *testing.T) {
	filtered := map[string]any{"tool_calls": []chattest.ToolCall{chattest.Tool("c", "sh", "{}")}}
	for words, test := range map[string]struct {
		reason Reason
		script []http.HandlerFunc
	}{
		"reply was empty":    {Failed, []http.HandlerFunc{chattest.Say(" \n")}},
		"3 replies in a row": {Failed, []http.HandlerFunc{cutCall("{"), cutCall("{"), cutCall("{")}},
		"context is full":    {Failed, []http.HandlerFunc{chattest.Fail(400, "the context is full")}},
		"refused: I won't":   {Refused, []http.HandlerFunc{chattest.Complete("stop", map[string]any{"refusal": "I won't"})}},
		"provider's filter":  {Refused, []http.HandlerFunc{chattest.Complete("content_filter", filtered)}},
	} {
		t.Run(words, func(t *testing.T) {
			f := newFixture(t, test.script...)
			equal(t, f.ends(test.reason, words).Answer, "")
			equal(t, f.calls, nil)
		})
	}
}

func TestARunEndsWhenItsSeatIsGone(t *testing.T) {
	f := newFixture(t, call("see", "{}"))
	f.tool = func(*http.Request, seen) any { return failure(protocols.NoSeat, "it was removed") }
	f.ends(Failed, "no_seat: it was removed")
}

func TestARunEndsWhenTheDaemonHangsUp(t *testing.T) {
	f := newFixture(t, call("see", "{}"))
	f.tool = func(*http.Request, seen) any { panic(http.ErrAbortHandler) }
	f.ends(Failed, "no answer from the daemon")
}

func TestARunThatTheLedgerCannotFollowStops(t *testing.T) {
	f := newFixture(t, call("sh", "{}"))
	f.full = true
	summary, err := f.run()
	if summary.Reason != Failed || err == nil || !strings.Contains(err.Error(), "the disk is full") {
		t.Errorf("the run ended as %s with %v", summary.Reason, err)
	}
	equal(t, f.calls, nil)
}

func TestAnInterruptEndsARequestToTheModel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	f := newFixture(t, call("see", "{}"), chattest.Hang(cancel))
	f.ctx = ctx
	equal(t, f.ends(Interrupted, "interrupted").Turns, 1)
}

func TestAnInterruptEndsTheRunningCallAndThoseAfterIt(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	sleep := chattest.Tool("", "sh", `{"command":"sleep 1000"}`)
	f := newFixture(t, chattest.Call(sleep, sleep))
	f.ctx = ctx
	f.tool = func(r *http.Request, _ seen) any {
		cancel()
		<-r.Context().Done()
		return nil
	}
	f.ends(Interrupted, "interrupted")
	equal(t, len(f.calls), 1)
}

func TestWaitingForAPersonTakesNoTurns(t *testing.T) {
	f := newFixture(t, call("ask", `{"for":"help","text":"Which name?","wait_s":600}`), finish)
	f.options.MaxTurns = 2
	f.tool = func(*http.Request, seen) any {
		if len(f.calls) < 4 {
			return protocols.AskReply{ID: "q7", Status: protocols.StatusPending, Text: "pending"}
		}
		return protocols.AskReply{ID: "q7", Status: protocols.StatusDone, Text: "the person says: Ana"}
	}
	summary := f.ends(Done, "")

	equal(t, f.results(), []string{"the person says: Ana"})
	equal(t, f.calls[0].Args, `{"for":"help","text":"Which name?"}`)
	equal(t, f.calls[3].Args, `{"id":"q7","wait_s":300}`)
	equal(t, f.progress[:2], []string{
		"  1  ask Which name?",
		"     waiting for you; answer in another terminal with: usher inbox answer q7 TEXT",
	})
	if summary.Waited <= 0 || summary.Worked <= 0 {
		t.Errorf("it worked %v and waited %v", summary.Worked, summary.Waited)
	}
}

func TestTheTimeThatARequestTakesToCarryOutIsNotThePersons(t *testing.T) {
	for _, first := range []protocols.AskReply{
		{ID: "q7", Status: protocols.StatusApproved, Result: protocols.Result{State: protocols.ResultRunning}}, // by policy
		{ID: "q7", Status: protocols.StatusPending},
	} {
		f := newFixture(t, call("ask", `{"for":"candidate","name":"next"}`), finish)
		f.tool = func(*http.Request, seen) any {
			if len(f.calls) > 1 {
				f.ledger = append(f.ledger, protocols.LedgerEntry{Kind: "inbox", Time: time.Now(), Body: []byte(`{"id":"q7"}`)})
				return protocols.AskReply{ID: "q7", Status: protocols.StatusApproved, Result: protocols.Result{State: protocols.ResultDone}}
			}
			if first.Status == protocols.StatusPending { // the person takes no time
				f.ledger = []protocols.LedgerEntry{{Kind: "inbox", Time: time.Now(), Body: []byte(`{"id":"q7"}`)}}
			}
			return first
		}
		equal(t, f.ends(Done, "").Waited, 0)
		equal(t, len(f.calls), 2)
	}
}

func TestAnInterruptEndsTheWaitForAPerson(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	f := newFixture(t, call("ask", `{"for":"help","text":"?"}`))
	f.ctx = ctx
	f.tool = func(r *http.Request, _ seen) any {
		if len(f.calls) > 1 {
			cancel()
			<-r.Context().Done()
		}
		return protocols.AskReply{ID: "q7", Status: protocols.StatusPending}
	}
	f.ends(Interrupted, "interrupted")
}

func TestOnlyAnOpenAIModelIsSentTheKey(t *testing.T) {
	for backend, want := range map[string]string{"openai": "Bearer the OPENAI_API_KEY", "local": ""} {
		f := newFixture(t, finish)
		f.options.Getenv = func(name string) string { return "the " + name }
		if backend == "local" {
			f.model = chattest.StartUnix(t, finish)
			f.options.Model, f.options.BaseURL = "local:"+f.model.Socket, ""
		}
		f.ends(Done, "")
		equal(t, f.model.Requests()[0].Header.Get("Authorization"), want)
	}
}
