package main

import (
	"io"
	"strings"

	"github.com/spf13/cobra"

	"usher/protocols"
)

func init() { register(shCommand) }

func shCommand(a *app) *cobra.Command {
	var request protocols.ShRequest
	command := &cobra.Command{
		Use:     "sh SEAT COMMAND | sh SEAT -- PROGRAM [ARG...]",
		Short:   "Run a command in a seat's sandbox",
		GroupID: groupTools,
		Long: `Run a command in /workspace, in the sandbox of the seat's applications, and exit with its status.
One argument is a line for bash. Several are a program and its arguments, passed exactly.

The command gets no input. Its output comes when it ends, as text, with the middle cut out
if it is over 64 KiB: use usher cp for files.`,
		Example: `  usher sh a 'ls -l | head'
  usher sh a --timeout 10m -- make -j4 test`,
		DisableFlagParsing:    true,
		DisableFlagsInUseLine: true,
		RunE: func(command *cobra.Command, args []string) error {
			words, err := parseBeside(command, args, func(words []string, flag string) bool {
				return len(words) > 1 && flag != "json" && flag != "timeout"
			})
			if err != nil {
				return err
			}
			if err := needs("SEAT", "COMMAND...")(command, words); err != nil {
				return err
			}
			c, err := a.connect(command.Context())
			if err != nil {
				return err
			}
			request.Command = shellLine(words[1:])
			reply, err := c.Seat(words[0]).Sh(command.Context(), request)
			if err != nil {
				return err
			}
			a.reportOutput(reply)
			if reply.Exit != 0 {
				return exitWith(reply.Exit, nil)
			}
			return nil
		},
	}
	command.Flags().Var((*seconds)(&request.TimeoutS), "timeout", "end the command after this time, with status 124 (default 60)")
	return command
}

func shellLine(words []string) string {
	if len(words) == 1 {
		return words[0]
	}
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = shellWord(word)
	}
	return strings.Join(quoted, " ")
}

func (a *app) reportOutput(reply protocols.ShReply) {
	if a.json {
		a.report(reply, "")
		return
	}
	a.write(outputFor(a.stdout, reply.Stdout))
	_, _ = io.WriteString(a.stderr, outputFor(a.stderr, reply.Stderr))
	if reply.Truncated {
		a.note("usher: the middle of the output was cut; redirect it to a file, and get that with `usher cp`")
	}
	if reply.Refused != "" {
		a.note("usher: the network refused %s; a seat reaches what --allow names, and what you approve after `usher ask SEAT host HOST`", reply.Refused)
	}
	if reply.Capped != "" {
		a.note("usher: %s", reply.Capped)
	}
	if reply.Repaired != "" {
		a.note("usher: %s", reply.Repaired)
	}
	if reply.TimedOut {
		a.note("usher: the command timed out; --timeout gives it longer")
	}
}

// outputFor leaves a command's output as it is for a file or a pipe.
func outputFor(w io.Writer, output string) string {
	if isTerminal(w) {
		return safe(output)
	}
	return output
}
