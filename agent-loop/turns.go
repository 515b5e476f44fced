package agentloop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"strings"
	"time"

	"usher/agent-loop/internal/model"
	"usher/client"
	"usher/protocols"
)

// run is a task under way. It belongs to one goroutine.
type run struct {
	*Loop
	id       string
	request  protocols.RunRequest
	daemon   *client.Client
	seat     *client.Seat
	view     view
	progress *progress
	meter    meter
	waits    waits
	clock    *clock
	stall    *stall
	answer   string
	// calls counts the model's calls, and looks those that the loop has made by itself.
	calls, looks int
	// cuts counts the latest replies in a row that were cut short.
	cuts int
}

// converse returns nil once the model has answered.
func (r *run) converse(ctx context.Context) error {
	info, err := r.seat.Info(ctx)
	if err != nil {
		return err
	}
	awake, rest, err := r.wake(ctx)
	if err != nil {
		return err
	}
	defer rest()
	r.Loop, r.view.config = awake, awake.config
	r.view.screen = image.Pt(info.Size[0], info.Size[1])
	setup := r.view.setup()
	setup.Seat, setup.Notify = r.request.Seat, r.progress.note
	r.meter = newMeter(setup)
	chat := r.model.Begin(setup)
	defer func() { _ = chat.Close() }() // the run's outcome stands either way

	message, err := r.opening(ctx, info.Windows > 0)
	for err == nil && r.answer == "" {
		if err = r.meter.spent(r.options); err == nil {
			err = r.whileHeld(ctx, &message)
		}
		if err == nil {
			message, err = r.turn(ctx, chat, message)
		}
	}
	return err
}

// opening is the task, what was done of it and the seat's past, with the screen if that tells anything.
func (r *run) opening(ctx context.Context, hasWindows bool) (model.Message, error) {
	message := model.Message{Text: r.request.Task}
	if r.request.Correction != "" {
		message.Text += "\n\n" + correctedNow + r.request.Correction
	}
	begun, err := r.begun(ctx)
	if err != nil {
		return message, err
	}
	message.Text += begun + r.past(ctx)
	if resumed := r.request.Resumes != "" && r.request.Wake == ""; !resumed && !hasWindows {
		return message, nil
	}
	screen, err := r.look(ctx, wholeScreen)
	if err == nil && screen.Error == nil {
		message.Text += asMessage(r.view.outline(screen.Text))
	}
	return message, err
}

// begun tells a run that was woken why, and a resumed one what it has done.
func (r *run) begun(ctx context.Context) (string, error) {
	if r.request.Wake != "" {
		return r.woken(ctx)
	} else if r.request.Resumes == "" {
		return "", nil
	}
	room := min(r.view.room()/2, retoldTokens)
	earlier, err := recall(ctx, r.daemon, r.request.Resumes, room)
	return earlier.tell(room), err
}

// turn sends a message, acts on the reply, and returns the next message. It sets
// answer if the model has given one.
func (r *run) turn(ctx context.Context, chat model.Conversation, message model.Message) (next model.Message, err error) {
	reply, err := r.waits.send(ctx, chat, message)
	if err != nil {
		return next, err
	}
	// A run that the ledger cannot follow does not go on.
	usage := r.meter.add(message, reply, r.prices(r.options.Config, reply.Model))
	r.progress.begin(r.meter.total.Turns)
	if err := r.record(ctx, usage); err != nil {
		return next, err
	}
	if reply.Stop == model.Cut {
		return r.afterCut()
	}
	r.cuts = 0
	switch text := strings.TrimSpace(reply.Text); {
	case reply.Stop == model.Refused:
		err = &ending{Refused, fmt.Sprintf("the model refused: %.500s", cmp.Or(text, "its provider's filter stopped the reply"))}
	case len(reply.Calls) > 0:
		r.progress.remark(text)
		next.Results, err = r.work(ctx, reply.Calls)
	case text == "":
		err = unusable{errors.New("the model's reply was empty, with no answer and no tool call; `usher doctor --model SPEC` checks that it can use tools")}
	default:
		if next.Text, err = r.lastWord(ctx); err == nil && next.Text == "" {
			r.answer = text
		}
	}
	return next, err
}

// work makes a turn's calls, and sees whether they led anywhere.
func (r *run) work(ctx context.Context, calls []model.Call) ([]model.Result, error) {
	results, err := r.callAll(ctx, calls)
	if err != nil {
		return nil, err
	}
	warning, err := r.stall.endTurn()
	results[len(results)-1].Text += warning
	return results, err
}

// maxCuts is how many cut replies in a row end a run.
const maxCuts = 3

func (r *run) afterCut() (model.Message, error) {
	if r.cuts++; r.cuts == maxCuts {
		return model.Message{}, unusable{fmt.Errorf("%d replies in a row were cut at the length limit; give the model a larger context or max_output", maxCuts)}
	}
	r.progress.note("the reply was cut at the length limit, so none of it was run")
	return model.Message{Text: wasCut}, nil
}

// recordTime bounds a write to the ledger, which goes ahead after an interrupt.
const recordTime = 10 * time.Second

func (r *run) record(ctx context.Context, event protocols.RunEvent) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), recordTime)
	defer cancel()
	if err := r.daemon.RecordRun(ctx, r.id, event); err != nil {
		return fmt.Errorf("the run's %s is not in the ledger: %w", event.Kind, err)
	}
	return nil
}
