package agentloop

import (
	"errors"
	"fmt"
	"strings"

	"usher/agent-loop/internal/model"
	"usher/agent-loop/internal/openai"
	"usher/internal/suggest"
)

const backends = `These work:
  --model openai:MODEL                  OpenAI, with its key in OPENAI_API_KEY
  --model openai:MODEL --base-url URL   any server with Chat Completions
  --model local:SOCKET                  such a server on a Unix socket`

// open returns the backend that the options name.
func open(o Options) (model.Model, error) {
	kind, name, colon := strings.Cut(strings.TrimSpace(o.Model), ":")
	var problem string
	switch kind {
	case "openai":
		if name != "" {
			return openai.New(name, o.BaseURL, o.Getenv("OPENAI_API_KEY"))
		}
		problem = "openai: needs a model's name after the colon."
	case "local":
		if name != "" {
			return openai.Local(name)
		}
		problem = "local: needs a socket's path after the colon."
	case "anthropic", "llama", "npu", "exec", "claude-code", "codex":
		problem = fmt.Sprintf("this version of Usher has no %s backend.", kind)
	case "":
		problem = "no model is chosen."
	default:
		problem = fmt.Sprintf("the model %.64q names no backend.", kind)
		if colon {
			problem = suggest.Unknown("backend", kind, []string{"openai", "local"})
		}
	}
	return nil, errors.New(problem + " " + backends)
}
