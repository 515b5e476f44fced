package main

import (
	"github.com/spf13/cobra"

	"usher/protocols"
)

func init() { register(askCommand) }

func askCommand(a *app) *cobra.Command {
	var request protocols.AskRequest
	command := &cobra.Command{
		Use:     "ask SEAT [help] TEXT | ask SEAT host HOST,... | ask SEAT --id ID",
		Short:   "Ask a person for help or an approval, as a seat's agent would",
		GroupID: groupTools,
		Long:    "Put a request in the inbox, or ask after an earlier one. `usher inbox` answers it.",
		Example: `  usher ask a "Which account should I use?"
  usher ask a host 'example.com,*.example.org'
  usher ask a message "The build is green." --to team --subject Build
  usher ask a package jq,sqlite3 --wait 5m
  usher ask a candidate more-workers --wait 5m
  usher ask a apply "Fixes the typos"
  usher ask a remember "Invoices go to Ana"
  usher ask a --id q1 --wait 5m`,
		Args:                  needs("SEAT", "[KIND]", "[TEXT]"),
		DisableFlagsInUseLine: true,
		RunE: func(command *cobra.Command, args []string) error {
			switch {
			case (request.ID == "") == (len(args) == 1):
				return usagef("give either the TEXT of a new request, or the --id of an earlier one")
			case len(args) == 2:
				request.For, request.Text = "help", args[1]
			case len(args) == 3:
				request.For, request.Text = args[1], args[2]
			}
			return a.callTool(command.Context(), args[0], "ask", request, "")
		},
	}
	command.Flags().StringVar(&request.ID, "id", "", "ask after the request `ID`")
	command.Flags().StringVar(&request.To, "to", "", "the `DESTINATION` of a message, as the configuration names it")
	command.Flags().StringVar(&request.Subject, "subject", "", "the `SUBJECT` of a message")
	command.Flags().Var((*seconds)(&request.WaitS), "wait", "wait this long for a decision")
	return command
}
