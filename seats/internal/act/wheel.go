package act

import (
	"context"
	"image"
	"math"

	"usher/internal/input"
	"usher/protocols"
	"usher/seats/internal/outline"
)

// maxTurns is how often the wheel is turned for one target.
const maxTurns = 60

// wheelTo turns the wheel until e, which t names, is in view, and returns it as it
// is then. Between turns it reads only what shows, and judges from that how far is
// left. Where that tells nothing, it searches again.
func (b *batch) wheelTo(ctx context.Context, t outline.Target, e *outline.Element, turns int) (*outline.Element, error) {
	route := outline.RouteTo(e)
	var w wheel
	for turn := range turns {
		gap, measured := route.Gap(b.view)
		if w.lost() || (!measured && turn > 0) {
			var err error
			if e, err = b.find(ctx, t); err != nil || e.Away == nil {
				return e, err
			}
			route, measured = outline.RouteTo(e), false
			if w.lost() {
				w = wheel{}
			}
		}
		if !measured {
			gap = e.Away.Toward
		}
		at, err := b.view.AimWheel(e)
		if err != nil {
			return nil, err
		}
		outcome, err := b.send(ctx, spot{at: at, window: e.Window}, w.turn(gap, measured))
		if err != nil {
			return nil, err
		}
		if outcome == protocols.NoEffect || outcome == protocols.Hung {
			break
		}
		b.result.Outcome = protocols.Changed
		if now := b.view.Same(e); now != nil && now.Ref == e.Ref {
			return now, nil
		}
	}
	return nil, &unreachable{e}
}

// huntRow scrolls a sorted list to where the row that t names would be, if the list
// makes its rows as it goes. The turns grow until one overshoots, and then halve.
func (b *batch) huntRow(ctx context.Context, t outline.Target) error {
	list, side := b.view.SortedList(t)
	if list == nil {
		return nil
	}
	over, err := b.wheelOf(ctx, t, list)
	if err != nil {
		return err
	}
	clicks, last, overshot := 2, 0, false
	for turn := 0; turn < maxTurns && side != 0; turn++ {
		if overshot = overshot || side == -last; overshot {
			clicks = max(clicks/2, 1)
		} else {
			clicks = min(clicks*4, maxFlick)
		}
		outcome, err := b.send(ctx, over, input.Scroll{DY: side * clicks, Flick: true})
		if now := b.view.Same(list); err == nil && now != nil && len(now.Children) == 0 { // GTK 4.8 may draw none until the next click
			outcome, err = b.send(ctx, over, input.Scroll{DY: side})
		}
		if err != nil || outcome == protocols.NoEffect || outcome == protocols.Hung {
			return err
		}
		b.result.Outcome, last = protocols.Changed, side
		_, side = b.view.SortedList(t)
	}
	return nil
}

// wheelOf returns where the wheel scrolls a list, which its rows out of view tell.
// That is its bar: GTK 4.8 may crash if rows that select on hover fly under the pointer.
func (b *batch) wheelOf(ctx context.Context, t outline.Target, list *outline.Element) (spot, error) {
	deep, err := b.LookFor(ctx, t)
	if err != nil {
		return spot{}, err
	}
	for row := range deep.All() {
		if row.Away != nil && row.Within(list) {
			at, err := deep.AimWheel(row)
			return spot{at: at, window: list.Window}, err
		}
	}
	return b.spotOf(list)
}

// wheel chooses how far to turn. It learns how much of a gap a click closes. Until
// then the turns double, and once one has overshot, each is at most half the last.
type wheel struct {
	axis image.Point
	// gap and clicks are those of the last turn, and gap is 0 if it was not measured.
	gap, clicks int
	rate        float64
	overshot    bool
	// dithered counts the single clicks that were taken back.
	dithered int
	// stepwise says that the application takes a flick for less than it is.
	stepwise bool
}

const (
	// flickFrom is how many clicks are sent as one event, up to maxFlick. An
	// application that cuts those short gets up to maxStepwise, one by one.
	flickFrom, maxFlick, maxStepwise = 100, 400_000, 5000
)

// lost reports whether the wheel goes to and fro without finding its target.
func (w *wheel) lost() bool { return w.dithered >= 2 }

// turn returns the next turn. Unless gap is measured, only its direction counts.
func (w *wheel) turn(gap image.Point, measured bool) input.Scroll {
	axis, left := image.Pt(0, 1), gap.Y
	if gap.Y == 0 {
		axis, left = image.Pt(1, 0), gap.X
	}
	if axis != w.axis {
		*w = wheel{axis: axis, stepwise: w.stepwise}
	}
	if measured && w.gap != 0 {
		w.learn(float64(w.gap-left) / float64(w.clicks))
	}
	last := max(w.clicks, -w.clicks)
	size := min(max(2*last, 4), flickFrom)
	if measured && w.rate > 0 {
		size = int(math.Round(math.Abs(float64(left)) / w.rate))
	}
	if left*w.clicks < 0 {
		if w.overshot = true; last == 1 {
			w.dithered++
		}
		size = min(size, last/2)
	} else if w.overshot && (!measured || w.rate == 0) {
		size = last / 2
	}
	if size = max(min(size, maxFlick), 1); w.stepwise {
		size = min(size, maxStepwise)
	}
	if w.gap, w.clicks = 0, size; left < 0 {
		w.clicks = -size
	}
	if measured {
		w.gap = left
	}
	return input.Scroll{DX: axis.X * w.clicks, DY: axis.Y * w.clicks, Flick: size > flickFrom && !w.stepwise}
}

func (w *wheel) learn(rate float64) {
	switch flicked := max(w.clicks, -w.clicks) > flickFrom && !w.stepwise; {
	case flicked && rate < w.rate/4:
		w.stepwise = true
	case rate > 0:
		w.rate = rate
	}
}
