// Usher gives each AI agent a desktop of its own.
//
// This package has flags, output and wiring, one file to a command. A command
// adds itself with register, prints only through its app, which keeps untrusted
// text harmless, and returns an error that decides the exit status.
package main

import (
	"context"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"
)

// commands make the subcommands of usher.
var commands []func(*app) *cobra.Command

func register(command func(*app) *cobra.Command) { commands = append(commands, command) }

// The headings of `usher help`; a command names one as its GroupID.
const (
	groupAgents = "agents"
	groupTools  = "tools"
	groupDaemon = "daemon"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // the first signal stops cleanly, a second at once
	a := &app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	os.Exit(a.execute(ctx, os.Args[1:]))
}

// execute runs a command line, and returns its exit status.
func (a *app) execute(ctx context.Context, args []string) int {
	root := a.rootCommand()
	root.SetArgs(args)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		err = a.writeErr
	} else if i := slices.Index(args, "--json"); i >= 0 && !slices.Contains(args[:i], "--") {
		a.json = true // a wrong flag ends the parsing of those after it
	}
	return a.finish(ctx, command, err)
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "usher",
		Short: "Usher gives each AI agent a desktop of its own",
		Example: `  usher run "Write a note and save it as note.txt" --model openai:gpt-6.2-sol
  usher seat new a && usher act a open mousepad && usher see a`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.PersistentFlags().BoolVar(&a.json, "json", false, "report in JSON")
	root.SetFlagErrorFunc(flagError)
	root.AddGroup(
		&cobra.Group{ID: groupAgents, Title: "Agents and their seats:"},
		&cobra.Group{ID: groupTools, Title: "The four tools, by hand:"},
		&cobra.Group{ID: groupDaemon, Title: "The daemon:"},
	)
	for _, command := range commands {
		root.AddCommand(command(a))
	}
	return parent(root)
}
