package settle

import (
	"context"
	"image"
	"slices"
	"time"

	"usher/internal/geom"
	"usher/protocols"
)

// Pace says how long a pause must be to count as rest.
type Pace struct {
	// Quiet is the pause after a change, Patience the pause before the first, and
	// Layout the pause once a window or popup has come or gone.
	Quiet, Patience, Layout time.Duration
	// Limit is how long the screen may keep changing after the input was read.
	Limit time.Duration
	// Load, if set, samples how hard the application works. A pause then counts
	// little while it stirs, and starts anew while it toils.
	Load func() Load
}

// relay is how long a change takes to pass through a browser's processes, each of
// which may wait for the next frame.
const relay = 35 * time.Millisecond

// Relayed returns the pace for an application whose barrier says nothing of the
// processes that do its work.
func (p Pace) Relayed(load func() Load) Pace {
	return Pace{Quiet: p.Quiet + relay, Patience: p.Patience + relay, Layout: p.Layout + relay, Limit: p.Limit + 4*relay, Load: load}
}

// The paces of the different kinds of input.
var (
	// Action waits out one frame at 60 Hz after a change. Before saying that there
	// was none it gives a terminal's shell, or a worker thread, time to answer.
	Action = Pace{Quiet: 20 * time.Millisecond, Patience: 120 * time.Millisecond, Layout: 60 * time.Millisecond, Limit: 2 * time.Second}
	// Form is for filling in or submitting a dialog, which answers late. GTK's
	// file chooser enables Save 150 ms after the last key, and looks at the disk
	// before it closes.
	Form = Pace{Quiet: 200 * time.Millisecond, Patience: 200 * time.Millisecond, Layout: 200 * time.Millisecond, Limit: 2 * time.Second}
	// Hover only keeps what the pointer lights up, which is one frame, apart from
	// what a click does.
	Hover = Pace{Patience: 18 * time.Millisecond, Layout: 30 * time.Millisecond, Limit: 100 * time.Millisecond}
	// Reflow is for a web page that the pointer has changed. Chromium may take a tenth
	// of a second to see what lies under it then, and that may change the page again.
	Reflow = Pace{Quiet: 120 * time.Millisecond, Layout: 120 * time.Millisecond, Limit: 400 * time.Millisecond}
	// Arrival lets something that was waited for finish drawing.
	Arrival = Pace{Quiet: 30 * time.Millisecond, Patience: 30 * time.Millisecond, Layout: 60 * time.Millisecond, Limit: 300 * time.Millisecond}
	// Opening lets a new program finish loading, and shows what moves in it.
	Opening = Pace{Quiet: 250 * time.Millisecond, Patience: 250 * time.Millisecond, Layout: 250 * time.Millisecond, Limit: 600 * time.Millisecond}
)

const (
	// secondLook is how long a dormant spot is watched to see if it moves again.
	secondLook = 400 * time.Millisecond
	// sampleGap parts two samples of an application's load.
	sampleGap = 5 * time.Millisecond
	// drowning is the area of a moving zone in which an effect could well be lost.
	drowning = 200 * 200
)

// Barrier returns once the application has handled all that was sent to it. It
// reports false if the application does not.
type Barrier func(context.Context) (bool, error)

// Trial watches what follows one piece of input.
type Trial struct {
	watcher *Watcher
	widen   Widen
	ambience

	// The watcher's lock guards these.
	delivered bool // the application has read the input
	effects   geom.Region
	layout    bool
	drowned   bool
	changes   int
	last      time.Time
}

func (t *Trial) note(damage geom.Region, layout bool, now time.Time) {
	counts := layout
	for _, r := range damage {
		if i := slices.IndexFunc(t.moving, r.In); i >= 0 {
			t.drowned = t.drowned || geom.Area(t.moving[i]) >= drowning
			continue
		}
		counts = counts || !t.familiar.hold(r) || !t.delivered
		t.effects.Cover(r, maxDamage)
	}
	if counts {
		t.layout = t.layout || layout
		t.changes++
		t.last = now
	}
}

