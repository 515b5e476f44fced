package daemon

import (
	"context"
	"errors"
	"iter"
	"strings"
	"testing"

	"usher/client"
	"usher/protocols"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// until reads events up to one that passes.
func until(t *testing.T, next func() (protocols.Event, error, bool), passes func(protocols.Event) bool) {
	t.Helper()
	for {
		event, err, _ := next()
		if check(t, err); passes(event) {
			return
		}
	}
}

func TestEventsTellTheStateAndThenEachChange(t *testing.T) {
	f := start(t)
	next, stop := iter.Pull2(f.Events(t.Context(), 0))
	defer stop()
	seats, seatsErr, _ := next()
	items, itemsErr, _ := next()
	if check(t, errors.Join(seatsErr, itemsErr)); len(*seats.Seats) != 1 || len(*items.Inbox) != 0 {
		t.Fatalf("the stream starts with %+v, %+v", seats, items)
	}
	check(t, f.Seat("a").Say(t.Context(), "hello"))
	if event, err, _ := next(); err != nil || event.Entry == nil || event.Entry.Kind != "say" {
		t.Fatalf("the first change is %+v, %v", event, err)
	}
	_, err := f.Seat("a").Ask(t.Context(), protocols.AskRequest{For: "help", Text: "How?"})
	check(t, err)
	until(t, next, func(e protocols.Event) bool { return e.Inbox != nil && len(*e.Inbox) == 1 })
	check(t, f.Seat("a").Take(t.Context(), protocols.TakeRequest{Via: "console"}))
	until(t, next, func(e protocols.Event) bool { return e.Seats != nil && (*e.Seats)[0].Held != nil })
	check(t, f.Seat("a").Release(t.Context(), ""))
	until(t, next, func(e protocols.Event) bool { return e.Inbox != nil && len(*e.Inbox) == 0 })
}

func TestAReaderThatPausesHoldsNobodyUpAndMissesNoEntry(t *testing.T) {
	f := start(t)
	next, stop := iter.Pull2(f.Events(t.Context(), 1))
	defer stop()
	until(t, next, func(e protocols.Event) bool { return e.Inbox != nil })
	const runs = 3 * eventPage // and far more than a socket holds
	for range runs {
		_, err := f.StartRun(t.Context(), protocols.RunRequest{Seat: "a", Task: strings.Repeat("x", 16<<10)})
		check(t, err)
	}
	last := int64(1)
	until(t, next, func(e protocols.Event) bool {
		if last++; e.Entry == nil || e.Entry.Seq != last {
			t.Fatalf("got %.100v in place of entry %d", e, last)
		}
		return last == runs+1
	})
}

func TestStreamsEndWithTheDaemon(t *testing.T) {
	ctx, shutDown := context.WithCancel(t.Context())
	f := startUntil(ctx, t)
	next, stop := iter.Pull2(f.Events(t.Context(), 0))
	defer stop()
	until(t, next, func(e protocols.Event) bool { return e.Inbox != nil })
	_, life, leave, err := f.LeadRun(t.Context(), protocols.RunRequest{Seat: "a"})
	check(t, err)
	defer leave()
	shutDown()
	for err == nil {
		_, err, _ = next()
	}
	<-life.Done()
	for _, err := range []error{err, context.Cause(life)} {
		if !strings.Contains(err.Error(), "the daemon is stopping") {
			t.Errorf("a stream ended with %v", err)
		}
	}
}

func TestAStopCutsTheCallsOfARunThatNobodyLeads(t *testing.T) {
	f := start(t)
	run, err := f.StartRun(t.Context(), protocols.RunRequest{Seat: "a"})
	check(t, err)
	call := client.Call{Tool: "sh", Args: []byte(`{"command": "sleep 600", "timeout_s": 600}`), Run: run.ID}
	results := make(chan client.Result)
	send := func() {
		result, _ := f.Seat("a").Call(t.Context(), call)
		results <- result
	}
	go send()
	next, stop := iter.Pull2(f.Events(t.Context(), 1))
	defer stop()
	until(t, next, func(e protocols.Event) bool { return e.Entry != nil && e.Entry.Kind == "intent" })
	check(t, f.StopRun(t.Context(), run.ID))
	cut := <-results
	go send()
	if refused := <-results; !strings.HasPrefix(cut.Text, "error interrupted") || !strings.HasPrefix(refused.Text, "error denied") {
		t.Errorf("the calls got %q and %q", cut.Text, refused.Text)
	}
	if run, err = f.Run(t.Context(), run.ID); err != nil || run.Running || run.Reason != protocols.RunStopped {
		t.Errorf("the run is %+v, %v", run, err)
	}
}

func TestTheDaemonEndsAStoppedRunWhoseLoopDoesNot(t *testing.T) {
	f := start(t)
	run, life, leave, err := f.LeadRun(t.Context(), protocols.RunRequest{Seat: "a"})
	check(t, err)
	defer leave()
	check(t, f.StopRun(t.Context(), run.ID))
	<-life.Done()
	if run, err = f.Run(t.Context(), run.ID); err != nil || run.Reason != protocols.RunStopped || !errors.Is(context.Cause(life), client.ErrStopped) {
		t.Errorf("the run is %+v, %v, and its loop heard %v", run, err, context.Cause(life))
	}
}
