package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"usher/client"
	"usher/internal/egress"
	"usher/protocols"
)

func init() { register(ledgerCommand) }

func ledgerCommand(a *app) *cobra.Command {
	command := &cobra.Command{Use: "ledger", Short: "Read and check the record of all that agents did", GroupID: groupAgents}
	command.AddCommand(ledgerSummaryCommand(a), ledgerTailCommand(a), ledgerVerifyCommand(a), ledgerExportCommand(a))
	return parent(command)
}

func ledgerTailCommand(a *app) *cobra.Command {
	var filter client.LedgerFilter
	command := &cobra.Command{
		Use:     "tail",
		Short:   "Print the newest entries, oldest first",
		Example: "  usher ledger tail --seat a -n 50\n  usher ledger tail --json | jq '.[].body'",
		Args:    needs(),
		RunE: func(command *cobra.Command, _ []string) error {
			if filter.Last < 1 {
				return usagef("--last must be 1 or more, not %d", filter.Last)
			}
			c, err := a.connect(command.Context())
			if err != nil {
				return err
			}
			entries, err := c.Ledger(command.Context(), filter)
			if err != nil {
				return err
			}
			a.report(entries, ledgerTable(entries))
			return nil
		},
	}
	command.Flags().IntVarP(&filter.Last, "last", "n", 20, "print `N` entries")
	addLedgerFilter(command, &filter)
	return command
}

func ledgerTable(entries []protocols.LedgerEntry) string {
	rows := [][]string{{"SEQ", "TIME", "SEAT", "RUN", "KIND", "WHAT"}}
	names := map[string]string{} // of seats, by id: not every body has one
	for _, entry := range entries {
		name, what := summarize(entry)
		names[entry.Seat] = cmp.Or(name, names[entry.Seat], entry.Seat, "-")
		rows = append(rows, []string{
			strconv.FormatInt(entry.Seq, 10), localTime(entry.Time), names[entry.Seat], cmp.Or(entry.Run, "-"), entry.Kind, oneLine(what, 100),
		})
	}
	return table(rows)
}

// callBody is the body of an intent or a result, as far as it is shown.
type callBody struct {
	Seat, Tool string
	Args       json.RawMessage
	MS         float64
	Intent     int64
	Error      *protocols.Error
	Reply      struct {
		Outcome, Status string
		Exit            *int
	}
}

func (b callBody) outcome() string {
	end := cmp.Or(b.Reply.Outcome, b.Reply.Status, "done")
	if b.Error != nil {
		end = "error " + string(b.Error.Code)
	} else if b.Reply.Exit != nil {
		end = fmt.Sprint("exit ", *b.Reply.Exit)
	}
	return fmt.Sprintf("%s, %.0f ms", end, b.MS)
}

// summarize returns the name of an entry's seat, and its body in a few words.
func summarize(entry protocols.LedgerEntry) (seat, what string) {
	var body callBody
	_ = json.Unmarshal(entry.Body, &body) // what does not fit is shown as it is
	if body.Tool == "" {
		return body.Seat, cmp.Or(describeEntry(entry), string(entry.Body))
	}
	if what = oneLine(describeCall(body.Tool, body.Args), 60); entry.Kind == "result" {
		what += " → " + body.outcome()
	} else if entry.Kind == "unfinished" {
		what = fmt.Sprintf("the daemon died in the %s of entry %d", body.Tool, body.Intent)
	}
	return body.Seat, what
}

