package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"usher/client"
	"usher/internal/archive"
	"usher/protocols"
)

func seatSyncCommand(a *app) *cobra.Command {
	var dir, prefer string
	var exclude []string
	command := &cobra.Command{
		Use:   "sync SEAT",
		Short: "Bring a folder's later changes into its copy",
		Long: `Bring the later changes of a --work folder into the seat's copy, as each run does at its start.
A file that both have changed is a conflict: it stays as the seat has it, and the exit status is 1.
With --prefer folder, the agent's version stays in the history. With --prefer seat, the proposal
replaces yours.`,
		Example: "  usher seat sync a\n  usher seat sync a --prefer folder",
		Args:    needs("SEAT"),
		PreRunE: func(*cobra.Command, []string) error {
			if !slices.Contains([]string{"", protocols.PreferFolder, protocols.PreferSeat}, prefer) {
				return usagef("--prefer takes folder or seat, not %.40q", prefer)
			}
			return nil
		},
		RunE: a.onSeat(func(ctx context.Context, seat *client.Seat, args [3]string) error {
			w, err := a.openWork(ctx, seat, dir)
			if err != nil {
				return err
			}
			defer w.Close()
			w.work.Exclude, w.work.Guarded = slices.Concat(w.work.Exclude, exclude), nil
			done, err := a.sync(ctx, w, prefer)
			if err != nil {
				return err
			}
			text := w.describeSync(done)
			if done.BroughtCount > 0 {
				text += wayBack(args[0], protocols.Checkout{From: done.From})
			} else if text == "" {
				text = "The copy has all the changes of " + w.work.Folder + "."
			}
			if a.report(done, text); done.ConflictCount > 0 {
				return fmt.Errorf("all is done but for %s", count(done.ConflictCount, "conflict"))
			}
			return nil
		}),
	}
	command.Flags().StringVar(&prefer, "prefer", "", "settle conflicts for `SIDE`: folder or seat")
	command.Flags().StringVar(&dir, "work", "", "take `DIR` for the seat's folder from now on")
	command.Flags().StringArrayVar(&exclude, "exclude", nil, "also leave what matches `GLOB` out of the copy and the proposal (repeatable)")
	return command
}

func (a *app) sync(ctx context.Context, w *workFolder, prefer string) (done protocols.Sync, err error) {
	_ = w.guard(ctx, nil) // an apply looks again, and does not go on without
	if _, err := w.tell(ctx); err != nil {
		return done, err
	}
	exclude, err := w.exclude()
	if err != nil {
		return done, err
	}
	root, err := os.OpenRoot(w.Path())
	if err != nil {
		return done, err
	}
	defer func() { _ = root.Close() }()
	reader, writer := io.Pipe()
	packed := make(chan error, 1)
	go func() {
		_, err := archive.Pack(writer, root, ".", archive.PackOptions{Exclude: exclude, Skipped: func(path, why string) {
			if why != archive.WhySpecial {
				a.note("Left out %s: %s.", oneLine(path, 200), why)
			}
		}})
		_ = writer.CloseWithError(err)
		packed <- err
	}()
	done, err = w.seat.Sync(ctx, prefer, reader)
	_ = reader.CloseWithError(errUploadEnded)
	if packErr := <-packed; packErr != nil && !errors.Is(packErr, errUploadEnded) {
		err = packErr
	}
	return done, err
}

// describeSync is "" if nothing came of it.
func (w *workFolder) describeSync(done protocols.Sync) (text string) {
	if done.BroughtCount > 0 {
		text = fmt.Sprintf("Brought %s from %s: %s\n", count(done.BroughtCount, "change"), w.work.Folder, somePaths(done.Brought, done.BroughtCount))
	}
	text += leftLines("Not brought", done.Left, done.LeftCount)
	for _, path := range done.Conflicts {
		text += fmt.Sprintf("Conflict: %s (changed in both; the seat keeps its version)\n", oneLine(path, 400))
	}
	if more := done.ConflictCount - len(done.Conflicts); more > 0 {
		text += fmt.Sprintf("Conflict: %d more\n", more)
	}
	if done.ConflictCount > 0 {
		text += fmt.Sprintf("To settle that: usher seat sync %s --prefer folder|seat\n", w.info.Name)
	}
	return text
}

func somePaths(paths []string, all int) string {
	const shown = 5
	text := strings.Join(paths[:min(len(paths), shown)], ", ")
	if all > shown {
		text += ", …"
	}
	return oneLine(text, 400)
}
