package seats

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"usher/internal/inbox"
	"usher/internal/wake"
	"usher/protocols"
	"usher/sandbox"
	"usher/seats/internal/filewatch"
	"usher/seats/internal/outline"
	"usher/seats/internal/output"
)

// lookGap lies between a change of the screen and a sleeper's look at it. So a tree has
// caught up with its pixels, and a spinner costs one look a second.
const lookGap = time.Second

// sleeper is a seat as its wake-ups see it.
type sleeper struct{ *Seat }

// Sleeper returns the seat with that id for its wake-ups, or nil if there is none.
func (m *Manager) Sleeper(id string) wake.Seat {
	for _, s := range m.all() {
		if s.id == id {
			return sleeper{s}
		}
	}
	return nil
}

func (s sleeper) Name() string { return s.name }

func (s sleeper) Zone() *time.Location {
	spec := s.currentRecord().Spec
	zone, _ := time.LoadLocation(cmp.Or(spec.Env["TZ"], spec.TimeZone)) // a wake-up spells out the zone that it got
	return cmp.Or(zone, time.UTC)
}

func (s sleeper) Held() (bool, <-chan struct{}) {
	changed := s.manager.Changed()
	return s.Seat.Held(), changed
}

func (s sleeper) Tell(text string) (string, error) {
	item, err := s.manager.options.Inbox.Add(inbox.Request{Owner: s.owner, SeatID: s.id, Seat: s.name, For: "wake", Text: text})
	return item.ID, err
}

func (s sleeper) Retract(id string) error {
	return s.manager.options.Inbox.WithdrawItem(id, "The wake-up is gone.")
}

func (s sleeper) Decision(ctx context.Context, id string) (protocols.Status, error) {
	item, err := s.manager.options.Inbox.Wait(ctx, s.owner, id)
	return item.Status, err
}

func (s sleeper) Mark(ctx context.Context, t wake.Trigger) (string, error) {
	switch t.Kind {
	case wake.Notification:
		return strconv.FormatInt(time.Now().UnixNano(), 10), nil
	case wake.Decided:
		item, err := s.manager.options.Inbox.Get(s.owner, t.Operand)
		if err != nil || item.SeatID != s.id {
			return "", protocols.Errorf(protocols.NotFound, "this seat has no request %.40q; an id looks like q7, and its inbox lists them", t.Operand)
		} else if item.Settled() {
			return "", badRequest("there is nothing to wait for. %s", statusText(item))
		}
		return "", nil
	}
	ctx, done, err := s.asAgent(ctx)
	if err != nil {
		return "", err
	}
	defer done()
	if t.Kind == wake.File {
		return s.watchFile(ctx, t.Operand, "")
	}
	target, err := outline.ParseTarget(t.Operand)
	if err != nil {
		return "", badRequest("%v", err)
	} else if target.Point != nil || (target.Ref != 0 && t.Kind == wake.Appears) {
		return "", badRequest("name what is to appear or go by its role and name, as in button:Download")
	}
	cause, err := s.sight(ctx, t.Kind, target)
	if cause != "" {
		return "", badRequest("there is nothing to wait for. %s", cause)
	}
	return "", err
}

func (s sleeper) Await(ctx context.Context, t wake.Trigger, mark string) (why string, _ error) {
	if err := s.vault.Err(); err != nil {
		return "", err
	}
	defer func() { why = s.vault.Striker().Strike(why) }() // it reaches a model, and not through the gate
	switch t.Kind {
	case wake.Notification:
		since, _ := strconv.ParseInt(mark, 10, 64)
		n, err := s.desktop.Notifications.Await(ctx, time.Unix(0, since), t.Operand)
		return "A notification came " + n.String(), err
	case wake.Decided:
		item, err := s.manager.options.Inbox.Wait(ctx, s.owner, t.Operand)
		return statusText(item), err
	case wake.File:
		return s.whileFree(ctx, func(ctx context.Context) (string, error) { return s.awaitFile(ctx, t.Operand, mark) })
	}
	target, err := outline.ParseTarget(t.Operand)
	if err != nil {
		return "", err
	}
	return s.whileFree(ctx, func(ctx context.Context) (string, error) { return s.awaitSight(ctx, t.Kind, target) })
}

