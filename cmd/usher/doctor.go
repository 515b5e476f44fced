package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"usher/internal/daemon/doctor"
)

func init() { register(doctorCommand) }

func doctorCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "doctor",
		Short:   "Try everything that Usher needs, and print the cure for what fails",
		Long:    "Try everything that Usher needs of this machine, and print the command that cures what\nfails. The exit status is 1 if anything does.",
		GroupID: groupDaemon,
		Example: "  usher doctor",
		Args:    needs(),
		RunE: func(command *cobra.Command, _ []string) error {
			checks := doctor.Run(command.Context())
			if err := command.Context().Err(); err != nil {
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
}