// Settle waits until the screen is at rest. It gives Changed or NoEffect by the
// pixels alone, or else Busy or Hung.
func (t *Trial) Settle(ctx context.Context, pace Pace, barrier Barrier) (protocols.Outcome, error) {
	if ok, err := barrier(ctx); !ok {
		return protocols.Hung, err
	}
	w := t.watcher
	w.mu.Lock()
	t.delivered, t.last = true, time.Now()
	deadline := t.last.Add(pace.Limit)
	w.mu.Unlock()

	for sampled := time.Now(); time.Now().Before(deadline); {
		next := w.Next()
		if pace.Load != nil && time.Since(sampled) >= sampleGap {
			t.discount(pace.Load(), sampled)
			sampled = time.Now()
		}
		changes, rest := t.progress(pace)
		if wait := time.Until(rest); wait > 0 {
			if pace.Load != nil {
				wait = min(wait, sampleGap)
			}
			if err := pause(ctx, next, min(wait, time.Until(deadline))); err != nil {
				return "", err
			}
			continue
		}
		if pace.Quiet == 0 && changes > 0 {
			return protocols.Changed, nil
		}
		// A pause may only mean that the application is too busy to draw.
		if ok, err := barrier(ctx); !ok {
			return protocols.Hung, err
		}
		if now, _ := t.progress(pace); now != changes {
			continue
		} else if changes == 0 {
			return protocols.NoEffect, nil
		}
		return protocols.Changed, nil
	}
	return protocols.Busy, nil
}

// discount takes the time since the last sample off the pause, as far as the
// application spent it at work.
func (t *Trial) discount(load Load, sampled time.Time) {
	t.watcher.mu.Lock()
	defer t.watcher.mu.Unlock()
	switch now := time.Now(); load {
	case Toiling:
		t.last = now
	case Stirring:
		t.last = t.last.Add(min(now.Sub(sampled), now.Sub(t.last)) * 3 / 4)
	}
}

// progress returns the number of changes so far, and when the screen will have
// been at rest if there is no other.
func (t *Trial) progress(pace Pace) (changes int, rest time.Time) {
	t.watcher.mu.Lock()
	defer t.watcher.mu.Unlock()
	switch {
	case t.changes == 0:
		return 0, t.last.Add(pace.Patience)
	case t.layout:
		return t.changes, t.last.Add(pace.Layout)
	}
	return t.changes, t.last.Add(pace.Quiet)
}

// Verdict says whether a settled trial had an effect, given the boxes of the
// elements whose words changed in it. If all that changed lies where things have
// moved by themselves before, it watches whether they still do.
func (t *Trial) Verdict(ctx context.Context, reworded []image.Rectangle) (protocols.Outcome, error) {
	w := t.watcher
	w.mu.Lock()
	evidence, layout, drowned := slices.Clone(t.effects), t.layout, t.drowned
	w.mu.Unlock()
	evidence = append(evidence, slices.DeleteFunc(reworded, t.moving.hold)...)

	if layout || !t.dormant.holdAll(evidence) {
		return protocols.Changed, nil
	}
	for deadline := time.Now().Add(secondLook); ; {
		next := w.Next()
		w.mu.Lock()
		proven := slices.DeleteFunc(slices.Clone(w.spots), func(p spot) bool { return p.run < proof })
		w.mu.Unlock()
		if proven.ambience(t.widen, time.Now()).moving.holdAll(evidence) {
			break
		}
		if !time.Now().Before(deadline) {
			return protocols.Changed, nil
		}
		if err := pause(ctx, next, time.Until(deadline)); err != nil {
			return "", err
		}
	}
	if drowned {
		return protocols.Busy, nil
	}
	return protocols.NoEffect, nil
}

// Heed makes changes in a box count, even if it has moved by itself before.
func (t *Trial) Heed(box image.Rectangle) {
	t.watcher.mu.Lock()
	defer t.watcher.mu.Unlock()
	t.moving, t.familiar = slices.DeleteFunc(t.moving, box.Overlaps), slices.DeleteFunc(t.familiar, box.Overlaps)
}

// KeptTo reports whether all effects so far lie in the boxes.
func (t *Trial) KeptTo(boxes ...image.Rectangle) bool {
	t.watcher.mu.Lock()
	defer t.watcher.mu.Unlock()
	rest := t.effects
	for _, box := range boxes {
		rest = rest.Subtract(box)
	}
	return !t.layout && len(rest) == 0
}

// End stops the trial. Whatever changes from now on does so by itself.
func (t *Trial) End() {
	t.watcher.mu.Lock()
	defer t.watcher.mu.Unlock()
	if t.watcher.trial == t {
		t.watcher.trial = nil
	}
}

// pause returns at the next change or after limit, whichever is first.
func pause(ctx context.Context, next <-chan struct{}, limit time.Duration) error {
	select {
	case <-next:
	case <-time.After(limit):
	case <-ctx.Done():
	}
	return ctx.Err()
}
