package main

import (
	"github.com/spf13/cobra"

	"usher/client"
)

func seatResetCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "reset NAME",
		Short: "Give a seat an empty $HOME and new processes, and keep its workspace",
		Long: "End a seat's programs and a running act or sh, and delete all that is in its $HOME: browser profiles,\n" +
			"logins, and what pip and npm installed. That cannot be undone. /workspace, its history and the\n" +
			"seat's settings stay, and the agent's next reply tells it of the reset.",
		Example: "  usher seat reset a",
		Args:    needs("NAME"),
		RunE: func(command *cobra.Command, args []string) error {
			text := "The seat " + args[0] + " has an empty $HOME and no programs. Its /workspace is as it was."
			return a.tellSeat(command.Context(), args[0], text, func(seat *client.Seat) error { return seat.Reset(command.Context()) })
		},
	}
}
