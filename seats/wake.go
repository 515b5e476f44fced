package seats

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"usher/internal/wake"
	"usher/protocols"
	"usher/seats/internal/filewatch"
	"usher/seats/internal/outline"
)

// wake sets a wake-up for the caller's run, or cancels one.
func (a asking) wake(ctx context.Context) (protocols.AskReply, error) {
	if words := strings.Fields(a.When); len(words) == 2 && words[0] == "cancel" {
		return a.cancelWake(words[1])
	}
	wakes := a.seat.manager.options.Wakes
	run, err := wakes.Resumable(a.seat.id, a.caller.Run)
	if err != nil {
		return protocols.AskReply{}, err
	}
	w, err := wakes.Sleep(ctx, run, a.When, a.Text)
	if err != nil {
		return protocols.AskReply{}, err
	}
	return protocols.AskReply{Text: sleepText(w) + a.seat.forestalled(w), ID: w.ID, Status: protocols.StatusDone}, nil
}

func sleepText(w protocols.Wake) string {
	text := fmt.Sprintf("Wake-up %s is set: %s. To sleep, answer now. You will wake with the task, this text and your notes, and without this conversation.", w.ID, whenText(w))
	for _, warning := range w.Warnings {
		text += "\nTell the person in your answer: " + outline.Escape(warning)
	}
	return text
}

// forestalled tells what may have come while the model chose to wait for it, as it would then sleep for good.
func (s *Seat) forestalled(w protocols.Wake) string {
	if s.Held() {
		return ""
	}
	switch kind, _, _ := strings.Cut(w.When, " "); kind {
	case wake.Notification:
		if news := s.desktop.Notifications.News(); len(news) > 0 {
			return "\nWhat came before it was set does not fire it:\n" + strings.Join(news, "\n")
		}
	case wake.File:
		if r, err := s.manager.options.Wakes.Get(s.owner, w.ID); err == nil && r.Mark != filewatch.Missing {
			return "\nThat path exists already, and only its next change fires it."
		}
	}
	return ""
}

func whenText(w protocols.Wake) string {
	if w.Repeats {
		return outline.Escape(w.When) + ", next at " + w.Next.Format(time.RFC3339)
	}
	return outline.Escape(w.When)
}

func (a asking) cancelWake(id string) (protocols.AskReply, error) {
	wakes := a.seat.manager.options.Wakes
	switch w, err := wakes.Get(a.seat.owner, id); {
	case err != nil || w.SeatID != a.seat.id:
		return protocols.AskReply{}, protocols.Errorf(protocols.NotFound, `this seat has no wake-up %.40q; see lists them with {"what": "wakes"}`, id)
	case w.Run == "":
		return protocols.AskReply{}, protocols.Errorf(protocols.Denied, "a person set %s, and only they can remove it, with `usher wake rm %[1]s`", id)
	}
	return protocols.AskReply{Text: "Wake-up " + id + " is cancelled.", ID: id, Status: protocols.StatusDone}, wakes.Remove(id)
}

// thenSleep makes a request of another kind, and sets a wake-up for its decision.
func thenSleep(do func(asking, context.Context) (protocols.AskReply, error)) func(asking, context.Context) (protocols.AskReply, error) {
	return func(a asking, ctx context.Context) (protocols.AskReply, error) {
		wakes := a.seat.manager.options.Wakes
		run, err := wakes.Resumable(a.seat.id, a.caller.Run)
		if err != nil {
			return protocols.AskReply{}, err
		}
		reply, err := do(a, ctx)
		if err != nil || (reply.Status != protocols.StatusPending && reply.Result.State != protocols.ResultRunning) {
			return reply, err
		}
		if w, err := wakes.Sleep(ctx, run, wake.Decided+" "+reply.ID, fmt.Sprintf("I asked for %s: %.400s", a.For, a.Text)); err != nil {
			reply.Text += "\nNo wake-up was set: " + err.Error()
		} else {
			reply.Text = fmt.Sprintf("Request %s is %s. %s", reply.ID, reply.Status, sleepText(w))
		}
		return reply, nil
	}
}

// wakesText lists the seat's wake-ups that hold the query.
func (s *Seat) wakesText(_ context.Context, query string) (string, error) {
	var lines []string
	for _, w := range s.manager.options.Wakes.List(s.owner, s.id) {
		line := fmt.Sprintf("- %s [%s] %s: %s", w.ID, w.State, whenText(w.Wake), outline.Quote(fmt.Sprintf("%.200s", w.Note)))
		if w.Run == "" {
			line = fmt.Sprintf("- %s [%s] %s, set by a person", w.ID, w.State, whenText(w.Wake))
		}
		lines = append(lines, line)
	}
	lines = slices.DeleteFunc(lines, func(line string) bool { return !strings.Contains(strings.ToLower(line), strings.ToLower(query)) })
	if len(lines) == 0 {
		return "This seat has no such wake-up.", nil
	}
	return strings.Join(lines, "\n"), nil
}

func (s *Seat) notificationsText(_ context.Context, query string) (string, error) {
	return s.desktop.Notifications.Text(query, sleeper{s}.Zone()), nil
}
