// Package openai is the backend for OpenAI's two APIs, Chat Completions and Responses,
// at OpenAI or at any server that has one of them, over TCP or a Unix socket.
package openai

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"regexp"

	sdk "github.com/sashabaranov/go-openai"

	"usher/agent-loop/internal/dialog"
	"usher/agent-loop/internal/endpoint"
	"usher/agent-loop/internal/model"
)

// UsualModel is the one for a person who has a key and has named none.
const UsualModel = "gpt-6.2-sol"

// Host is that of the maker's own service.
const Host = "api.openai.com"

var maker = endpoint.Maker{Name: "OpenAI", Host: Host, Path: "/v1", KeyVariable: "OPENAI_API_KEY", Inspect: inspect}

// New returns a model at a base URL or on a socket, and with neither at OpenAI. It
// sends nothing. An empty name is taken by llama-server and vLLM for the model that they serve.
func New(c model.Config) (model.Model, error) {
	server, err := endpoint.New(maker, c)
	if err != nil {
		return nil, err
	}
	if c.API == "" {
		c.API = usualAPI(c, server)
	}
	switch {
	case c.API != model.Chat && c.API != model.Responses:
		return nil, fmt.Errorf("there is no API %.40q; it is %s or %s", c.API, model.Chat, model.Responses)
	case c.API == model.Responses && c.Constrain:
		return nil, errors.New(`constrain works through Chat Completions; set api = "chat", or constrain = false`)
	}
	connect := func(sender *endpoint.Sender) dialog.API {
		config := sdk.DefaultConfig(c.Key)
		config.BaseURL, config.HTTPClient = server.BaseURL(), sender
		shared := client{Client: sdk.NewClientWithConfig(config), config: c, sender: sender}
		if c.API == model.Responses {
			return &responses{shared}
		}
		return &chat{client: shared, own: server.Own}
	}
	return &dialog.Backend{Config: c, Server: server, Connect: connect, NoComputerTool: c.API == model.Chat}, nil
}

// Local is New for a socket that somebody else's server must be listening on already.
func Local(c model.Config) (model.Model, error) {
	m, err := New(c)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(c.Socket)
	if err != nil {
		return nil, fmt.Errorf("no model server at %q: %w; start one that listens there", c.Socket, errors.Unwrap(err))
	}
	if info.Mode().Type() != fs.ModeSocket {
		return nil, fmt.Errorf("%q is not a socket; give the Unix socket that a model server listens on", c.Socket)
	}
	return m, nil
}

// usualAPI is Chat Completions, which every server has, except where Responses is
// better or needed: only that keeps a model's reasoning between calls, has the
// computer tool, and lets the newest models call tools.
func usualAPI(c model.Config, server *endpoint.Server) string {
	withTools := sdk.ChatCompletionRequest{Model: c.Name, ReasoningEffort: c.Effort, Tools: make([]sdk.Tool, 1)}
	needed := errors.Is(sdk.NewReasoningValidator().Validate(withTools), sdk.ErrReasoningToolsRequireResponses)
	if !c.Constrain && (server.Own || c.Socket == "" && (c.Native || needed)) {
		return model.Responses
	}
	return model.Chat
}

// client is what the two APIs share.
type client struct {
	*sdk.Client
	config model.Config
	sender *endpoint.Sender
}

// cost returns the price that a router such as OpenRouter adds to the usage.
func (c client) cost() *float64 {
	var body struct{ Usage struct{ Cost *float64 } }
	if json.Unmarshal(c.sender.Body(), &body) != nil {
		return nil
	}
	return body.Usage.Cost
}

// inspect finds the failures that come with a status of 200: a response that stops
// short, and one whose generation failed.
func inspect(body []byte) error {
	var response struct{ Error *struct{ Code any } }
	err := json.Unmarshal(body, &response)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok && int(syntax.Offset) == len(body) && len(body) != 1 {
		return io.ErrUnexpectedEOF
	}
	if err != nil || response.Error == nil {
		return nil
	}
	failure := &endpoint.Failure{Status: http.StatusBadRequest, Body: body}
	switch code := response.Error.Code; code {
	case "server_error":
		failure.Status = http.StatusInternalServerError
	case "rate_limit_exceeded":
		failure.Status = http.StatusTooManyRequests
	default:
		if status, ok := code.(float64); ok && status >= 400 && status < 600 { // OpenRouter
			failure.Status = int(status)
		}
	}
	return failure
}

var policyCode = regexp.MustCompile(`"code": ?"(invalid_prompt|content_filter|\w+_policy|\w*policy_violation)"`)

// failed returns a request that the provider's filter stopped as a refusal, and any other error as it is.
func failed(err error) (dialog.Answer, error) {
	if failure, ok := errors.AsType[*endpoint.Failure](err); ok {
		if code := policyCode.FindSubmatch(failure.Body); code != nil {
			text := fmt.Sprintf("its provider's filter stopped the request (%s)", code[1])
			return dialog.Answer{Stop: model.Refused, Turn: dialog.Turn{Text: text}}, nil
		}
	}
	return dialog.Answer{}, err
}
