package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"usher/client"
	"usher/internal/steps"
	"usher/protocols"
)

func init() { register(playCommand) }

// shownLines is how much play shows of the reply to a batch of steps that went well.
const shownLines = 6

func playCommand(a *app) *cobra.Command {
	var flags seatFlags
	command := &cobra.Command{
		Use:     "play FILE",
		Short:   "Play saved tool calls, with no model",
		GroupID: groupAgents,
		Long: `Play the tool calls in FILE, or on stdin for -. The file has one JSON object on each line:

  {"version": 1}
  {"tool": "act", "args": {"steps": [{"do": "open", "argv": ["mousepad"]}]}}
  {"tool": "sh", "args": {"command": "test -s note.txt"}}

The whole file is checked first. Play stops, with status 1, at a call that fails,
an application that hangs, or a command whose status is neither 0 nor its line's "exit".
If a person takes the seat, it waits for them to hand it back, and then stops.

usher ledger export --steps RUN writes such a file from a run.`,
		Example: "  usher play examples/note.jsonl\n  usher play check.jsonl --seat ci --work .",
		Args:    needs("FILE"),
		RunE: func(command *cobra.Command, args []string) error {
			return a.play(command.Context(), args[0], &flags)
		},
	}
	flags.add(command)
	flags.addStrict(command)
	return command
}

// playReport is what `play --json` prints.
type playReport struct {
	Run  string `json:"run"`
	Seat string `json:"seat"`
	// Done counts the calls that went well. Replies has theirs, and that of one that did not.
	Done    int               `json:"done"`
	Replies []json.RawMessage `json:"replies"`
	// Line and Error say where and why play stopped, if it did.
	Line  int              `json:"line,omitempty"`
	Error *protocols.Error `json:"error,omitempty"`
	workReport
}

func (a *app) play(ctx context.Context, path string, flags *seatFlags) error {
	if _, err := flags.request(); err != nil {
		return err
	}
	data, err := a.readInput(ctx, path, steps.MaxFile)
	if err != nil {
		return err
	}
	if path == "-" {
		path = "stdin"
	}
	calls, err := steps.Parse(path, data)
	if err != nil {
		return err
	}
	c, err := a.connect(ctx)
	if err != nil {
		return err
	}
	seat, err := a.useSeat(ctx, c, flags)
	if err != nil {
		return err
	}
	work, err := a.beginWork(ctx, c, seat.Name, flags)
	if err != nil {
		return err
	}
	defer func() { a.note("%s", a.whereFilesAre(seat.Name)) }()
	run, life, leave, err := c.LeadRun(ctx, protocols.RunRequest{Seat: seat.Name, Task: "play " + path})
	if err != nil {
		return err
	}
	defer leave()

	report, started := playReport{Run: run.ID, Seat: seat.Name, Replies: []json.RawMessage{}}, time.Now()
	err = a.playCalls(life, c.Seat(seat.Name), calls, &report)
	end := protocols.RunEvent{Kind: "end", Reason: "done", Turns: report.Done}
	summary := fmt.Sprintf("Played %s in %.1f s.", count(report.Done, "call"), time.Since(started).Seconds())
	if err != nil {
		end.Reason = "failed"
		if cause := context.Cause(life); ctx.Err() != nil {
			end.Reason = "interrupted"
		} else if errors.Is(cause, client.ErrStopped) {
			end.Reason, err = protocols.RunStopped, protocols.Errorf(protocols.Interrupted, "%v", cause)
		} else if cause != nil {
			err = cause
		}
		report.Error = asFailure(err)
		err = fmt.Errorf("stopped at line %d of %s: %w", report.Line, path, err)
		end.Error, summary = err.Error(), ""
	} else if err = work.end(ctx, run.ID); err != nil {
		end.Reason, end.Error, report.Error = "failed", err.Error(), asFailure(err)
	}
	recordErr := c.RecordRun(context.WithoutCancel(ctx), run.ID, end)
	work.endCutShort(ctx, run.ID)
	if report.workReport = a.work; err == nil {
		err = recordErr
	}
	a.report(report, summary)
	return err
}

func (a *app) playCalls(ctx context.Context, seat *client.Seat, calls []steps.Call, report *playReport) error {
	show := a.say
	if a.json {
		show = a.note
	}
	for i, call := range calls {
		report.Line = call.Line
		show("[%d/%d] %s", i+1, len(calls), oneLine(describeCall(call.Tool, call.Args), 200))
		result, err := seat.Call(ctx, client.Call{Tool: call.Tool, Args: call.Args, Run: report.Run, ID: fmt.Sprintf("%s.%d", report.Run, i+1)})
		if err != nil {
			return err
		}
		if a.json {
			report.Replies = append(report.Replies, result.JSON)
		}
		text, fault := replyText(result), call.Fault(result.JSON, result.Error)
		if call.Tool == "act" && fault == nil {
			text = firstLines(text, shownLines)
		}
		show("%s", indent("      ", text))
		if hasCode(fault, protocols.SeatHeld) {
			return a.playHeld(ctx, seat, report.Seat)
		} else if fault != nil {
			return fault
		}
		report.Done++
	}
	report.Line = 0
	return nil
}

// playHeld waits for a person, and then ends the play: unlike a model, saved
// calls cannot take in a screen that has changed.
func (a *app) playHeld(ctx context.Context, seat *client.Seat, name string) error {
	a.note("%s", heldHint(name))
	if err := seat.Released(ctx); err != nil {
		return err
	}
	return protocols.Errorf(protocols.SeatHeld, "a person took the seat, so the saved calls may no longer fit its screen; look with `usher see %s`, and play the rest if they do", name)
}

func firstLines(text string, n int) string {
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	if len(lines) <= n+1 {
		return text
	}
	return fmt.Sprintf("%s\n… and %d more lines", strings.Join(lines[:n], "\n"), len(lines)-n)
}
