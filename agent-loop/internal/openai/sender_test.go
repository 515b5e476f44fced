package openai

import (
	"context"
	"encoding/base64"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"usher/agent-loop/internal/chattest"
	"usher/agent-loop/internal/model"
)

func TestPassingFailuresAreRetried(t *testing.T) {
	for name, failure := range map[string]http.HandlerFunc{
		"429":          chattest.Fail(429, "slow down"),
		"502":          chattest.Raw(502, "<html>"),
		"503":          chattest.Fail(503, "Loading model"),
		"504":          chattest.Raw(504, ""),
		"no reply":     chattest.Drop,
		"half a reply": chattest.Raw(200, `{"choices":[`, "Content-Length", "1000"),
	} {
		t.Run(name, func(t *testing.T) {
			server := chattest.Start(t, failure, failure, chattest.Say("hi"))
			c := begin(t, server.URL, "")
			if reply := c.send(hello); reply.Text != "hi" || len(c.notes) != 2 {
				t.Errorf("got %+v after the notes %q", reply, c.notes)
			}
			if got := len(server.Requests()[2].Messages); got != 2 {
				t.Errorf("the retry has %d messages, want 2", got)
			}
		})
	}
}

func TestLastingFailuresAreNotRetried(t *testing.T) {
	for want, failure := range map[string]http.HandlerFunc{
		"400 Bad Request: too long":            chattest.Fail(400, "too\nlong"),
		"wrong key; set OPENAI_API_KEY":        chattest.Fail(401, "wrong key."),
		"page not found; check the model":      chattest.Raw(404, "page not found"),
		"500 Internal Server Error: no images": chattest.Fail(500, "no images"),
		"pay up; check your quota":             chattest.Raw(429, `{"error":{"message":"pay up","code":"insufficient_quota"}}`),
		"tomorrow; check your quota":           chattest.Fail(429, "tomorrow", "Retry-After", "86400"),
		"other than a chat completion":         chattest.Raw(200, "<html>"),
		"has no choices":                       chattest.Raw(200, "{}"),
		"over 16 MiB":                          chattest.Raw(200, strings.Repeat(" ", maxResponse+1)),
		"redirects":                            chattest.Raw(307, "", "Location", "/elsewhere"),
	} {
		t.Run(want, func(t *testing.T) { begin(t, chattest.Start(t, failure).URL, "").fails(want) })
	}
}

func TestRetriesComeToAnEnd(t *testing.T) {
	server := chattest.Start(t, slices.Repeat([]http.HandlerFunc{chattest.Fail(503, "overloaded")}, 6)...)
	begin(t, server.URL, "").fails("503 Service Unavailable: overloaded")
	if got := len(server.Requests()); got != 6 {
		t.Errorf("%d requests, want 6", got)
	}
}

func TestRetryAfterSetsThePauseAndAnInterruptEndsIt(t *testing.T) {
	m, err := New("tiny", chattest.Start(t, chattest.Fail(429, "later", "Retry-After", "59")).URL, "")
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var note string
	_, err = m.Begin(model.Setup{System: "rules", Notify: func(line string) { note = line; cancel() }}).Send(ctx, hello)
	if !errors.Is(err, context.Canceled) || !strings.Contains(note, "429 Too Many Requests; trying again in 59s") {
		t.Errorf("got %v after the note %q", err, note)
	}
}

func TestAServerThatNeverAnswersTimesOut(t *testing.T) {
	// No script, which would fail the test for a request that is cut as it is sent.
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-t.Context().Done() }))
	t.Cleanup(server.Close)
	c := begin(t, server.URL, "", func(p *patience) { p.attempt = 20 * time.Millisecond })
	c.fails("did not answer in time")
	if len(c.notes) != 0 {
		t.Errorf("it was retried: %q", c.notes)
	}
}

func TestARefusedConnectionIsRetriedOnlyIfTheServerWasThere(t *testing.T) {
	server := httptest.NewServer(chattest.Say("hi"))
	old := begin(t, server.URL, "")
	old.send(hello)
	server.Close()
	fresh := begin(t, server.URL, "")
	fresh.fails("connection refused; check that it runs")
	old.fails("connection refused")
	if len(fresh.notes) != 0 || len(old.notes) != usualPatience.retries {
		t.Errorf("the notes are %q and %q", fresh.notes, old.notes)
	}
}

func TestAKeyThatAServerEchoesIsHidden(t *testing.T) {
	for name, echo := range map[string]http.HandlerFunc{
		"in a message":  chattest.Fail(401, "Incorrect API key: "+key),
		"in a page":     chattest.Raw(403, "<p>Bearer "+key),
		"in other JSON": chattest.Raw(400, `{"detail":"`+strings.ReplaceAll(key, "/", `\/`)+`"}`),
		"at the cut":    chattest.Fail(400, strings.Repeat("x", 490)+key),
	} {
		t.Run(name, func(t *testing.T) {
			if got := begin(t, chattest.Start(t, echo).URL, key).fails("[hidden]"); strings.Contains(got, key[:7]) {
				t.Errorf("the key shows: %s", got)
			}
		})
	}
}

func TestAKeyInAReplyIsHiddenButAPlaceholderIsNot(t *testing.T) {
	for key, want := range map[string]string{key: "[hidden]", "ollama": "ollama"} {
		server := chattest.Start(t, chattest.Complete("tool_calls", map[string]any{
			"content": key, "tool_calls": []chattest.ToolCall{chattest.Tool("a", "sh", `{"command":"`+key+`"}`)},
		}))
		reply := begin(t, server.URL, key).send(hello)
		if reply.Text != want || string(reply.Calls[0].Args) != `{"command":"`+want+`"}` {
			t.Errorf("got %q and %s, want %q in both", reply.Text, reply.Calls[0].Args, want)
		}
	}
}

func TestCredentialsInABaseURLAreSentButNeverShown(t *testing.T) {
	basic := base64.StdEncoding.EncodeToString([]byte("ana:hunter2"))
	live := chattest.Start(t, chattest.Fail(401, "not hunter2, "+basic+" or ?token=sesame"))
	dead := httptest.NewServer(nil)
	dead.Close()
	for _, base := range []string{live.URL, dead.URL + "/sesame"} {
		got := begin(t, strings.Replace(base, "//", "//ana:hunter2@", 1)+"?token=sesame", "").fails("at http://127.0.0.1:")
		if strings.Contains(got, "hunter2") || strings.Contains(got, basic) || strings.Contains(got, "sesame") {
			t.Errorf("a credential shows: %s", got)
		}
	}
	if got := live.Requests()[0].Header.Get("Authorization"); got != "Basic "+basic {
		t.Errorf("Authorization is %q", got)
	}
}
