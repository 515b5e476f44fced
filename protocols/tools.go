package protocols

import (
	"bytes"
	_ "embed"
	"encoding/json"
)

//go:embed tools.json
var toolsJSON []byte

// Tool is a tool's definition, as a model is given it.
type Tool struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// Parameters is the JSON Schema of its arguments.
	Parameters json.RawMessage `json:"parameters"`
}

// Tools returns the definitions of see, act, sh and ask.
func Tools() []Tool {
	var compact bytes.Buffer
	var tools []Tool
	if json.Compact(&compact, toolsJSON) != nil || json.Unmarshal(compact.Bytes(), &tools) != nil {
		panic("protocols: tools.json is malformed")
	}
	return tools
}
