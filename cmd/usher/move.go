package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"usher/client"
	"usher/protocols"
)

func seatExportCommand(a *app) *cobra.Command {
	var output string
	command := &cobra.Command{
		Use:   "export SEAT",
		Short: "Write a seat as an archive, to move it to another host",
		Long: `Write a seat's settings, /workspace, $HOME, history and notes as one archive for usher seat import.
It goes to stdout, or if that is a terminal, to SEAT.seat.tar.gz. The seat stays, and its programs
go on: close them first, or pause the seat, if they keep files open.

Secrets, wake-ups, the ledger, mounts, forwarded ports and hosts that are not public stay behind.
The values of --env and the logins in $HOME do not, so keep the archive private.`,
		Example: `  usher seat export a -o a.seat.tar.gz
  usher seat export a | USHER_HOST=big.example.org usher seat import -`,
		Args: needs("SEAT"),
		RunE: func(command *cobra.Command, args []string) error {
			if a.json && output == "-" {
				return usagef("with -o - the archive goes to stdout; leave --json out")
			}
			if output == "" && !a.json && !isTerminal(a.stdout) {
				output = "-"
			}
			return a.exportSeat(command.Context(), args[0], cmp.Or(output, args[0]+".seat.tar.gz"))
		},
	}
	command.Flags().StringVarP(&output, "output", "o", "", "write to `FILE`")
	return command
}

func (a *app) exportSeat(ctx context.Context, name, output string) error {
	c, err := a.connect(ctx)
	if err != nil {
		return err
	}
	stream, err := c.Seat(name).Export(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = stream.Close() }()
	var done copied
	write := func(w io.Writer) (err error) {
		done.Bytes, err = io.Copy(w, stream)
		if ours, ok := errors.AsType[*fs.PathError](err); ok {
			return ours
		} else if err != nil {
			return cmp.Or(ctx.Err(), fmt.Errorf("the export broke off (%w); if the daemon ended it, its daemon.log has the cause", err))
		}
		return a.noteLacks(stream, &done)
	}
	if output == "-" {
		err = write(a.stdout)
	} else if err = writeWhole(output, write); err != nil {
		err = fmt.Errorf("cannot write %s: %w", output, err)
	} else {
		a.report(map[string]any{"seat": name, "file": output, "bytes": done.Bytes, "lost": done.Skipped},
			fmt.Sprintf("Wrote the seat %s to %s (%s).", name, output, humanize.Bytes(uint64(done.Bytes))))
	}
	if err == nil && done.Skipped > 0 {
		err = fmt.Errorf("the archive lacks %s; make them readable, close the programs that write them, and export the seat again", count(done.Skipped, "path"))
	}
	return err
}

func seatImportCommand(a *app) *cobra.Command {
	var flags seatFlags
	var bare bool
	command := &cobra.Command{
		Use:   "import FILE [NAME]",
		Short: "Make a seat from an archive",
		Long: `Make a seat from what usher seat export wrote, or for - from stdin. It keeps its name, unless you
give another. An archive that is refused leaves nothing behind.

The archive may give the seat its size, image, locale, caps, variables and public hosts, as far as
you could ask for them. The flags beat those, or add to them. Only they give a mount or a port.`,
		Example: `  usher seat import a.seat.tar.gz
  usher seat import a.seat.tar.gz b --mount ~/datasets
  ssh laptop usher seat export a | usher seat import -`,
		Args: needs("FILE", "[NAME]"),
		RunE: func(command *cobra.Command, args []string) error {
			settings, err := a.seatRequest(&flags)
			if err != nil {
				return err
			}
			if settings.Name = optional(args[1:]); !bare { // of our defaults, only the limits beat the archive
				settings.Size, settings.Image, settings.TimeZone, settings.Locale = flags.size, flags.image, "", ""
			}
			return a.importSeat(command.Context(), args[0], client.ImportOptions{Settings: settings, Bare: bare})
		},
	}
	var all cobra.Command
	flags.addSettings(&all)
	all.Flags().VisitAll(func(flag *pflag.Flag) {
		if flag.Name != "work" && flag.Name != "exclude" { // the archive has the files
			command.Flags().AddFlag(flag)
		}
	})
	command.Flags().BoolVar(&bare, "no-settings", false, "take only its files, history and notes, and make the seat as usher seat new would")
	return command
}

func (a *app) importSeat(ctx context.Context, path string, o client.ImportOptions) error {
	input := a.stdin
	if path != "-" {
		if isFolder(path) {
			return usagef("%s is a folder; give the file that `usher seat export` wrote, or copy a folder with `usher seat new --work`", path)
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		input = file
	}
	c, err := a.connect(ctx)
	if err != nil {
		return err
	}
	// A terminal or a pipe can block for ever, and Ctrl-C must still work.
	reader, writer := io.Pipe()
	defer context.AfterFunc(ctx, func() { _ = writer.CloseWithError(ctx.Err()) })()
	go func() {
		_, err := io.Copy(writer, input)
		_ = writer.CloseWithError(err)
	}()
	done, err := c.Import(ctx, reader, o)
	if err != nil {
		return err
	}
	a.note("Imported %v, %s and %s.", copied{Files: done.Files, Bytes: done.Bytes}, count(done.Commits, "commit"), count(done.Notes, "note"))
	for _, line := range importRemarks(done) {
		a.note("%s", line)
	}
	a.report(done, done.Seat.Name)
	return nil
}

// importRemarks says what a seat may do, and what it had that it has not been given again.
func importRemarks(done protocols.Imported) (lines []string) {
	seat, left := done.Seat, done.LeftBehind
	remark := func(format string, things ...string) {
		if list := strings.Join(things, ", "); list != "" {
			lines = append(lines, fmt.Sprintf(format, oneLine(list, 1000)))
		}
	}
	remark("It may reach %s.", seat.Allow...)
	remark("It has the variables %s.", done.Env...)
	remark("Left behind: the mounts %s. An import takes --mount.", lacking(seat.Mounts, left.Mounts)...)
	remark("Left behind: the ports %s. An import takes --forward.", lacking(seat.Forward, left.Forward)...)
	remark("Left behind: the hosts %s, which are not public. An import takes --allow.", lacking(seat.Allow, left.Allow)...)
	remark("Left behind: the secrets %s. `usher secret add "+seat.Name+" NAME` gives one again.", left.Secrets...)
	remark("Left behind: its folder %s. `usher seat sync "+seat.Name+" --work DIR` names one here.", left.Work)
	remark("Left behind: the packages %s. Its agent can ask for them again.", left.Packages...)
	if left.Wakes > 0 {
		remark("Left behind: %s. `usher wake add` sets one here.", count(left.Wakes, "wake-up"))
	}
	return lines
}

func lacking[T comparable](has, had []T) (texts []string) {
	for _, v := range had {
		if !slices.Contains(has, v) {
			texts = append(texts, fmt.Sprint(v))
		}
	}
	return texts
}
