package agentloop

import (
	"context"
	"fmt"
	"image"
	"slices"
	"strings"
	"time"

	"usher/agent-loop/internal/model"
	"usher/client"
	"usher/protocols"
)

// The arguments of the loop's own calls of see.
const (
	wholeScreen = `{}`
	titlesOnly  = `{"tree":false}`
)

func isHeld(result client.Result) bool {
	return result.Error != nil && result.Error.Code == protocols.SeatHeld
}

// fromPerson returns the lines of a reply that come from a person, without their mark.
func fromPerson(text string) (lines []string) {
	for line := range strings.Lines(text) {
		if words, ok := strings.CutPrefix(line, protocols.PersonMark); ok {
			lines = append(lines, strings.TrimSpace(words))
		}
	}
	return lines
}

// asMessage words a reply of see for a message that answers no call, in which
// the screen must not pass for the person's words.
func asMessage(text string) string {
	rest := text
	for strings.HasPrefix(rest, protocols.PersonMark) {
		_, rest, _ = strings.Cut(rest, "\n")
	}
	if marked := strings.TrimSpace(strings.TrimSuffix(text, rest)); marked != "" {
		return "\n\n" + marked + model.ScreenNow + rest
	}
	return model.ScreenNow + rest
}

// look calls see for the loop itself, once no person holds the seat.
func (r *run) look(ctx context.Context, args string) (client.Result, error) {
	for {
		r.looks++
		result, err := r.send(ctx, model.Call{Tool: "see", Args: []byte(args)}, fmt.Sprintf("%s.0.%d", r.id, r.looks))
		r.progress.learn(result.Text)
		if err != nil || !isHeld(result) {
			r.progress.heard(result.Text)
			return result, err
		}
		if err := r.awaitRelease(ctx); err != nil {
			return result, err
		}
		args = wholeScreen
	}
}

func (r *run) awaitRelease(ctx context.Context) error {
	defer r.clock.stop(time.Now)()
	r.progress.held(r.request.Seat)
	return r.seat.Released(ctx)
}

// decidedAt returns when a person decided on a request. A wait for it goes on while Usher carries it out.
func (r *run) decidedAt(ctx context.Context, item string) time.Time {
	// If the ledger cannot be read, the whole wait counts as the person's.
	entries, _ := r.daemon.Ledger(ctx, client.LedgerFilter{Run: r.id, Without: "net", Last: 64})
	for _, entry := range entries {
		if entry.Kind == "inbox" && parse[protocols.InboxItem](entry.Body).ID == item {
			return entry.Time
		}
	}
	return time.Now()
}

// handedBack waits for the release, and returns the person's notice with the screen.
func (r *run) handedBack(ctx context.Context) (string, error) {
	if err := r.awaitRelease(ctx); err != nil {
		return "", err
	}
	r.stall.personActed()
	screen, err := r.look(ctx, wholeScreen)
	return r.view.outline(screen.Text), err
}

// afterTakeOver completes the results of the call that a take-over stopped, and of those after it.
func (r *run) afterTakeOver(ctx context.Context, results []model.Result) error {
	screen, err := r.handedBack(ctx)
	for i := range results {
		if results[i].Text == "" {
			results[i] = model.Result{Text: notRunHeld, IsError: true}
		}
	}
	results[0].Text = strings.TrimRight(results[0].Text, "\n") + "\n" + screen
	return err
}

// whileHeld keeps a message from the model while a person holds the seat, and
// then adds to it what they left.
func (r *run) whileHeld(ctx context.Context, message *model.Message) error {
	info, err := r.seat.Info(ctx)
	if r.view.screen = image.Pt(info.Size[0], info.Size[1]); err != nil || info.Held == nil {
		return err
	}
	screen, err := r.handedBack(ctx)
	if n := len(message.Results); n > 0 {
		last := &message.Results[n-1]
		last.Text = strings.TrimRight(last.Text, "\n") + "\n" + screen
	} else {
		message.Text += asMessage(screen)
	}
	return err
}

// lastWord returns what a person has to say to a model that has answered, or "".
func (r *run) lastWord(ctx context.Context) (string, error) {
	if r.meter.spent(r.options) != nil || !r.recordedSince(ctx, []string{"say", "hold"}, []string{"intent"}) {
		return "", nil
	}
	screen, err := r.look(ctx, titlesOnly)
	if err != nil || fromPerson(screen.Text) == nil {
		return "", err
	}
	return strings.TrimSpace(asMessage(r.view.outline(screen.Text))) + answerKept, nil
}

// recordedSince reports whether the seat's ledger has an entry of one of the kinds
// after the run's last of another. It spares most turns a call of the loop's own.
func (r *run) recordedSince(ctx context.Context, kinds, since []string) bool {
	for _, window := range []int{4, 256} {
		// If the ledger cannot be read, the run ends at its next entry.
		entries, _ := r.daemon.Ledger(ctx, client.LedgerFilter{Seat: r.request.Seat, Without: "net", Last: window})
		for _, entry := range slices.Backward(entries) {
			if slices.Contains(kinds, entry.Kind) {
				return true
			}
			if entry.Run == r.id && slices.Contains(since, entry.Kind) {
				return false
			}
		}
	}
	return false
}
