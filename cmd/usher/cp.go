package main

import (
	"context"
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
		err = fmt.Errorf("copied %s, but not the %d left out above", done, done.Skipped)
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
	if err != nil {
		return copied{}, err
	}
	dir, name := destination(source, dest, info.Dir)
	if target := path.Join(dir, name); isFolder(source) && isSeatFile(ctx, seat, target) {
		return copied{}, errFolderOverFile(target)
	}
	return a.upload(ctx, seat, upload{source: source, dir: dir, name: name})
}

func (a *app) copyOut(ctx context.Context, seat *client.Seat, source, dest string) (done copied, err error) {
	info, err := seat.Stat(ctx, source)
	if err != nil {
		return done, err
	}
	stream, err := seat.Download(ctx, source)
	if err != nil {
		return done, err
	}
	defer func() { _ = stream.Close() }()
	if dest == "-" {
		if _, err := io.Copy(a.stdout, stream); err != nil {
			return done, err
		}
		if err := a.noteLacks(stream, &done); err != nil || done.Skipped == 0 {
			return done, err
		}
		return done, fmt.Errorf("the stream lacks %s", count(done.Skipped, "file"))
	}
	dir, name := destination(source, dest, isFolder(dest))
	if err := checkReplaceable(filepath.Join(dir, name), info.Dir); err != nil {
		return done, err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return done, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return done, err
	}
	defer func() { _ = root.Close() }()
	summary, err := archive.Unpack(stream, root, ".", archive.UnpackOptions{As: name, Skipped: a.noteSkipped(&done)})
	done.Files, done.Bytes = summary.Files, summary.Bytes
	if err == nil {
		err = a.noteLacks(stream, &done)
	}
	if err != nil && ctx.Err() != nil {
		err = ctx.Err()
	}
	return done, err
}

// noteLacks names what the seat left out of a stream. Only lost content counts as skipped.
func (a *app) noteLacks(stream *client.Download, done *copied) error {
	skipped, err := stream.Skipped()
	for _, file := range skipped.Named {
		a.note("Left out %s: %s.", oneLine(file.Path, 200), oneLine(file.Why, 200))
	}
	if more := skipped.Lost + skipped.Special - len(skipped.Named); more > 0 {
		a.note("Left out %d more.", more)
	}
	done.Skipped += skipped.Lost
	return err
}

// destination returns the folder that a copy goes into, and its name there. A
// copy of a folder's contents has no name.
func destination(source, dest string, destIsFolder bool) (dir, name string) {
	switch {
	case isContents(source):
		return dest, ""
	case destIsFolder || isContents(dest) || strings.HasSuffix(dest, "/"):
		return dest, path.Base(source)
	}
	return path.Dir(dest), path.Base(dest)
}

// isContents says whether a path stands for what is in a folder, and not for the folder.
func isContents(name string) bool {
	base := path.Base(name)
	return base == "." || base == ".." || base == "/"
}

// checkReplaceable refuses what a copy must not take the place of. It does not
// write into what is there, so that includes /dev/null and /dev/stdout.
func checkReplaceable(target string, byFolder bool) error {
	info, err := os.Stat(target)
	switch {
	case err != nil || info.IsDir():
		return nil
	case byFolder:
		return errFolderOverFile(target)
	case !info.Mode().IsRegular() || filepath.Dir(target) == "/dev":
		return fmt.Errorf("%s is not a plain file; to read a file, use: usher cp SEAT:FILE - | tar -xO", target)
	}
	return nil
}

// isSeatFile says whether something other than a folder is at a path of the seat.
func isSeatFile(ctx context.Context, seat *client.Seat, name string) bool {
	if info, err := seat.Stat(ctx, name); err != nil || info.Dir {
		return false
	}
	stream, err := seat.Download(ctx, name)
	if err == nil {
		_ = stream.Close()
	}
	return err == nil
}

func errFolderOverFile(target string) error {
	return fmt.Errorf("%s is a file, which a folder would replace; remove it, or give another name", target)
}
