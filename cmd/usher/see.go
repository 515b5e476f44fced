package main

import (
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"usher/protocols"
)

func init() { register(seeCommand) }

func seeCommand(a *app) *cobra.Command {
	var request protocols.SeeRequest
	var image, region string
	var noTree bool
	command := &cobra.Command{
		Use:     "see SEAT",
		Short:   "Read a seat's screen as an outline, or take a screenshot",
		GroupID: groupTools,
		Example: `  usher see a
  usher see a --find button:Save
  usher see a --image screen.png --marks
  usher see a --what log --query warning
  usher see a --what package --query bash`,
		Args: needs("SEAT"),
		RunE: func(command *cobra.Command, args []string) (err error) {
			if request.Marks && image == "" && !a.json {
				return usagef("--marks draws on a screenshot; add --image FILE")
			}
			if region != "" {
				if request.Region, err = parseBox(region); err != nil {
					return err
				}
			}
			if noTree {
				request.Tree = new(false)
			}
			request.Image = image != ""
			if ending := strings.ToLower(filepath.Ext(image)); request.Format == "" && (ending == ".jpg" || ending == ".jpeg") {
				request.Format = "jpeg"
			}
			return a.callTool(command.Context(), args[0], "see", request, image)
		},
	}
	flags := command.Flags()
	flags.StringVar(&request.Find, "find", "", "show only what matches `TARGET`, and what is in it")
	flags.StringVar(&region, "region", "", "show only the part `X,Y,W,H` of the screen")
	flags.StringVar(&image, "image", "", "write a screenshot to `FILE` (- for stdout)")
	flags.StringVar(&request.Format, "format", "", "encode it as `FORMAT`: png, or jpeg, which a FILE.jpg implies")
	flags.Float64Var(&request.Scale, "scale", 0, "shrink it to a `FRACTION` of its size, such as 0.5")
	flags.BoolVar(&request.Marks, "marks", false, "draw refs on the screenshot")
	flags.BoolVar(&noTree, "no-tree", false, "leave the outline out")
	flags.StringVar(&request.What, "what", "", "read `WHAT`: screen (the default), log (the output of opened programs), inbox, memory,\nwakes, notifications, system, npu, package, service or journal")
	flags.StringVar(&request.Query, "query", "", "look for `TEXT` in the log, inbox or memory; or name a package or unit")
	return command
}
