package main

import (
	"strings"

	"github.com/spf13/cobra"

	"usher/client"
	"usher/protocols"
)

func init() { register(inboxCommand) }

func inboxCommand(a *app) *cobra.Command {
	command := inboxListCommand(a)
	command.Use, command.Aliases, command.GroupID = "inbox", nil, groupAgents
	command.Short = "Read and answer what agents ask of you"
	command.Example = "  usher inbox\n  usher inbox show q1\n  usher inbox answer q1 \"Use the test account\""
	command.AddCommand(inboxListCommand(a), inboxShowCommand(a), inboxAnswerCommand(a), inboxApproveCommand(a), inboxDenyCommand(a),
		inboxResendCommand(a), inboxDropCommand(a))
	return parent(command)
}

func inboxListCommand(a *app) *cobra.Command {
	var filter client.InboxFilter
	command := &cobra.Command{
		Use:     "ls",
		Aliases: []string{"list"},
		Short:   "List the requests that wait for you",
		Example: "  usher inbox ls --all --seat a",
		Args:    needs(),
		RunE: func(command *cobra.Command, _ []string) error {
			c, err := a.connect(command.Context())
			if err != nil {
				return err
			}
			_ = c.OfferAll(command.Context()) // the inbox is worth listing without them
			items, err := c.Inbox(command.Context(), filter)
			if err != nil {
				return err
			}
			rows := [][]string{{"ID", "SEAT", "FOR", "STATUS", "ASKED", "TEXT"}}
			for _, item := range items {
				rows = append(rows, []string{item.ID, item.Seat, item.For, standing(item), localTime(item.Created), visible(oneLine(gist(item), gistWidth))})
			}
			a.report(items, table(rows))
			return nil
		},
	}
	command.Flags().BoolVar(&filter.All, "all", false, "list decided requests too")
	command.Flags().StringVar(&filter.Seat, "seat", "", "list only those of the seat `NAME`")
	return command
}

func inboxShowCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "show ID",
		Short:   "Show a request in full",
		Example: "  usher inbox show q1",
		Args:    needs("ID"),
		RunE: func(command *cobra.Command, args []string) error {
			c, err := a.connect(command.Context())
			if err != nil {
				return err
			}
			item, err := c.InboxItem(command.Context(), args[0])
			if err != nil {
				return err
			}
			changes, err := a.proposalOf(command.Context(), item)
			if err == nil {
				a.report(struct {
					protocols.InboxItem
					Proposal *protocols.Proposal `json:"proposal,omitempty"`
				}{item, changes}, strings.TrimRight(describeWhole(item, changes)+"\n"+replyHint(item), "\n"))
			}
			return err
		},
	}
}