// describeEntry words what a person did, and is "" for any other entry.
func describeEntry(entry protocols.LedgerEntry) string {
	var body struct {
		Event, Name, Via, Note, Text, VNC, Console, From, To, Branch string
		Size                                                         [2]int
		Wake                                                         protocols.Wake
	}
	if json.Unmarshal(entry.Body, &body) != nil {
		return ""
	}
	if entry.Kind == "net" {
		return describeConnection(entry.Body)
	}
	who := userName(entry.Actor)
	switch entry.Kind + " " + body.Event {
	case "hold take":
		return fmt.Sprintf("%s took the seat (%s)", who, body.Via)
	case "hold release":
		if body.Note != "" {
			return fmt.Sprintf("%s handed it back: %s", who, body.Note)
		}
		return who + " handed it back"
	case "seat export", "seat import":
		return fmt.Sprintf("%s %sed the seat", who, body.Event)
	case "seat resize":
		return fmt.Sprintf("%s resized the screen to %dx%d", who, body.Size[0], body.Size[1])
	case "history undo", "history rollback", "history branch", "history commit", "history discard":
		return strings.TrimSpace(fmt.Sprintf("%s ran history %s %s", who, body.Event, body.To+body.Branch))
	case "history sync":
		return who + " brought its folder's changes in"
	case "history work", "history applying", "history applied", "history apply failed", "history unapplied", "folder ":
		return describeWorkEntry(entry)
	case "history fork":
		return fmt.Sprintf("%s forked it from commit %s of %s", who, body.To, body.From)
	case "token new", "token rm":
		return describeTokenEntry(entry)
	case "secret add":
		return who + " gave it the secret " + body.Name
	case "secret rm":
		return who + " removed the secret " + body.Name
	case "wake add":
		return fmt.Sprintf("%s added %s (%s): %s", who, body.Wake.ID, body.Wake.When, body.Wake.Task)
	case "wake rm":
		return who + " removed " + body.Wake.ID
	case "wake fire":
		return body.Wake.ID + " fired. " + body.Wake.Cause
	case "wake fail":
		return body.Wake.ID + " failed: " + body.Wake.Error
	case "wake limit":
		return body.Wake.ID + " was put off: " + body.Wake.Error
	case "seat pause":
		return who + " paused the seat"
	case "seat resume":
		return who + " resumed the seat"
	case "inbox ":
		return describeDecision(entry)
	case "say ":
		return fmt.Sprintf("%s said: %s", who, body.Text)
	case "stop ":
		return who + " stopped the run"
	case "watch open":
		if body.Console != "" {
			return fmt.Sprintf("%s opened the console on %s", who, body.Console)
		}
		return fmt.Sprintf("%s opened VNC on %s", who, body.VNC)
	case "watch close":
		if entry.Seat == "" {
			return who + " closed the console"
		}
		return who + " closed VNC"
	}
	return ""
}

func describeConnection(body json.RawMessage) string {
	var e egress.Event
	_ = json.Unmarshal(body, &e) // what does not fit is left out
	words := e.Event
	if e.Host != "" {
		words += " " + net.JoinHostPort(e.Host, strconv.Itoa(e.Port))
	}
	if e.Count > 0 {
		words += fmt.Sprintf(", %d more", e.Count)
	}
	return words + " (" + cmp.Or(e.Reason, e.Address) + ")"
}

func ledgerVerifyCommand(a *app) *cobra.Command {
	var head string
	command := &cobra.Command{
		Use:     "verify",
		Short:   "Check that no entry was changed, moved or taken out",
		Long:    "Check the ledger's hash chain, and exit with status 1 if it is broken. Only a head hash\nthat you kept elsewhere can show that the newest entries were cut off.",
		Example: "  usher ledger verify --json | jq -r .head > /media/stick/head\n  usher ledger verify --head \"$(cat /media/stick/head)\"",
		Args:    needs(),
		RunE: func(command *cobra.Command, _ []string) error {
			c, err := a.connect(command.Context())
			if err != nil {
				return err
			}
			var report protocols.LedgerReport
			if command.Flags().Changed("head") {
				report, err = c.VerifyLedgerAgainst(command.Context(), strings.ToLower(strings.TrimSpace(head)))
			} else {
				report, err = c.VerifyLedger(command.Context())
			}
			if hasCode(err, protocols.BadRequest) {
				return exitWith(statusUsage, err)
			} else if err != nil {
				return err
			}
			if !report.OK {
				a.report(report, "")
				return fmt.Errorf("the ledger does not verify: %s", report.Problem)
			}
			a.report(report, table([][]string{{"The ledger verifies."}, {"Entries", fmt.Sprint(report.Entries)}, {"Head", report.Head}}))
			return nil
		},
	}
	command.Flags().StringVar(&head, "head", "", "fail unless the chain still holds `HASH`, the head of an earlier verify")
	return command
}
