package openai

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	sdk "github.com/sashabaranov/go-openai"

	"usher/agent-loop/internal/chattest"
	"usher/agent-loop/internal/model"
	"usher/protocols"
)

const key = "sk-test-0123456789/abcdefghij"

// chat is a conversation with a scripted server, whose retries hardly pause.
type chat struct {
	model.Conversation
	t     *testing.T
	notes []string
}

func begin(t *testing.T, baseURL, key string, adjust ...func(*patience)) *chat {
	t.Helper()
	m, err := New("tiny", baseURL, key)
	if err != nil {
		t.Fatal(err)
	}
	m.(*server).patience.firstPause = time.Millisecond
	for _, f := range adjust {
		f(&m.(*server).patience)
	}
	c := &chat{t: t}
	c.Conversation = m.Begin(model.Setup{System: "rules", Notify: func(line string) { c.notes = append(c.notes, line) }})
	return c
}

func (c *chat) send(message model.Message) model.Reply {
	c.t.Helper()
	reply, err := c.Send(c.t.Context(), message)
	if err != nil {
		c.t.Fatal(err)
	}
	return reply
}

// fails sends a first message, and returns the error, which must hold want.
func (c *chat) fails(want string) string {
	c.t.Helper()
	_, err := c.Send(c.t.Context(), hello)
	if err == nil || !strings.Contains(err.Error(), want) {
		c.t.Fatalf("got %v, want an error with %q", err, want)
	}
	return err.Error()
}

var hello = model.Message{Text: "hello"}

func TestARequestCarriesTheModelTheKeyAndTheQuery(t *testing.T) {
	server := chattest.Start(t, chattest.Say("hi"))
	reply := begin(t, server.URL+"/?api-version=1", key+"\r\n").send(hello)
	if reply.Text != "hi" || reply.InputTokens != chattest.InputTokens || reply.OutputTokens != chattest.OutputTokens {
		t.Errorf("the reply is %+v", reply)
	}
	got := server.Requests()[0]
	if got.Model != "tiny" || got.Header.Get("Authorization") != "Bearer "+key || got.Query != "api-version=1" {
		t.Errorf("the request is %+v", got)
	}
}

func TestOnlyOpenAIsOwnHostsNeedAKey(t *testing.T) {
	for baseURL, needed := range map[string]bool{
		"":                              true,
		"https://API.openai.com:443/v1": true,
		"https://eu.api.openai.com./v1": true,
		"http://127.0.0.1:8080/v1":      false,
		"https://notapi.openai.com/v1":  false,
		"https://api.openai.com.test/":  false,
	} {
		_, err := New("tiny", baseURL, " ")
		if (err != nil) != needed || needed && !strings.Contains(err.Error(), "OPENAI_API_KEY") {
			t.Errorf("%q: %v", baseURL, err)
		}
	}
}

func TestABadBaseURLOrKeyIsRefusedWithoutBeingShown(t *testing.T) {
	for _, bad := range [][2]string{
		{"localhost:8080/hunter2", ""}, {"http://me:hunter2@[", ""}, {"ftp://me:hunter2@localhost", ""},
		{"http://:80/hunter2", ""}, {"http://localhost", "hunter2\nmore"},
	} {
		if _, err := New("tiny", bad[0], bad[1]); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: %v", bad, err)
		}
	}
}

func TestALocalModelNeedsASocket(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("model.gguf", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		"missing":    "no such file or directory; start one",
		"model.gguf": "is not a socket",
		filepath.Join(strings.Repeat("d", 110), "s"): "shorter",
	} {
		if _, err := Local(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", path, err, want)
		}
	}
}

func TestImagesFollowAllToolMessagesAndOnlyTheLastThreeAreKept(t *testing.T) {
	two := chattest.Call(chattest.Tool("a", "see", "{}"), chattest.Tool("b", "see", "{}"))
	server := chattest.Start(t, two, two, two, chattest.Say("done"))
	c := begin(t, server.URL, "")
	c.send(hello)
	shot := func(name string) model.Result {
		return model.Result{Text: "outline", Image: &protocols.Image{MIME: "image/png", Data: []byte(name)}}
	}
	c.send(model.Message{Results: []model.Result{shot("1"), {}}})
	c.send(model.Message{Results: []model.Result{shot("2"), shot("3")}})
	c.send(model.Message{Results: []model.Result{shot("4"), shot("5")}})

	for i, want := range [][]string{nil, {"1"}, {"1", "2", "3"}, {"3", "4", "5"}} {
		var got []string
		for _, message := range server.Requests()[i].Messages {
			got = append(got, message.Content.Images...)
		}
		if !slices.Equal(got, want) {
			t.Errorf("request %d has the images %q, want %q", i, got, want)
		}
	}
}

func TestAModelsOwnIDsAndReasoningGoBackToIt(t *testing.T) {
	calls := []chattest.ToolCall{chattest.Tool("call00001", "see", "{}"), chattest.Tool("", "see", "{}")}
	server := chattest.Start(t,
		chattest.Complete("stop", map[string]any{"reasoning_content": "hmm", "tool_calls": calls}), chattest.Say("done"))
	c := begin(t, server.URL, "")
	c.send(model.Message{Results: make([]model.Result, len(c.send(hello).Calls))})
	said := server.Requests()[1].Messages[2]
	if said.Reasoning != "hmm" || len(said.ToolCalls) != 2 || said.ToolCalls[0].ID != "call00001" {
		t.Errorf("the model is shown %+v", said)
	}
}

func TestContentInPartsIsRead(t *testing.T) {
	parts := []map[string]string{{"type": "text", "text": "one "}, {"type": "text", "text": "two"}}
	server := chattest.Start(t, chattest.Complete("stop", map[string]any{"content": parts}))
	if got := begin(t, server.URL, "").send(hello).Text; got != "one two" {
		t.Errorf("got %q", got)
	}
}

// Whatever a server replies, the next request is one that it would take.
func FuzzNoReplySpoilsTheHistory(f *testing.F) {
	for _, message := range []string{
		`{"content":"hi"}`, `{}`, `{"refusal":"no"}`, `{"content":[{"type":"image_url"}]}`, `{"tool_calls":[{},{}]}`,
		`{"tool_calls":[{"id":"a","function":{"name":"a.b","arguments":"{"}},{"id":"a","function":{"arguments":" null"}}]}`,
	} {
		for _, finish := range []string{"stop", "length"} {
			f.Add(fmt.Sprintf(`{"choices":[{"finish_reason":%q,"message":%s}]}`, finish, message))
		}
	}
	f.Fuzz(func(t *testing.T, body string) {
		var response sdk.ChatCompletionResponse
		if json.Unmarshal([]byte(body), &response) != nil {
			return
		}
		c := &conversation{server: &server{}, history: newHistory("rules")}
		for range 2 {
			reply, err := c.accept(response)
			if err != nil {
				return
			}
			c.history.tell(model.Message{Results: make([]model.Result, len(reply.Calls)), Text: "go on"})
		}
		request, err := json.Marshal(sdk.ChatCompletionRequest{Messages: c.history.messages})
		if err == nil {
			_, err = chattest.Parse(request)
		}
		if err != nil {
			t.Fatalf("%v in %s", err, request)
		}
	})
}
