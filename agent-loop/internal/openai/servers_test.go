package openai

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"usher/agent-loop/internal/endpoint"
	"usher/agent-loop/internal/model"
	"usher/internal/chattest"
)

func TestTheAPIFollowsFromTheServerAndTheModel(t *testing.T) {
	const other = "http://127.0.0.1:1/v1"
	for _, test := range []struct {
		config model.Config
		want   string
	}{
		{model.Config{Key: key}, model.Responses},
		{model.Config{Key: key, Constrain: true}, model.Chat},
		{model.Config{BaseURL: other, Name: "qwen3"}, model.Chat},
		{model.Config{BaseURL: other, Name: "gpt-6-sol"}, model.Responses},
		{model.Config{BaseURL: other, Native: true}, model.Responses},
		{model.Config{Socket: "socket", Native: true}, model.Chat},
		{model.Config{Socket: "relay", BaseURL: "https://api.openai.com/v1", Key: key}, model.Responses},
	} {
		server, err := endpoint.New(maker, test.config)
		if err != nil || usualAPI(test.config, server) != test.want {
			t.Errorf("%+v: got %v, want %s", test.config, err, test.want)
		}
	}
}

func TestAReasoningModelGetsTheOutputCapUnderItsNewerName(t *testing.T) {
	server := chattest.Start(t, chattest.Say("hi"))
	begin(t, server, model.Config{Name: "gpt-5", MaxOutput: 99}).send(hello)
	if got := server.Requests()[0]; got.Field("max_completion_tokens") != "99" || got.Field("max_tokens") != "" {
		t.Errorf("the request is %s", got.Body)
	}
}

func TestAModelThatNeedsResponsesIsNamedWithTheCure(t *testing.T) {
	server := chattest.Start(t, chattest.Fail(400, "Function tools are not supported for this model. Use /v1/responses."))
	begin(t, server, model.Config{Name: UsualModel}).fails(`set api = "responses"`)
}

func TestARoutersCostCacheAndModelAreRead(t *testing.T) {
	server := chattest.Start(t, chattest.Raw(200, `{"model":"served","choices":[{"message":{"content":"hi"}}],
		"usage":{"prompt_tokens":9,"cost":0.25,"prompt_tokens_details":{"cached_tokens":4}}}`))
	if got := begin(t, server, model.Config{}).send(hello); got.Cost == nil || *got.Cost != 0.25 || got.CacheReadTokens != 4 || got.Model != "served" {
		t.Errorf("got %+v", got)
	}
}

func TestAResponseThatFailedIsRetriedOrExplained(t *testing.T) {
	failed := func(code string) http.HandlerFunc {
		body := fmt.Sprintf(`{"status":"failed","output":[],"error":{"code":%q,"message":"It broke."}}`, code)
		return chattest.Raw(200, body, "X-Request-Id", "req_1", "Retry-After-Ms", "1")
	}
	server := chattest.Start(t, failed("server_error"), failed("rate_limit_exceeded"), failed("invalid_image"))
	begin(t, server, model.Config{API: model.Responses}).fails("It broke.")
	if got := len(server.Requests()); got != 3 {
		t.Errorf("%d requests, want 3", got)
	}
}

func TestAConstrainedRequestHasASchemaWithTheToolBeforeItsArguments(t *testing.T) {
	server := chattest.Start(t, chattest.Say(`{"tool":"sh","args":{"command":"ls"}}`), chattest.Say(`{"answer":"Empty."}`))
	c := begin(t, server, model.Config{Constrain: true})
	c.send(hello)
	c.send(model.Message{Results: []model.Result{{Text: "exit 0"}}})
	request := server.Requests()[1]
	for _, test := range [][2]string{
		{request.Field("response_format"), `"schema":{"anyOf":[{"type":"object","properties":{"tool":{"type":"string","enum":["see"]},"args":{"type":"object"`},
		{request.Messages[0].Content.Text, "\nsh: Run a bash command"},
		{request.Text(), `{"tool": "sh", "args": {"command":"ls"}}` + "\n" + resultCaption + "exit 0"},
	} {
		if !strings.Contains(test[0], test[1]) {
			t.Errorf("%s is not in %s", test[1], test[0])
		}
	}
}

