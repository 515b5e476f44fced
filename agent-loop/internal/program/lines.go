package program

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"usher/agent-loop/internal/model"
	"usher/internal/suggest"
	"usher/protocols"
)

// version is that of the lines' format, which docs/backends.md describes. Fields may
// be added to a request without raising it.
const version = 1

type request struct {
	Version int `json:"version"`
	// Setup is in the first request only.
	Setup   *setup   `json:"setup,omitempty"`
	Results []result `json:"results"`
	Text    string   `json:"text"`
}

type setup struct {
	System    string           `json:"system"`
	Tools     []protocols.Tool `json:"tools"`
	Seat      string           `json:"seat"`
	Screen    [2]int           `json:"screen"`
	Context   int              `json:"context,omitempty"`
	MaxImages int              `json:"max_images,omitempty"`
	MaxOutput int              `json:"max_output,omitempty"`
	Effort    string           `json:"effort,omitempty"`
	Constrain bool             `json:"constrain,omitempty"`
	Fallbacks []string         `json:"fallbacks,omitempty"`
	Extra     map[string]any   `json:"extra,omitempty"`
}

func setupOf(s model.Setup, c model.Config) *setup {
	return &setup{
		System: s.System, Tools: s.Tools, Seat: s.Seat, Screen: [2]int{s.Screen.X, s.Screen.Y}, Context: c.Context, MaxImages: c.MaxImages,
		MaxOutput: c.MaxOutput, Effort: c.Effort, Constrain: c.Constrain, Fallbacks: c.Fallbacks, Extra: c.Extra,
	}
}

type result struct {
	ID      string           `json:"id,omitempty"`
	Text    string           `json:"text"`
	IsError bool             `json:"is_error"`
	Image   *protocols.Image `json:"image,omitempty"`
}

type reply struct {
	Version int    `json:"version"`
	Text    string `json:"text"`
	Calls   []struct {
		ID   string `json:"id"`
		Tool string `json:"tool"`
		// Args is an object, or a string that holds one as a model wrote it.
		Args json.RawMessage `json:"args"`
	} `json:"calls"`
	Stop  string `json:"stop"`
	Model string `json:"model"`
	Usage struct {
		InputTokens      int      `json:"input_tokens"`
		OutputTokens     int      `json:"output_tokens"`
		CacheReadTokens  int      `json:"cache_read_tokens"`
		CacheWriteTokens int      `json:"cache_write_tokens"`
		Cost             *float64 `json:"cost"`
	} `json:"usage"`
	Error string `json:"error"`
}

// maxUsage bounds a turn's tokens and dollars, so that their sums stay in range.
const maxUsage = 10_000_000

var stops = map[string]model.Stop{"finished": model.Finished, "cut": model.Cut, "refused": model.Refused}

// parseReply's error completes "the program".
func parseReply(line []byte) (model.Reply, error) {
	line = bytes.TrimPrefix(line, []byte("\ufeff"))
	// The version comes first, since a newer format may have other fields.
	var header struct{ Version any }
	if json.Unmarshal(line, &header) != nil {
		return model.Reply{}, errors.New("wrote a line that is not a JSON object; write each reply on one line, and all else to stderr")
	}
	if header.Version != nil && header.Version != float64(version) {
		return model.Reply{}, fmt.Errorf("speaks version %.20v, and this Usher speaks version %d", header.Version, version)
	}
	var r reply
	if refusal, ok := errors.AsType[*protocols.Error](protocols.Decode(line, &r)); ok {
		return model.Reply{}, fmt.Errorf("wrote a line that is no reply: %s", refusal.Message)
	}
	stop, known := stops[cmp.Or(r.Stop, "finished")]
	u := r.Usage
	amounts := []float64{float64(u.InputTokens), float64(u.OutputTokens), float64(u.CacheReadTokens), float64(u.CacheWriteTokens), *cmp.Or(u.Cost, new(0.0))}
	switch {
	case r.Error != "":
		return model.Reply{}, fmt.Errorf("failed: %.2000s", r.Error)
	case !known:
		return model.Reply{}, errors.New("gave an " + suggest.Unknown("stop", r.Stop, []string{"finished", "cut", "refused"}))
	case slices.Min(amounts) < 0 || slices.Max(amounts) > maxUsage:
		return model.Reply{}, fmt.Errorf("gave a usage that is not from 0 to %d", maxUsage)
	}
	parsed := model.Reply{
		Text: r.Text, Stop: stop, Model: r.Model, Cost: u.Cost, InputTokens: u.InputTokens, OutputTokens: u.OutputTokens,
		CacheReadTokens: u.CacheReadTokens, CacheWriteTokens: u.CacheWriteTokens,
	}
	if stop != model.Finished {
		return parsed, nil
	}
	for _, call := range r.Calls {
		args := []byte(call.Args)
		if written := ""; json.Unmarshal(args, &written) == nil {
			args = []byte(written)
		}
		parsed.Calls = append(parsed.Calls, model.Call{ID: call.ID, Tool: call.Tool, Args: args})
	}
	return parsed, nil
}
