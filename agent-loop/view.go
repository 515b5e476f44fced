package agentloop

import (
	"encoding/json"
	"image"
	"math"

	"usher/agent-loop/internal/fit"
	"usher/agent-loop/internal/model"
	"usher/agent-loop/internal/scale"
	"usher/protocols"
)

// smallContext is the largest context, in tokens, of a model that counts as small.
const smallContext = 8192

func isSmall(c model.Config) bool { return c.Context > 0 && c.Context <= smallContext }

// view suits what a model is shown to its context, its vision and its units.
type view struct {
	config model.Config
	// task steers what a cut outline keeps.
	task   string
	screen image.Point
}

func (v view) scale() scale.Scale { return scale.Scale{Model: v.config.Scale, Screen: v.screen} }

func (v view) setup() model.Setup {
	system, tools := systemPrompt, protocols.Tools()
	if isSmall(v.config) {
		system, tools = shortPrompt, fit.ShortTools()
	}
	if v.config.Vision == model.TextOnly {
		tools = fit.WithoutImages(tools)
	}
	return model.Setup{System: system + v.scale().Prompt(), Tools: v.scale().Tools(tools), Screen: v.screen}
}

// args returns a call's arguments as the seat is to get them.
func (v view) args(call model.Call) ([]byte, error) {
	args, err := v.scale().Args(call.Tool, call.Args)
	var fields map[string]json.RawMessage
	if (v.config.ImageFormat == "" && v.config.ImageScale == 0) || !givesOutline(call) || json.Unmarshal(args, &fields) != nil || fields == nil {
		return args, err
	}
	fields["format"], _ = json.Marshal(v.config.ImageFormat) // all of it is plain data
	fields["scale"], _ = json.Marshal(v.config.ImageScale)
	args, _ = json.Marshal(fields)
	return args, err
}

// room is how many tokens one message may bring: a quarter of the context, which
// leaves the rest to the prompt, the last turns and the reply.
func (v view) room() int {
	if v.config.Context == 0 {
		return math.MaxInt
	}
	return v.config.Context / 4
}

// outline fits a screen that is sent as a message.
func (v view) outline(text string) string { return fit.Outline(text, v.task, v.room()) }

// show fits the results of a turn's calls. The long ones share what the short ones leave.
func (v view) show(calls []model.Call, results []model.Result) {
	share := v.room() / max(len(results), 1)
	spare, long := 0, 0
	for i := range results {
		result := &results[i]
		result.Text = v.scale().Text(result.Text, result.Image)
		if tokens := fit.Tokens(result.Text); tokens > share {
			long++
		} else {
			spare += share - tokens
		}
	}
	for i, call := range calls {
		result := &results[i]
		if long > 0 && givesOutline(call) {
			result.Text = fit.Outline(result.Text, v.task, share+spare/long)
		} else if long > 0 {
			result.Text = fit.Text(result.Text, share+spare/long)
		}
		if result.Image != nil && v.config.Vision == model.TextOnly {
			result.Text, result.Image = result.Text+noImage, nil
		}
	}
}

func givesOutline(call model.Call) bool {
	what := parse[protocols.SeeRequest](call.Args).What
	return call.Tool == "act" || call.Tool == "see" && (what == "" || what == "screen")
}