// whileFree calls await whenever no person holds the seat, until it returns by itself.
// What a person does there is not for the agent to hear of.
func (s sleeper) whileFree(ctx context.Context, await func(context.Context) (string, error)) (string, error) {
	for ctx.Err() == nil {
		changed := s.manager.Changed()
		free, done, err := s.asAgent(ctx)
		if err != nil {
			select {
			case <-changed:
			case <-ctx.Done():
			}
			continue
		}
		cause, err := await(free)
		interrupted := free.Err() != nil || s.Seat.Held()
		if done(); !interrupted {
			return cause, err
		}
	}
	return "", ctx.Err()
}

func (s sleeper) awaitSight(ctx context.Context, kind string, target outline.Target) (string, error) {
	for {
		changed := s.desktop.Motion.Next()
		if err := linger(ctx, lookGap); err != nil {
			return "", err
		}
		if cause, err := s.sight(ctx, kind, target); cause != "" || err != nil {
			return cause, err
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// sight says that a target has appeared or gone, or nothing if that is not so, or cannot be told.
func (s sleeper) sight(ctx context.Context, kind string, target outline.Target) (string, error) {
	view, err := s.desktop.Look(ctx)
	if err == nil {
		view, err = s.desktop.ReadPixels(ctx, view, target)
	}
	if err != nil {
		return "", err
	}
	unsure := view.Trouble != nil || slices.ContainsFunc(view.Windows, func(w *outline.Window) bool { return w.Stale })
	switch there := len(view.Find(target)) > 0; {
	case kind == wake.Appears && there:
		return fmt.Sprintf("%s is on the screen.", target), nil
	case kind == wake.Gone && len(view.Windows) == 0:
		return fmt.Sprintf("%s is not on the screen, and no window is open.", target), nil
	case kind == wake.Gone && !there && !unsure:
		return fmt.Sprintf("%s is not on the screen.", target), nil
	}
	return "", nil
}

var errWatcherEnded = errors.New("the program that watches the file was ended; try again")

// awaitFile starts the watcher again if it is killed, or its sandbox ends as it starts.
// The mark tells it what it has missed.
func (s sleeper) awaitFile(ctx context.Context, path, old string) (string, error) {
	const tries = 3
	mark, err := s.watchFile(ctx, path, old)
	for pause, failures := time.Second, 0; err != nil; pause = min(2*pause, time.Minute) {
		if failures++; errors.Is(err, errWatcherEnded) {
			failures = 0
		}
		if failures == tries || linger(ctx, pause) != nil {
			return "", err
		}
		mark, err = s.watchFile(ctx, path, old)
	}
	switch filewatch.Missing {
	case old:
		return outline.Quote(path) + " was made.", nil
	case mark:
		return outline.Quote(path) + " was removed.", nil
	}
	return outline.Quote(path) + " has changed.", nil
}

// watchFile returns a path's mark, once that is not the old one.
func (s sleeper) watchFile(ctx context.Context, path, old string) (string, error) {
	const most = 2000
	said := output.NewClip(most)
	stdout, err := output.NewPipe(said)
	if err != nil {
		return "", err
	}
	stderr, err := output.NewPipe(s.desktop.Log.Writer("wake"))
	if err != nil {
		return "", errors.Join(err, stdout.In.Close())
	}
	watcher, err := s.desktop.Run(ctx, []string{sandbox.Self, filewatch.Verb, path, old}, stdout.In, stderr.In)
	if err != nil {
		return "", err
	}
	select {
	case <-watcher.Done():
	case <-ctx.Done():
		watcher.Kill()
		return "", ctx.Err()
	}
	stdout.Divert(io.Discard)
	switch text, _ := said.Text(most); {
	case watcher.Exit() == filewatch.Refused:
		return "", badRequest("%s", outline.Escape(text))
	case watcher.Exit() != 0 || text == "":
		return "", errWatcherEnded
	default:
		return text, nil
	}
}

func linger(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err()
}
