package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"usher/client"
	"usher/protocols"
)

func init() { register(historyCommand) }

func historyCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use: "history", Short: "See, take back and apply what happened to a seat's files", GroupID: groupAgents,
		Long: "See and take back what happened to a seat's files. Each call that changes /workspace is a\ncommit, with a number. Where a command takes a COMMIT, a branch's name will do too.",
	}
	command.AddCommand(historyStatusCommand(a), historyLogCommand(a), historyDiffCommand(a), historyUndoCommand(a),
		historyRollbackCommand(a), historyBranchCommand(a), historyCommitCommand(a), historyDiscardCommand(a),
		historyApplyCommand(a), historyMendCommand(a))
	return parent(command)
}

// onSeat runs a command whose first argument is a seat. It gets two more, which may be empty.
func (a *app) onSeat(run func(ctx context.Context, seat *client.Seat, args [3]string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, given []string) error {
		c, err := a.connect(command.Context())
		if err != nil {
			return err
		}
		var args [3]string
		copy(args[:], given)
		return run(command.Context(), c.Seat(args[0]), args)
	}
}

func historyStatusCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "status SEAT",
		Short:   "Show the branch, what undo would take back, and what the history lacks",
		Example: "  usher history status a",
		Args:    needs("SEAT"),
		RunE: a.onSeat(func(ctx context.Context, seat *client.Seat, _ [3]string) error {
			status, err := seat.History(ctx)
			if err == nil {
				a.report(status, historyStatusTable(status))
			}
			return err
		}),
	}
}

func historyStatusTable(h protocols.History) string {
	undo := "has nothing to take back"
	if h.Undo != 0 {
		undo = fmt.Sprint("takes back commit ", h.Undo)
	}
	rows := [][]string{
		{"Branch", fmt.Sprintf("%s, at commit %d", h.Branch, h.Head)},
		{"Undo", undo},
		{"Workspace", count(int(h.Entries), "path") + ", " + humanize.IBytes(h.Bytes)},
		{"History", count(h.Commits, "commit") + ", " + humanize.IBytes(h.StoredBytes)},
	}
	if h.Snapshots > 0 {
		rows = append(rows, []string{"Btrfs snapshots", fmt.Sprint(h.Snapshots)})
	}
	for _, b := range h.Branches {
		if about := fmt.Sprintf("%s, at commit %d", b.Name, b.Head); b.Stale {
			rows = append(rows, []string{"Stale branch", about})
		} else if b.Name != h.Branch {
			rows = append(rows, []string{"Other branch", about})
		}
	}
	if !h.Watched {
		rows = append(rows, []string{"Slow", "each call walks the workspace; raise the sysctls fs.inotify.max_user_watches and max_user_instances, and restart the daemon"})
	}
	return table(rows) + leftLines("Left out", h.LeftOut, h.LeftOutCount)
}

// leftLines lists the paths that are named, of so many in all.
func leftLines(label string, named []protocols.SkippedFile, all int) (lines string) {
	for _, file := range named {
		lines += fmt.Sprintf("%s: %s (%s)\n", label, oneLine(file.Path, 400), file.Why)
	}
	if all > len(named) {
		lines += fmt.Sprintf("%s: %d more\n", label, all-len(named))
	}
	return lines
}

func historyLogCommand(a *app) *cobra.Command {
	var last int
	command := &cobra.Command{
		Use:     "log SEAT",
		Short:   "List the commits, newest first",
		Example: "  usher history log a -n 100",
		Args:    needs("SEAT"),
		PreRunE: func(*cobra.Command, []string) error {
			if last < 1 {
				return usagef("--last must be 1 or more, not %d", last)
			}
			return nil
		},
		RunE: a.onSeat(func(ctx context.Context, seat *client.Seat, _ [3]string) error {
			commits, err := seat.Commits(ctx, last)
			if err != nil {
				return err
			}
			rows := [][]string{{"COMMIT", "TIME", "BRANCH", "WHAT", "CHANGES"}}
			for _, c := range commits {
				rows = append(rows, []string{fmt.Sprint(c.ID), localTime(c.Time), c.Branch, oneLine(describeCommit(c), 50), describeChanges(c)})
			}
			a.report(commits, table(rows))
			return nil
		}),
	}
	command.Flags().IntVarP(&last, "last", "n", 20, "list `N` commits")
	return command
}

func describeCommit(c protocols.Commit) string {
	switch c.Kind {
	case protocols.CommitBetween:
		return "between calls"
	case protocols.CommitCopy:
		return "copied in"
	case protocols.CommitInterrupted:
		return "a checkout, cut short"
	case protocols.CommitSync:
		return "synced from its folder"
	case protocols.CommitApply:
		return fmt.Sprintf("applied %d to its folder", c.Of)
	case protocols.CommitUnapply:
		return fmt.Sprintf("took back the apply of %d", c.Of)
	case protocols.CommitRollback:
		return fmt.Sprint("rollback to ", c.Of)
	case protocols.CommitUndo, protocols.CommitMerge, protocols.CommitFork:
		return fmt.Sprintf("%s of %d", c.Kind, c.Of)
	}
	if c.Tool == "" {
		return c.Kind
	}
	return describeCall(c.Tool, c.Args)
}

// describeChanges is "+2 ~1 -3 a, b, c, …".
func describeChanges(c protocols.Commit) string {
	var counts string
	for i, n := range []int{c.Added, c.Changed, c.Removed} {
		if n > 0 {
			counts += fmt.Sprintf("%c%d ", "+~-"[i], n)
		}
	}
	if counts == "" {
		return "no change"
	}
	paths := strings.Join(c.Paths, ", ")
	if c.Added+c.Changed+c.Removed > len(c.Paths) {
		paths += ", …"
	}
	return counts + oneLine(paths, 60)
}
