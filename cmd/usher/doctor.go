package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"usher/internal/daemon/doctor"
	"usher/internal/home"
)

func init() { register(doctorCommand) }

func doctorCommand(a *app) *cobra.Command {
	var model modelFlags
	var selfTest bool
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Try everything that Usher needs, and print the cure for what fails",
		Long: "Try everything that Usher needs of this machine, and print the command that cures what\nfails. The exit status is 1 if anything does.\n\n" +
			"With --model it tries that model instead: a tool call, an image and a long prompt. That takes\n" +
			"about ten requests, which a paid model charges for.\n\n" +
			"With --self-test it makes seats of its own, looks for a way out of them, and runs into each cap.",
		GroupID: groupDaemon,
		Example: "  usher doctor\n  usher doctor --self-test\n  usher doctor --model openai:qwen3 --base-url http://127.0.0.1:11434/v1",
		Args:    needs(),
		RunE: func(command *cobra.Command, _ []string) error {
			checks, err := a.examine(command, &model, selfTest)
			if err := cmp.Or(err, command.Context().Err()); err != nil {
				return err
			}
			var text strings.Builder
			failed := 0
			for _, check := range checks {
				mark := "ok"
				if !check.OK {
					mark = "FAIL"
					failed++
				}
				fmt.Fprintf(&text, "%-4s  %-13s  %s\n", mark, check.Name, check.Detail)
				if check.Cure != "" {
					fmt.Fprintf(&text, "      %-13s  %s\n", "to cure it:", check.Cure)
				}
			}
			a.report(map[string]any{"ok": failed == 0, "checks": checks}, text.String())
			if failed > 0 {
				return fmt.Errorf("%s failed", count(failed, "check"))
			}
			return nil
		},
	}
	model.add(command, "try the model with this `SPEC`, as for usher run")
	command.Flags().BoolVar(&selfTest, "self-test", false, "prove the fence from inside a seat")
	return command
}

// examine tries the machine or its fence, or a model if a flag speaks of one.
func (a *app) examine(command *cobra.Command, model *modelFlags, selfTest bool) (checks []doctor.Check, err error) {
	switch ofModel := *model != (modelFlags{}) || command.Flags().Changed("model"); {
	case ofModel && selfTest:
		return nil, usagef("--self-test needs no model; give one of the two")
	case selfTest && home.Remote() != "":
		return nil, refuseRemote("usher doctor --self-test")
	case selfTest:
		return doctor.SelfTest(command.Context()), nil
	case !ofModel:
		return doctor.Run(command.Context()), nil
	}
	loop, err := a.newLoop(model, nil, nil)
	if err != nil {
		return nil, err
	}
	a.note("Trying %s with a tool call, an image and a long prompt.", model.spec)
	for _, check := range loop.Examine(command.Context()) {
		checks = append(checks, doctor.Check(check))
	}
	return checks, nil
}
