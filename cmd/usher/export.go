package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"usher/client"
	"usher/internal/console"
	"usher/internal/durable"
)

type exportFlags struct {
	filter              client.LedgerFilter
	html, public, check bool
	proposal, steps     bool
	output              string
}

func ledgerExportCommand(a *app) *cobra.Command {
	var f exportFlags
	command := &cobra.Command{
		Use:   "export [--public | --check | --html [RUN] | --steps [RUN]]",
		Short: "Write entries as JSON lines, or a run as a replay or a file for usher play",
		Long: `Write the entries as JSON lines with sorted keys. --public strips keys, tokens, home paths,
typed text and screens from them, and --check lists what it would strip.

--html writes a run's replay as one file that needs nothing else: each call, its reply and the
screen after it. RUN is a run's id, or a seat's name for the latest run in it; without it, the
latest run of all. The page goes to stdout, or if that is a terminal, to RUN.html.

--steps writes what a run did as a file for usher play, with names in place of refs. What the
ledger lacks, such as a password, is marked in the file, which does not play until you fill it in.

--proposal takes the proposal of --seat in place of the entries, with a line for each path.

Look through any of them before you pass it on.`,
		Example: `  usher ledger export --seat a --since 7d --public -o week.jsonl
  usher ledger export --check --proposal --seat a
  usher ledger export --html run-4fk2abcdxy > replay.html
  usher ledger export --steps run-4fk2abcdxy -o note.jsonl`,
		Args: needs("[RUN]"),
		RunE: func(command *cobra.Command, args []string) error {
			switch {
			case f.steps && (f.html || f.public || f.check || f.proposal || f.filter != client.LedgerFilter{Run: f.filter.Run}):
				return usagef("--steps writes the whole of one run; name that, and give no other flag but -o")
			case f.filter.Run != "" && len(args) > 0:
				return usagef("give the run once: as an argument, or with --run")
			case f.steps:
				return a.exportSteps(command.Context(), cmp.Or(f.filter.Run, optional(args)), f.output)
			case !f.html && len(args) > 0:
				return usagef("choose entries with --run or --seat, or ask for a run's replay with --html")
			case f.proposal && (f.html || f.filter.Seat == "" || f.filter != client.LedgerFilter{Seat: f.filter.Seat}):
				return usagef("a proposal is that of one seat; give --seat, and no other filter or --html")
			case f.check && f.output != "":
				return usagef("--check writes no file; leave -o out")
			case !f.html:
				return a.exportLines(command.Context(), f)
			case f.public || f.check:
				return usagef("a replay is made of screens, which --public strips; leave --html out")
			case f.filter != client.LedgerFilter{Run: f.filter.Run}:
				return usagef("a replay has the whole of one run; name only that")
			case a.json && f.output == "-":
				return usagef("with -o - the page goes to stdout; leave --json out")
			}
			return a.export(command.Context(), cmp.Or(f.filter.Run, optional(args)), f.output)
		},
	}
	flags := command.Flags()
	flags.BoolVar(&f.html, "html", false, "write a web page")
	flags.BoolVar(&f.steps, "steps", false, "write a file for usher play")
	flags.BoolVar(&f.public, "public", false, "strip what is private")
	flags.BoolVar(&f.check, "check", false, "only list what --public would strip")
	flags.BoolVar(&f.proposal, "proposal", false, "take the seat's proposal in place of the entries")
	flags.StringVarP(&f.output, "output", "o", "", "write to `FILE`")
	addLedgerFilter(command, &f.filter)
	return command
}

func (a *app) export(ctx context.Context, name, output string) error {
	c, run, err := a.findRun(ctx, name)
	if err != nil {
		return err
	}
	write := func(w io.Writer) error {
		buffered := bufio.NewWriter(w)
		return cmp.Or(console.Export(ctx, c, run.ID, buffered), buffered.Flush())
	}
	if output == "-" || output == "" && !a.json && !isTerminal(a.stdout) {
		return write(a.stdout)
	}
	output = cmp.Or(output, run.ID+".html")
	if err := writeWhole(output, write); err != nil {
		return fmt.Errorf("cannot write %s: %w", output, err)
	}
	a.report(map[string]string{"run": run.ID, "file": output}, "Wrote the replay of "+run.ID+" to "+output+".")
	return nil
}

// writeWhole makes a private file, and replaces an old one only by all of the new.
// What is no plain file, such as a link or /dev/stdout, is written through.
func writeWhole(path string, write func(io.Writer) error) error {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
		if err != nil {
			return err
		}
		return errors.Join(write(file), file.Close())
	}
	err := durable.Replace(path, func(draft *os.File) error { return write(draft) })
	return cmp.Or(errors.Unwrap(err), err) // without the draft's name
}
