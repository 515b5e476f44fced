package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"usher/protocols"
)

func init() { register(actCommand) }

func actCommand(a *app) *cobra.Command {
	var step protocols.Step
	var image string
	command := &cobra.Command{
		Use:     "act SEAT STEP...",
		Short:   "Click, type or open something in a seat, and print what changed",
		GroupID: groupTools,
		Long: "Do a step in a seat, wait until the application has finished, and print what changed.\n\n" + stepHelp() + `
A TARGET is a ref (e12), role:name with either side optional (button:Save, textbox, :Save),
or screen pixels (640,400).

In place of a step, give JSON, or - to read it from stdin: a request, a list of steps or one step.`,
		Example: `  usher act a open mousepad note.txt
  usher act a type "Dear Ana," --on textbox --replace
  usher act a key ctrl+s
  usher act a click button:Save
  usher act a '[{"do": "key", "keys": "ctrl+a"}, {"do": "type", "text": "Hello"}]'`,
		DisableFlagParsing: true,
		RunE: func(command *cobra.Command, args []string) error {
			words, err := parseBeside(command, args, isOpenedProgramsFlag)
			if err != nil {
				return err
			}
			if err := needs("SEAT", "STEP...")(command, words); err != nil {
				return err
			}
			request, err := a.actRequest(command.Context(), command, step, words[1:])
			if err != nil {
				return err
			}
			request.Image = request.Image || image != ""
			return a.callTool(command.Context(), words[0], "act", request, image)
		},
	}
	addStepFlags(command.Flags(), &step)
	command.Flags().StringVar(&image, "image", "", "write a PNG screenshot to `FILE` afterwards (- for stdout)")
	return command
}

func isOpenedProgramsFlag(words []string, flag string) bool {
	return len(words) > 2 && words[1] == "open" && flag != "json" && flag != "image"
}

// actRequest makes a request of the words after the seat, and the flags in step.
func (a *app) actRequest(ctx context.Context, command *cobra.Command, step protocols.Step, words []string) (protocols.ActRequest, error) {
	first := strings.TrimSpace(words[0])
	if first != "-" && !strings.HasPrefix(first, "{") && !strings.HasPrefix(first, "[") {
		step, err := parseStep(step, words, givenStepFlags(command.Flags()))
		return protocols.ActRequest{Steps: []protocols.Step{step}}, err
	}
	if len(words) > 1 || len(givenStepFlags(command.Flags())) > 0 {
		return protocols.ActRequest{}, usagef("JSON is one argument in quotes, and takes the place of a step's words and flags")
	}
	data := []byte(first)
	if first == "-" {
		var err error
		if data, err = a.readInput(ctx, "-", protocols.MaxRequest); err != nil {
			return protocols.ActRequest{}, err
		}
	}
	request, err := decodeSteps(data)
	if err != nil {
		return request, exitWith(statusUsage, err)
	}
	return request, nil
}

const byteOrderMark = "\ufeff"

// decodeSteps reads a whole request, a list of steps, or one step.
func decodeSteps(data []byte) (request protocols.ActRequest, err error) {
	data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte(byteOrderMark)))
	var fields map[string]json.RawMessage
	switch {
	case len(data) == 0:
		return request, errors.New("there is no JSON on stdin")
	case data[0] == '[' && json.Valid(data):
		data = []byte(`{"steps":` + string(data) + `}`)
	case json.Unmarshal(data, &fields) == nil && fields["do"] != nil:
		data = []byte(`{"steps":[` + string(data) + `]}`)
	}
	err = protocols.Decode(data, &request)
	return request, err
}
