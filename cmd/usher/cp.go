package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"usher/client"
	"usher/internal/archive"
)

func init() { register(cpCommand) }

func cpCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "cp SEAT:PATH DEST | cp SOURCE SEAT:PATH",
		Short:   "Copy a file or folder out of a seat, or into one",
		GroupID: groupAgents,
		Long: `Copy a file or folder out of a seat, or into one. A seat's PATH is relative to /workspace,
or absolute under /workspace or /home/agent.

The copy goes into a destination that is a folder or ends in /, and otherwise takes the
destination's name. A source that ends in /. stands for the folder's contents. On your
side, - is a tar stream.`,
		Example: `  usher cp a:note.txt .
  usher cp a:. ./results
  usher cp report.pdf a:inbox/
  usher cp a:logs - | gzip > logs.tar.gz`,
		Args:                  needs("SOURCE", "DEST"),
		DisableFlagsInUseLine: true,
		RunE: func(command *cobra.Command, args []string) error {
			return a.copy(command.Context(), parsePlace(args[0]), parsePlace(args[1]))
		},
	}
}

// place is a path in a seat or, with no seat, on the person's side.
type place struct{ seat, path string }

// standardStream is stdin or stdout.
var standardStream = place{path: "-"}

// parsePlace reads SEAT:PATH. A slash before the colon makes it a local path: ./a:b.
func parsePlace(arg string) place {
	if seat, path, ok := strings.Cut(arg, ":"); ok && seat != "" && !strings.Contains(seat, "/") {
		return place{seat, path}
	}
	return place{path: arg}
}

func (a *app) copy(ctx context.Context, from, to place) error {
	switch {
	case from.seat != "" && to.seat != "":
		return usagef("one side must be yours; between seats, use: usher cp A:PATH - | usher cp - B:DIR")
	case from.seat == "" && to.seat == "":
		return usagef("one side must be in a seat, written SEAT:PATH")
	case from == place{} || to == place{}:
		return usagef("your side's path is empty; . is the current folder")
	case a.json && (from == standardStream || to == standardStream):
		return usagef("a tar stream is passed on as it is, with no report; leave --json out")
	case to == standardStream && isTerminal(a.stdout):
		return usagef("- writes a tar stream to stdout; redirect that, or name a path")
	}
	c, err := a.connect(ctx)
	if err != nil {
		return err
	}
	var done copied
	if from.seat != "" {
		done, err = a.copyOut(ctx, c.Seat(from.seat), from.path, to.path)
	} else {
		done, err = a.copyIn(ctx, c.Seat(to.seat), from.path, to.path)
	}
	if err == nil && done.Skipped > 0 {
		err = fmt.Errorf("copied %s, but not the %d named above", done, done.Skipped)
	}
	if err == nil {
		a.report(done, "")
	}
	return err
}

func (a *app) copyIn(ctx context.Context, seat *client.Seat, source, dest string) (copied, error) {
	if source == "-" {
		return copied{}, seat.Upload(ctx, dest, a.stdin)
	}
	info, err := seat.Stat(ctx, dest)
	switch {
	case err != nil:
		return copied{}, err
	case isContents(source):
		return a.upload(ctx, seat, upload{source: source, dir: dest})
	case info.Dir || isContents(dest) || strings.HasSuffix(dest, "/"):
		return a.upload(ctx, seat, upload{source: source, dir: dest, name: filepath.Base(source)})
	}
	return a.upload(ctx, seat, upload{source: source, dir: path.Dir(dest), name: path.Base(dest)})
}

func (a *app) copyOut(ctx context.Context, seat *client.Seat, source, dest string) (done copied, err error) {
	stream, err := seat.Download(ctx, source)
	if err != nil {
		return done, err
	}
	defer func() { _ = stream.Close() }()
	if dest == "-" {
		_, err := io.Copy(a.stdout, stream)
		return done, err
	}
	var name string
	if isContents(source) || isFolder(dest) || strings.HasSuffix(dest, "/") {
		err = os.MkdirAll(dest, 0o777)
	} else {
		err = checkReplaceable(dest)
		dest, name = filepath.Dir(dest), filepath.Base(dest)
	}
	if err != nil {
		return done, err
	}
	root, err := os.OpenRoot(dest)
	if err != nil {
		return done, err
	}
	defer func() { _ = root.Close() }()
	summary, err := archive.Unpack(stream, root, ".", archive.UnpackOptions{As: name, Skipped: a.noteSkipped(&done)})
	done.Files, done.Bytes = summary.Files, summary.Bytes
	if err != nil && ctx.Err() != nil {
		err = ctx.Err()
	}
	return done, err
}

// isContents says whether a path stands for what is in a folder, and not for the folder.
func isContents(name string) bool {
	base := path.Base(name)
	return base == "." || base == ".." || base == "/"
}

// checkReplaceable refuses a destination such as /dev/null or /dev/stdout. A
// copy takes the place of what is there, and does not write into it.
func checkReplaceable(dest string) error {
	info, err := os.Stat(dest)
	if err != nil {
		return nil
	}
	if !info.Mode().IsRegular() || filepath.Dir(dest) == "/dev" {
		return errors.New(dest + " is not a plain file; to read a file, use: usher cp SEAT:FILE - | tar -xO")
	}
	return nil
}
