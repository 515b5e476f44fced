package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"usher/internal/input"
	"usher/internal/suggest"
	"usher/protocols"
)

const (
	playVersion = 1
	maxPlayFile = 64 << 20
)

// savedCall is a line of a file of saved calls.
type savedCall struct {
	line int
	tool string
	args json.RawMessage
}

// parseCalls reads and checks a whole file of saved calls.
func parseCalls(name string, data []byte) ([]savedCall, error) {
	var calls []savedCall
	number, first := 0, true
	for line := range bytes.Lines(bytes.TrimPrefix(data, []byte(byteOrderMark))) {
		number++
		if line = bytes.TrimSpace(line); len(line) == 0 {
			continue
		}
		call, err := parseCall(line, first)
		if err != nil {
			return nil, protocols.Errorf(protocols.BadRequest, "%s, line %d: %s", name, number, message(err))
		}
		if call.tool != "" {
			call.line = number
			calls = append(calls, call)
		}
		first = false
	}
	if len(calls) == 0 {
		return nil, protocols.Errorf(protocols.BadRequest, `%s has no calls; write one on each line, such as {"tool": "see"}`, name)
	}
	return calls, nil
}

// parseCall reads a line. For the one that gives the version, the call has no tool.
func parseCall(line []byte, first bool) (savedCall, error) {
	var header struct {
		Version any `json:"version"`
	}
	if json.Unmarshal(line, &header) == nil && header.Version != nil {
		switch version, isNumber := header.Version.(float64); {
		case !first:
			return savedCall{}, errors.New("only the first line can give the version")
		case !isNumber:
			return savedCall{}, fmt.Errorf(`the version is a number; write {"version": %d}`, playVersion)
		case version != playVersion:
			return savedCall{}, fmt.Errorf("the file has version %g, and this Usher plays version %d; upgrade Usher", version, playVersion)
		case protocols.Decode(line, &header) != nil:
			return savedCall{}, errors.New("the version stands alone on its line; put the call on the next")
		}
		return savedCall{}, nil
	}
	var call struct {
		Tool string          `json:"tool"`
		Args json.RawMessage `json:"args"`
	}
	if err := protocols.Decode(line, &call); err != nil {
		return savedCall{}, err
	}
	return savedCall{tool: call.Tool, args: call.Args}, checkCall(call.Tool, call.Args)
}

// checkCall finds the faults that show without a seat.
func checkCall(tool string, args json.RawMessage) error {
	switch tool {
	case "see":
		return protocols.Decode(args, new(protocols.SeeRequest))
	case "ask":
		return protocols.Decode(args, new(protocols.AskRequest))
	case "sh":
		var request protocols.ShRequest
		if err := protocols.Decode(args, &request); err != nil || request.Command != "" {
			return err
		}
		return errors.New(`sh needs a "command"`)
	case "act":
		var request protocols.ActRequest
		if err := protocols.Decode(args, &request); err != nil {
			return err
		}
		return checkSteps(request.Steps)
	case "":
		return errors.New(`"tool" is missing; a call looks like {"tool": "sh", "args": {"command": "ls"}}`)
	}
	return errors.New(suggest.Unknown("tool", tool, []string{"see", "act", "sh", "ask"}))
}

func checkSteps(steps []protocols.Step) error {
	if len(steps) == 0 {
		return errors.New(`act needs "steps"`)
	}
	for _, step := range steps {
		if _, err := findStepForm(step.Do); err != nil {
			return err
		}
		if step.Keys != "" {
			if _, err := input.ParseChords(step.Keys); err != nil {
				return err
			}
		}
	}
	return nil
}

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

// message is an error's text without its code.
func message(err error) string {
	if refusal, ok := errors.AsType[*protocols.Error](err); ok {
		return refusal.Message
	}
	return err.Error()
}
