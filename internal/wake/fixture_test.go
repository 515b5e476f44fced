package wake

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"usher/internal/bell"
	"usher/protocols"
)

const owner, seatID = 1000, "seat-1"

// world is a daemon with one seat, on a fake clock.
type world struct {
	*Scheduler
	t       *testing.T
	path    string
	changed bell.Bell

	mu      sync.Mutex
	held    bool
	perDay  int
	failure error
	takes   time.Duration // each firing
	fired   []string      // their times
	last    Record
	told    []string
	status  map[string]protocols.Status
}

// inWorld starts a test at a time.
func inWorld(t *testing.T, start string, test func(*world)) {
	path := filepath.Join(t.TempDir(), "wakes.db")
	synctest.Test(t, func(t *testing.T) {
		w := &world{t: t, path: path, perDay: 100, status: map[string]protocols.Status{}}
		time.Sleep(time.Until(must(time.Parse(time.RFC3339, start))))
		w.start()
		defer w.stop()
		test(w)
	})
}

func (w *world) start() {
	w.Scheduler = must(Open(w.path))
	w.check(w.Start(w.t.Context(), Host{
		Seat: func(string) Seat { return w }, Fire: w.run, Sleep: sleep, Log: slog.New(slog.DiscardHandler),
		Check: func(context.Context, Record) []string { return nil }, Note: func(string, Record) {},
		PerDay: func() (int, error) {
			w.mu.Lock()
			defer w.mu.Unlock()
			return w.perDay, nil
		},
	}))
}

func (w *world) stop() { w.check(w.Close()) }

func sleep(ctx context.Context, until time.Time) error {
	select {
	case <-time.After(time.Until(until)):
	case <-ctx.Done():
	}
	return ctx.Err()
}

func (w *world) run(ctx context.Context, r Record) error {
	w.mu.Lock()
	w.fired, w.last = append(w.fired, time.Now().In(berlin).Format("Jan 2 15:04 MST")), r
	id, takes, failure := fmt.Sprint("run-", len(w.fired)), w.takes, w.failure
	w.mu.Unlock()
	defer w.Attend(Run{RunRequest: protocols.RunRequest{Wake: r.ID}, ID: id, SeatID: seatID})()
	if err := sleep(ctx, time.Now().Add(takes)); err != nil {
		return err
	}
	return failure
}

// change alters the world, and lets all that follows at once happen.
func (w *world) change(f func()) {
	w.mu.Lock()
	f()
	w.mu.Unlock()
	w.changed.Ring()
	synctest.Wait()
}

func (w *world) add(when string) string {
	request := protocols.WakeRequest{When: when, Task: "Look", Model: "m"}
	return must(w.Add(w.t.Context(), owner, seatID, request, func(protocols.Wake) error { return nil })).ID
}

// passes lets time pass, and checks when wake-ups have fired since the last check.
func (w *world) passes(d time.Duration, want ...string) {
	w.t.Helper()
	time.Sleep(d)
	synctest.Wait()
	w.change(func() {
		w.equal(w.fired, want)
		w.fired = nil
	})
}

func (w *world) states() (states []protocols.WakeState) {
	for _, r := range w.List(owner, "") {
		states = append(states, r.State)
	}
	return states
}

func (w *world) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) equal(got, want any) {
	w.t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		w.t.Errorf("-want +got:\n%s", diff)
	}
}

func (w *world) Name() string         { return "a" }
func (w *world) Zone() *time.Location { return berlin }

func (w *world) Mark(context.Context, Trigger) (string, error) { return "", nil }

func (w *world) Await(ctx context.Context, _ Trigger, _ string) (string, error) {
	<-ctx.Done()
	return "", ctx.Err()
}

func (w *world) Held() (bool, <-chan struct{}) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.held, w.changed.Next()
}

func (w *world) Tell(text string) (string, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.told = append(w.told, text)
	item := fmt.Sprint("q", len(w.told))
	w.status[item] = protocols.StatusPending
	return item, nil
}

func (w *world) Retract(item string) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.status[item] == protocols.StatusPending {
		w.status[item] = protocols.StatusDenied
	}
	return nil
}

func (w *world) Decision(ctx context.Context, item string) (protocols.Status, error) {
	for {
		w.mu.Lock()
		status, changed := w.status[item], w.changed.Next()
		w.mu.Unlock()
		if status == "" {
			return "", fmt.Errorf("there is no %q", item)
		} else if status != protocols.StatusPending || ctx.Err() != nil {
			return status, nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}
