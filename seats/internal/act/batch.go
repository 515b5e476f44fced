// Package act carries out the steps of the act tool on a desktop.
//
// Every step is real input: a click on a ref moves the pointer to a pixel of the
// element that nothing covers, and presses there. Each piece of input is then
// settled, and the screen is read again, before the next is sent.
package act

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"usher/compositor"
	"usher/internal/steps"
	"usher/protocols"
	"usher/seats/internal/desktop"
	"usher/seats/internal/outline"
	"usher/seats/internal/settle"
)

// Result is what became of a batch, whether it failed or not.
type Result struct {
	Outcome protocols.Outcome
	Done    int
	// Notes tell what the outline does not.
	Notes []string
	// Before and After are the screen at the start and at the end.
	Before, After *outline.View
	Clipboard     *string
	// Public tells for each step whether its text is known not to have gone into a
	// password field.
	Public []bool
	// Aims has, for each step that was begun, what its targets meant.
	Aims []steps.Aim
}

// batch is a Result in the making.
type batch struct {
	*desktop.Desktop
	result Result
	// view is the screen as the last input left it.
	view *outline.View
	// expected has the windows that were there at the start, or that a step named.
	expected map[compositor.ID]bool
	// do is the kind of the current step.
	do string
	// secret says that the current step may have typed into a password field.
	secret bool
	// submitted says that the last key was Return.
	submitted bool
}

// errHung ends a step whose application does not answer.
var errHung = errors.New("hung")

// Run does the steps in order, up to the first that fails or meets a hung
// application. After is nil only if the screen could not be read at all.
func (p Plan) Run(ctx context.Context, d *desktop.Desktop) (Result, error) {
	defer d.Wake(ctx)()
	defer d.Screen.ReleaseAll(false)
	b := &batch{Desktop: d, expected: map[compositor.ID]bool{}}
	b.result = Result{Outcome: protocols.NoEffect, Public: make([]bool, len(p.steps))}
	if err := b.look(ctx); err != nil {
		return b.result, err
	}
	b.result.Before = b.view
	d.Downloads.Expect()
	b.expectAll()
	err := b.runSteps(ctx, p.steps)
	b.result.After = b.view
	b.result.Notes = append(b.result.Notes, d.News(b.view)...)
	return b.result, err
}

func (b *batch) runSteps(ctx context.Context, plan []step) error {
	r := &b.result
	for i, s := range plan {
		b.secret, b.do = false, s.Do
		b.announce(spot{at: b.Screen.Scene().Pointer})
		if err := ctx.Err(); err != nil {
			return err
		}
		r.Aims = append(r.Aims, b.lasting(s))
		outcome, err := kinds[s.Do](b, ctx, s)
		if errors.Is(err, errHung) {
			r.Outcome = protocols.Hung
			b.note("Step %d (%s) was not carried out, or not in full.", i+1, s.Do)
			return nil
		}
		if err != nil && ctx.Err() != nil {
			r.Outcome = protocols.Busy // what the step had sent was not waited for
		}
		if err != nil {
			return err
		}
		r.Done++
		r.Public[i] = !b.secret && s.Do != "clipboard" // a later call may paste it anywhere
		r.Outcome = then(r.Outcome, outcome)
		if outcome == protocols.Hung {
			b.note("Step %d (%s) was sent, and takes effect if the application comes back.", i+1, s.Do)
			return nil
		}
		if outcome == protocols.NoEffect && len(plan) > 1 && s.Do != "wait" && s.Do != "clipboard" && s.Do != "move" {
			b.note("Step %d (%s) had no effect.", i+1, s.Do)
		}
	}
	return nil
}

// then gives the outcome of two things in a row.
func then(first, second protocols.Outcome) protocols.Outcome {
	if second == protocols.NoEffect && first != protocols.NoEffect {
		return protocols.Changed
	}
	return second
}

func (b *batch) note(format string, args ...any) {
	b.result.Notes = append(b.result.Notes, fmt.Sprintf(format, args...))
}

// announce tells those who watch where the current step is aimed.
func (b *batch) announce(s spot) {
	activity := protocols.Activity{Do: b.do, Pointer: [2]int{s.at.X, s.at.Y}}
	if s.element != nil {
		activity.Target, activity.Box = s.element.Title(), new(outline.BoxOf(s.element.Box))
	}
	b.SetActivity(activity)
}

