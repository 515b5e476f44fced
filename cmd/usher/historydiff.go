package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"usher/client"
	"usher/protocols"
)

func historyDiffCommand(a *app) *cobra.Command {
	var options client.DiffOptions
	var proposed bool
	command := &cobra.Command{
		Use:   "diff SEAT [[FROM] COMMIT]",
		Short: "Show what a commit changed, or what differs between two",
		Long:  "Show what a commit changed, by default the current one, or what differs between two.",
		Example: `  usher history diff a
  usher history diff a 7
  usher history diff a --proposal
  usher history diff a 1 main --names`,
		Args: needs("SEAT", "[FROM]", "[COMMIT]"),
		RunE: a.onSeat(func(ctx context.Context, seat *client.Seat, args [3]string) error {
			if proposed && args[2] != "" {
				return usagef("a proposal is of one commit; leave FROM out")
			} else if proposed {
				return a.showProposal(ctx, seat, args[0], client.ProposalOptions{At: args[1], Names: options.Names})
			}
			if options.From, options.To = args[1], args[2]; options.To == "" {
				options.From, options.To = "", args[1]
			}
			diff, err := seat.Diff(ctx, options)
			if err == nil {
				a.report(diff, diffText(diff))
			}
			return err
		}),
	}
	command.Flags().BoolVar(&options.Names, "names", false, "list the paths, without their contents")
	command.Flags().BoolVar(&proposed, "proposal", false, "show what an apply would change in the --work folder")
	return command
}

// diffText starts each path's line with a letter, as no line of a patch does.
func diffText(diff protocols.Diff) string {
	var text strings.Builder
	for _, c := range diff.Changes {
		var about []string
		letter := "M"
		switch {
		case c.Before == nil:
			letter, about = "A", append(about, describeFile(c.After))
		case c.After == nil:
			letter, about = "D", append(about, describeFile(c.Before))
		case describeFile(c.Before) != describeFile(c.After):
			about = append(about, describeFile(c.Before)+" → "+describeFile(c.After))
		}
		if c.NoPatch != "" {
			about = append(about, "not shown, as "+c.NoPatch)
		}
		fmt.Fprintf(&text, "%s %s", letter, c.Path)
		if len(about) > 0 {
			fmt.Fprintf(&text, " (%s)", strings.Join(about, "; "))
		}
		text.WriteString("\n" + strings.ReplaceAll(c.Patch, "\r", `\x0d`)) // or a change of line ends would not show
	}
	if diff.More > 0 {
		fmt.Fprintf(&text, "Not listed: %s.\n", count(diff.More, "more path"))
	}
	return text.String()
}

func describeFile(f *protocols.FileState) string {
	about := strings.TrimSpace(f.Type + " " + f.Mode)
	switch {
	case f.Type == "link":
		about += " to " + f.Target
	case f.Target != "":
		about += ", a hard link to " + f.Target
	}
	return about
}
