package settle

import (
	"context"
	"image"
	"testing"
	"testing/synctest"
	"time"

	"usher/internal/geom"
	"usher/protocols"
)

// These tests run on synctest's clock, where a sleep is exact and costs nothing.

const frame = 16 * time.Millisecond

var (
	spinner = geom.XYWH(10, 10, 16, 16)
	label   = geom.XYWH(200, 10, 60, 14)
)

type screen struct {
	Watcher
	t *testing.T
}

func onScreen(t *testing.T, test func(*screen)) {
	synctest.Test(t, func(t *testing.T) { test(&screen{t: t}) })
}

func (s *screen) draw(r image.Rectangle) { s.Note(geom.RegionOf(r), false) }

// animate draws r again and again, until the test ends or stop is called.
func (s *screen) animate(r image.Rectangle, every time.Duration) (stop func()) {
	ctx, stop := context.WithCancel(s.t.Context())
	go func() {
		for pause(ctx, nil, every) == nil {
			s.draw(r)
		}
	}()
	return stop
}

// input settles input to which the application reacts before its first pong.
func (s *screen) input(want protocols.Outcome, react func()) time.Duration {
	s.t.Helper()
	start := time.Now()
	trial := s.Begin(func(r image.Rectangle) (image.Rectangle, bool) { return r, false })
	defer trial.End()
	react()
	got, _ := trial.Settle(s.t.Context(), Action, func(context.Context) (bool, error) { return true, nil })
	if got != protocols.Busy {
		got, _ = trial.Verdict(s.t.Context(), nil)
	}
	if got != want {
		s.t.Fatalf("got %s, want %s", got, want)
	}
	return time.Since(start)
}

func nothing() {}

func TestAReplyComesOnePauseAfterTheLastChange(t *testing.T) {
	onScreen(t, func(s *screen) {
		took := s.input(protocols.Changed, func() { time.AfterFunc(50*time.Millisecond, func() { s.draw(label) }) })
		if took != 50*time.Millisecond+Action.Quiet {
			t.Errorf("it took %v", took)
		}
	})
}

func TestWhatMovedBeforeIsNoEffectAndIsNotWaitedFor(t *testing.T) {
	for _, every := range []time.Duration{frame, 100 * time.Millisecond, time.Second} {
		onScreen(t, func(s *screen) {
			s.animate(spinner, every)
			time.Sleep(3500 * time.Millisecond)
			for range 50 {
				s.input(protocols.NoEffect, nothing)
				if took := s.input(protocols.Changed, func() { s.draw(label) }); took > Action.Quiet+every/50+Action.Quiet {
					t.Fatalf("beside a change every %v, it took %v", every, took)
				}
			}
		})
	}
}

func TestALabelThatEveryClickChangesIsNeverTakenForASpinner(t *testing.T) {
	onScreen(t, func(s *screen) {
		for range 50 {
			s.input(protocols.Changed, func() {
				time.AfterFunc(time.Millisecond, func() { s.draw(label) })
				time.AfterFunc(frame, func() { s.draw(label) })
			})
		}
	})
}

func TestAnAnimationThatHasStoppedHidesNoEffect(t *testing.T) {
	onScreen(t, func(s *screen) {
		stop := s.animate(label, frame)
		time.Sleep(time.Second)
		stop()
		time.Sleep(200 * time.Millisecond)
		s.input(protocols.Changed, func() { s.draw(label) })
	})
}

func TestAnAnimationThatInputStartsIsBusy(t *testing.T) {
	onScreen(t, func(s *screen) {
		if took := s.input(protocols.Busy, func() { s.animate(spinner, frame) }); took != Action.Limit {
			t.Errorf("it took %v", took)
		}
		s.input(protocols.NoEffect, nothing)
	})
}

func TestInputToALargeMovingAreaIsNotCalledWithoutEffect(t *testing.T) {
	onScreen(t, func(s *screen) {
		s.animate(geom.XYWH(0, 0, 800, 600), frame)
		time.Sleep(time.Second)
		s.input(protocols.Busy, func() { s.draw(label) })
	})
}

func TestABlinkingCaretIsNoEffectButOneThatMovesIs(t *testing.T) {
	onScreen(t, func(s *screen) {
		caret := geom.XYWH(50, 50, 1, 17)
		s.animate(caret, 500*time.Millisecond)
		time.Sleep(1950 * time.Millisecond)
		s.input(protocols.NoEffect, nothing)
		s.input(protocols.Changed, func() { s.draw(caret.Add(image.Pt(7, 0))) })
	})
}
