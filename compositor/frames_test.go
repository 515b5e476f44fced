package compositor

import (
	"context"
	"testing"
	"time"

	"usher/compositor/internal/wltest"
)

func TestFramesComeAtFullRateOnlyAroundAWake(t *testing.T) {
	now := time.Now()
	for name, c := range map[string]struct {
		clock frameClock
		want  time.Duration
	}{
		"idle":          {frameClock{}, time.Second},
		"held":          {frameClock{holds: 1}, time.Second / 60},
		"just released": {frameClock{released: now.Add(-time.Second)}, time.Second / 60},
		"long released": {frameClock{released: now.Add(-3 * time.Second)}, time.Second},
	} {
		c.clock.last = now
		if got := c.clock.next(now).Sub(now); got != c.want {
			t.Errorf("%s: the next frame is in %v, want %v", name, got, c.want)
		}
	}
}

func TestWakeAndPingAnswerWaitingFramesAtOnce(t *testing.T) {
	f := newFixture(t)
	a := f.connect()
	w := a.main("w", red)
	for _, wake := range []func() error{
		func() error { f.Wake()(); return nil },
		func() error { return f.Ping(f.ctx, f.window("w").ID) },
	} {
		must(t, f.do(func() { f.frames.last = time.Now().Add(time.Hour) }))
		w.surface.Do("frame")
		w.surface.Do("commit")
		a.expect("wl_callback")
		must(t, a.While(wake))
		a.expect("wl_callback", "wl_callback.done")
	}
}

func TestATimerRunsOnlyWhileAFrameIsWaiting(t *testing.T) {
	f := newFixture(t)
	a := f.connect()
	w := a.main("w", red)
	defer f.Wake()()
	asked, answered := 0, 0
	a.OnEvent = func(e wltest.Event) {
		if e.String() == "wl_callback.done" {
			answered++
		}
	}
	for asked = 1; asked <= 3; asked++ {
		w.surface.Do("frame")
		w.surface.Do("commit")
		a.Until(func() bool { return answered == asked })
	}
	running := true
	must(t, f.do(func() { running = f.frames.timer != nil && f.frames.timer.Stop() }))
	equal(t, running, false)
}

func TestPingWaitsForTheClientOrForItsWindowToGo(t *testing.T) {
	f := newFixture(t)
	a := f.connect()
	w := a.main("w", red)
	id := f.window("w").ID
	short, cancel := context.WithTimeout(f.ctx, 10*time.Millisecond)
	defer cancel()
	equal(t, f.Ping(short, id), context.DeadlineExceeded)

	result := make(chan error)
	go func() { result <- f.Ping(f.ctx, id) }()
	w.role.Do("destroy")
	must(t, <-result)
}