func TestAConstrainedReplyIsReadEvenIfTheServerIgnoredTheSchema(t *testing.T) {
	for said, want := range map[string]string{
		`{"answer": "Saved."}`: "Saved. []",
		"Saved.":               "Saved. []",
		`{"tool": "see", "args": {"image": true}}`:  ` [see {"image": true}]`,
		"```json\n{\"tool\": \"see\"}\n```":         " [see ]",
		`{"tool": "sh", "args": {"command": "rm -r`: ` [ {"tool": "sh", "args": {"command": "rm -r]`,
	} {
		turn := readConstrained(said)
		var calls []string
		for _, call := range turn.Calls {
			calls = append(calls, call.Name+" "+call.Args)
		}
		if got := fmt.Sprint(turn.Text, " ", calls); got != want {
			t.Errorf("%s: got %s, want %s", said, got, want)
		}
	}
}

// likeOllama drops the oldest messages after the system's until the prompt fits, and
// counts what is left. The model calls a tool only if it has seen its task.
func likeOllama(t *testing.T, window int) *chattest.Server {
	return chattest.Play(t, func(request chattest.Request) http.HandlerFunc {
		message := map[string]any{"tool_calls": []chattest.ToolCall{chattest.Tool("", "see", "{}")}}
		for request.Tokens() > window && len(request.Messages) > 2 {
			request.Messages = append(request.Messages[:1:1], request.Messages[2:]...)
			message = map[string]any{"content": "What was I to do?"}
		}
		body, _ := json.Marshal(map[string]any{
			"system_fingerprint": "fp_ollama", "choices": []any{map[string]any{"message": message}},
			"usage": map[string]int{"prompt_tokens": min(request.Tokens(), window)},
		})
		return chattest.Raw(200, string(body))
	})
}

func TestAPromptThatOllamaCutIsNoticedAndAskedAgainShorter(t *testing.T) {
	for window, notes := range map[int]int{4096: 1, 8192: 1, 32768: 0} {
		c := begin(t, likeOllama(t, window), model.Config{})
		c.send(hello)
		for turn := range 20 {
			if reply := c.send(model.Message{Results: []model.Result{{Text: strings.Repeat("- button \"OK\" [ref=e12]\n", 50)}}}); len(reply.Calls) != 1 {
				t.Fatalf("with %d tokens, turn %d gave %+v", window, turn, reply)
			}
		}
		if len(c.notes) != notes || (notes > 0 && !strings.Contains(c.notes[0], "OLLAMA_CONTEXT_LENGTH")) {
			t.Errorf("with %d tokens, the notes are %q", window, c.notes)
		}
	}
}

func TestATaskThatOllamaCutsIsAnErrorWithTheCure(t *testing.T) {
	_, err := begin(t, likeOllama(t, 4096), model.Config{}).Send(t.Context(), model.Message{Text: strings.Repeat("a word ", 5000)})
	if err == nil || !strings.Contains(err.Error(), "cut the prompt without saying so; start Ollama with OLLAMA_CONTEXT_LENGTH") {
		t.Errorf("got %v", err)
	}
}

// Whatever a server replies, the next request is one that it would take.
func FuzzNoReplySpoilsTheHistory(f *testing.F) {
	for _, message := range []string{
		`{"content":"hi"}`, `{}`, `{"refusal":"no"}`, `{"content":[{"type":"image_url"}]}`, `{"tool_calls":[{},{}]}`, `{"content":"{\"args\":1}"}`,
		`{"tool_calls":[{"id":"a","function":{"name":"a.b","arguments":"{"}},{"id":"a","function":{"arguments":" null"}}]}`,
	} {
		for _, finish := range []string{"stop", "length"} {
			f.Add(fmt.Sprintf(`{"choices":[{"finish_reason":%q,"message":%s}]}`, finish, message))
		}
	}
	f.Fuzz(func(t *testing.T, body string) {
		if inspect([]byte(body)) != nil {
			return
		}
		server := chattest.Play(t, func(chattest.Request) http.HandlerFunc { return chattest.Raw(200, body) })
		for _, constrain := range []bool{false, true} {
			c, message := begin(t, server, model.Config{Constrain: constrain}), hello
			for range 3 {
				reply, err := c.Send(t.Context(), message)
				if err != nil {
					break
				}
				message = model.Message{Results: make([]model.Result, len(reply.Calls)), Text: "go on"}
			}
		}
	})
}
