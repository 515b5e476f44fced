package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"usher/client"
	"usher/protocols"
)

func init() { register(memoryCommand) }

func memoryCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:     "memory",
		GroupID: groupAgents,
		Short:   "Read and edit the notes that a seat's runs keep",
		Long: `Notes belong to a seat's name. Its agents keep them with ask and search them with see,
and each new run starts with the latest and those that fit its task.`,
		Example: "  usher memory add a \"Invoices go to Ana\"\n  usher memory search a invoice",
	}
	command.AddCommand(memoryListCommand(a), memorySearchCommand(a), memoryAddCommand(a), memoryRemoveCommand(a), memoryExportCommand(a))
	return parent(command)
}

// onNotes runs a command whose first argument is a seat.
func (a *app) onNotes(run func(ctx context.Context, seat *client.Seat, rest []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		c, err := a.connect(command.Context())
		if err != nil {
			return err
		}
		return run(command.Context(), c.Seat(args[0]), args[1:])
	}
}

func memoryListCommand(a *app) *cobra.Command {
	var filter client.NoteFilter
	command := &cobra.Command{
		Use:     "ls SEAT",
		Aliases: []string{"list"},
		Short:   "List the latest notes",
		Example: "  usher memory ls a -n 100",
		Args:    needs("SEAT"),
		RunE:    a.onNotes(func(ctx context.Context, seat *client.Seat, _ []string) error { return a.showNotes(ctx, seat, filter) }),
	}
	command.Flags().IntVarP(&filter.Limit, "limit", "n", 20, "show at most `N` notes")
	return command
}

func memorySearchCommand(a *app) *cobra.Command {
	var filter client.NoteFilter
	command := &cobra.Command{
		Use:     "search SEAT WORDS",
		Short:   "Find the notes that have some words",
		Example: "  usher memory search a invoice Ana",
		Args:    needs("SEAT", "WORDS..."),
		RunE: a.onNotes(func(ctx context.Context, seat *client.Seat, words []string) error {
			if filter.Query = strings.TrimSpace(strings.Join(words, " ")); filter.Query == "" {
				return usagef("give the words to look for; `usher memory ls` lists the latest notes")
			}
			return a.showNotes(ctx, seat, filter)
		}),
	}
	command.Flags().IntVarP(&filter.Limit, "limit", "n", 20, "show at most `N` notes")
	return command
}

func (a *app) showNotes(ctx context.Context, seat *client.Seat, filter client.NoteFilter) error {
	if filter.Limit < 1 {
		return usagef("--limit must be 1 or more, not %d", filter.Limit)
	}
	found, err := seat.Notes(ctx, filter)
	if err != nil {
		return err
	}
	var text strings.Builder
	for _, note := range found.Notes {
		fmt.Fprintf(&text, "%s  %s  %s\n%s\n", note.ID, localTime(note.Created), cmp.Or(note.Run, "outside any run"), indent("  | ", note.Text))
	}
	a.report(found.Notes, text.String())
	switch {
	case found.Total == 0:
		a.note("The seat has no notes.")
	case len(found.Notes) == 0:
		a.note("No note has those words; the seat has %s.", count(found.Total, "note"))
	case found.Partial:
		a.note("No note has all the words; these have some.")
	}
	if found.More {
		a.note("There are more, among the seat's %s; --limit shows up to 1000.", count(found.Total, "note"))
	}
	return nil
}

func memoryAddCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "add SEAT TEXT",
		Short:   "Keep a note for the seat's runs; - reads it from stdin",
		Example: "  usher memory add a \"Invoices go to Ana\"\n  usher memory add a - < style.txt",
		Args:    needs("SEAT", "TEXT..."),
		RunE: a.onNotes(func(ctx context.Context, seat *client.Seat, words []string) error {
			text := strings.Join(words, " ")
			if text == "-" {
				data, err := a.readInput(ctx, "-", 1<<20)
				if err != nil {
					return err
				}
				text = string(data)
			}
			if !utf8.ValidString(text) {
				return usagef("the text is not UTF-8; convert it, as with `iconv -t UTF-8`")
			}
			notes, err := seat.AddNotes(ctx, text)
			if err == nil {
				a.report(notes[0], notes[0].ID)
			}
			return err
		}),
	}
}

func memoryRemoveCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "rm SEAT ID...",
		Aliases: []string{"remove"},
		Short:   "Delete notes",
		Example: "  usher memory rm a n3 n4",
		Args:    needs("SEAT", "ID..."),
		RunE: a.onNotes(func(ctx context.Context, seat *client.Seat, ids []string) error {
			err := seat.RemoveNotes(ctx, ids...)
			if err == nil {
				a.report(map[string]any{"removed": ids}, "Removed "+strings.Join(ids, ", ")+".")
			}
			return err
		}),
	}
}

func memoryExportCommand(a *app) *cobra.Command {
	var output string
	command := &cobra.Command{
		Use:     "export SEAT",
		Short:   "Write all notes as JSON lines, the oldest first",
		Example: "  usher memory export a -o notes.jsonl",
		Args:    needs("SEAT"),
		RunE: a.onNotes(func(ctx context.Context, seat *client.Seat, _ []string) error {
			if output == "" || output == "-" {
				_, err := writeNotes(ctx, seat, a.stdout)
				return err
			}
			var written int
			err := writeWhole(output, func(w io.Writer) (err error) {
				written, err = writeNotes(ctx, seat, w)
				return err
			})
			if err != nil {
				return fmt.Errorf("cannot write %s: %w", output, err)
			}
			a.report(map[string]any{"notes": written, "file": output}, fmt.Sprintf("Wrote %s to %s.", count(written, "note"), output))
			return nil
		}),
	}
	command.Flags().StringVarP(&output, "output", "o", "", "write to `FILE`")
	return command
}

func writeNotes(ctx context.Context, seat *client.Seat, w io.Writer) (written int, err error) {
	filter := client.NoteFilter{After: "n0", Limit: 1000}
	for page := (protocols.Notes{More: true}); page.More; {
		if page, err = seat.Notes(ctx, filter); err != nil {
			return written, err
		}
		var lines strings.Builder
		encoder := json.NewEncoder(&lines)
		encoder.SetEscapeHTML(false)
		for _, note := range page.Notes {
			_ = encoder.Encode(note) // it was JSON a moment ago
			filter.After, written = note.ID, written+1
		}
		if _, err := io.WriteString(w, safeJSON(lines.String())); err != nil {
			return written, err
		}
	}
	return written, nil
}