func (b *batch) look(ctx context.Context) error {
	view, err := b.Look(ctx)
	if err == nil {
		b.view = view
	}
	return err
}

func (b *batch) expectAll() {
	for _, w := range b.view.Windows {
		b.expected[w.ID] = true
	}
}

// ready makes sure that a window's application is listening. Input that waited
// for a hung one would take effect at a time that nobody expects.
func (b *batch) ready(ctx context.Context, w *outline.Window) error {
	ok, err := b.Barrier(pidOf(w))(ctx)
	if !ok && err == nil {
		return errHung
	}
	return err
}

// pidOf returns 0, which has no windows, for input that goes to no window.
func pidOf(w *outline.Window) int {
	if w == nil {
		return 0
	}
	return w.PID
}

// perform sends input to a window, waits for the screen to come to rest, and
// reads it again.
func (b *batch) perform(ctx context.Context, w *outline.Window, pace settle.Pace, send func() error) (protocols.Outcome, error) {
	before := b.view
	trial := b.Motion.Begin(before.Animated)
	defer trial.End()
	if err := send(); err != nil {
		return "", explain(err)
	}
	outcome, err := b.settle(ctx, trial, w, pace)
	if err != nil {
		return "", err
	}
	if err := b.look(ctx); err != nil || outcome == protocols.Hung {
		return outcome, err
	}
	if err := b.awaitTrees(ctx, before); err != nil {
		return "", err
	}
	if w != nil && w.Web && (b.loadingSince(before) != nil || b.Downloads.Started()) {
		return b.awaitPage(ctx, before, loadTime)
	}
	if outcome == protocols.Busy {
		return outcome, nil
	}
	reworded, other := b.view.Differences(before)
	if other {
		return protocols.Changed, nil
	}
	return trial.Verdict(ctx, reworded)
}

// noInput is what a step performs that only waits.
func noInput() error { return nil }

// differsFrom reports whether the outline has changed since an earlier view.
func (b *batch) differsFrom(earlier *outline.View) bool {
	reworded, other := b.view.Differences(earlier)
	return other || len(reworded) > 0
}

// awaitTrees gives the windows that have come since an earlier view a moment for
// their trees. Chromium loads a toolkit for its first file dialog.
func (b *batch) awaitTrees(ctx context.Context, earlier *outline.View) error {
	_, err := b.until(ctx, graceTime, nil, func() bool {
		return !slices.ContainsFunc(b.view.Windows, func(w *outline.Window) bool { return w.Pending && earlier.Window(w.ID) == nil })
	})
	return err
}

// settle waits until the application of a window has finished with a trial's input.
func (b *batch) settle(ctx context.Context, trial *settle.Trial, w *outline.Window, pace settle.Pace) (protocols.Outcome, error) {
	if w != nil && (w.Web || w.Defers) {
		threads := settle.FollowThreads(w.PID)
		defer threads.Close()
		pace = pace.Relayed(threads.Load)
	}
	return trial.Settle(ctx, pace, b.Barrier(pidOf(w)))
}

// paceFor returns the pace of input that goes to e in w. Either may be nil.
func paceFor(w *outline.Window, e *outline.Element) settle.Pace {
	if w != nil && w.Root.Role == "dialog" && (!w.HasTree || (e != nil && (e.Role == "button" || e.Role == "textbox"))) {
		return settle.Form
	}
	return settle.Action
}

// explain puts the compositor's errors in the API's terms.
func explain(err error) error {
	switch {
	case errors.Is(err, compositor.ErrStalled):
		return errHung
	case errors.Is(err, compositor.ErrNoFocus), errors.Is(err, compositor.ErrNoWindow):
		return protocols.Errorf(protocols.NotFound, "the window closed meanwhile; see what is there now")
	case errors.Is(err, compositor.ErrNotText):
		return protocols.Errorf(protocols.NotFound, "%v; paste it into an application instead", err)
	case errors.Is(err, compositor.ErrTooLarge):
		return protocols.Errorf(protocols.Limit, "%v; use a file instead", err)
	}
	return err
}
