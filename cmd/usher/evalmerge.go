package main

import (
	"cmp"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"usher/internal/eval"
)

// checkArgs takes one suite, or with --merge folders and no flag that would shape an evaluation.
func (f *evalFlags) checkArgs(command *cobra.Command, args []string) (err error) {
	if !f.merge {
		return needs("SUITE")(command, args)
	}
	command.Flags().Visit(func(flag *pflag.Flag) {
		if !slices.Contains([]string{"merge", "out", "json"}, flag.Name) {
			err = usagef("--merge runs nothing; leave --%s out", flag.Name)
		}
	})
	return cmp.Or(err, needs("DIR...")(command, args))
}

func (a *app) mergeShards(f *evalFlags, dirs []string) error {
	merger, err := eval.NewMerger(dirs)
	if err != nil {
		return err
	}
	dir, err := f.folder("merged")
	if err != nil {
		return err
	}
	report, err := merger.Write(dir, func(line string) { a.note("%s", oneLine(line, 500)) })
	if err != nil {
		return err
	}
	a.report(report, evalText(report))
	return evalFailure(report, "giving their shards' commands again, and then merging again")
}
