//go:build manual

package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
)

func init() { register(manualCommand) }

// manualCommand is for make dist. Its build tag keeps a Markdown renderer out of the real program.
func manualCommand(*app) *cobra.Command {
	return &cobra.Command{
		Use:    "manual DIR",
		Short:  "Write a man page for each command",
		Hidden: true,
		Args:   needs("DIR"),
		RunE: func(command *cobra.Command, args []string) error {
			root := command.Root()
			root.DisableAutoGenTag = true
			keepLayout(root)
			return doc.GenManTree(root, &doc.GenManHeader{Source: "Usher " + version(), Manual: "Usher"}, args[0])
		},
	}
}

// keepLayout fences each help text, which is laid out for a terminal and is not Markdown.
func keepLayout(command *cobra.Command) {
	if command.Long != "" {
		command.Long = "```\n" + command.Long + "\n```"
	}
	for _, sub := range command.Commands() {
		keepLayout(sub)
	}
}
