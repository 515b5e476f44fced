package main

import (
	"encoding/json"
	"strings"

	"usher/protocols"
)

// describeCall words a call for a line of progress.
func describeCall(tool string, args json.RawMessage) string {
	var known struct {
		Steps         []protocols.Step
		Command, Text string
	}
	_ = json.Unmarshal(args, &known) // arguments of another shape are shown as they are
	var steps []string
	for _, step := range known.Steps {
		steps = append(steps, describeStep(step))
	}
	detail := strings.Join(steps, ", ") + known.Command + known.Text
	if detail == "" && string(args) != "{}" {
		detail = string(args)
	}
	return strings.TrimSpace(tool + " " + detail)
}
