package client

import (
	"slices"

	"usher/internal/suggest"
	"usher/protocols"
)

var tools = []string{"see", "act", "sh", "ask"}

// checkTool keeps a name that a model made up from reaching another of the
// seat's routes.
func checkTool(name string) *protocols.Error {
	if slices.Contains(tools, name) {
		return nil
	}
	return &protocols.Error{
		Code:    protocols.BadRequest,
		Message: suggest.Unknown("tool", name, tools) + " The tools are see, act, sh and ask",
	}
}
