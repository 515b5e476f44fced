package settle

import (
	"image"
	"slices"
	"time"

	"usher/internal/geom"
)

const (
	maxSpots = 64
	// proof is how many changes with no input between them show that a spot moves
	// by itself. An answer to input takes two at most: "Saving…", then "Saved".
	proof = 3
	// memory is how long a spot is remembered after its last change. It is over
	// the second between the frames of a seat that nobody drives.
	memory = 2500 * time.Millisecond
	// longMemory is how long a spot that was proven stays familiar.
	longMemory = 10 * time.Minute
	// A spot has stopped once it misses three of its beats, and at least minSilence.
	minSilence = 150 * time.Millisecond
	// oneFrame parts two changes that count as separate beats.
	oneFrame = 4 * time.Millisecond
	// reach is how far a spot may stray between two changes.
	reach = 8
)

// spot is a place where pixels changed when no input was being read.
type spot struct {
	box  image.Rectangle
	last time.Time
	gap  time.Duration // between its recent changes, the longer ones counting more
	run  int           // changes since the last input
	// proven is when it last showed that it moves by itself, by a run or by keeping
	// to period, which is the last gap of such a run.
	proven time.Time
	period time.Duration
}

type spots []spot

// beat counts a change toward the spot that it belongs to, or starts one.
func (s spots) beat(r image.Rectangle, now time.Time) spots {
	s = slices.DeleteFunc(s, func(old spot) bool { return now.Sub(old.last) > memory && now.Sub(old.proven) > longMemory })
	i := slices.IndexFunc(s, func(old spot) bool { return alike(old.box, r) })
	if i < 0 {
		if len(s) == maxSpots { // the oldest that is not known to move makes room
			i = max(slices.IndexFunc(s, func(old spot) bool { return old.proven.IsZero() }), 0)
			s = slices.Delete(s, i, i+1)
		}
		return append(s, spot{box: r, last: now, run: 1})
	}
	p := &s[i]
	p.box = p.box.Union(r)
	if gap := now.Sub(p.last); gap >= oneFrame {
		if p.gap, p.last = max(gap, p.gap/2), now; gap > memory {
			p.gap, p.run = 0, 0
		}
		if p.run++; p.run >= proof {
			p.proven, p.period = now, gap
		} else if p.onBeat(gap) && now.Sub(p.proven) <= memory {
			p.proven = now
		}
	}
	return s
}

// onBeat reports whether a gap is one period, or two.
func (p *spot) onBeat(gap time.Duration) bool {
	return min((gap-p.period).Abs(), (gap-2*p.period).Abs()) <= p.period/10
}

// alike reports whether two changes could be frames of one animation. Their
// sizes must be near, so that a spinner cannot keep a whole window "moving".
func alike(a, b image.Rectangle) bool {
	const smallest, ratio = 16 * 16, 16
	return a.Inset(-reach).Overlaps(b) && geom.Area(a.Union(b)) <= ratio*max(min(geom.Area(a), geom.Area(b)), smallest)
}

// interrupt ends every run, as input is about to be sent.
func (s spots) interrupt() {
	for i := range s {
		s[i].run = 0
	}
}

// ambience has the parts of the screen that change without input.
type ambience struct {
	// What is moving now is no effect of input. What is dormant moved a moment ago,
	// and may or may not have stopped. What is familiar has moved at some time, so
	// that it is not waited for if it starts again.
	moving, dormant, familiar zones
}

func (s spots) ambience(widen Widen, now time.Time) (a ambience) {
	for _, p := range s {
		box, sure := widen(p.box)
		if !isCaret(box) { // a caret that moves by one letter has moved
			box = box.Inset(-reach)
		}
		silence, known := now.Sub(p.last), sure || !p.proven.IsZero()
		switch {
		case now.Sub(p.proven) <= memory && silence <= max(3*p.gap, minSilence):
			a.moving = append(a.moving, box)
		case known && silence <= memory:
			a.dormant = append(a.dormant, box)
		}
		if known && geom.Area(box) < drowning {
			a.familiar = append(a.familiar, box)
		}
	}
	return a
}

func isCaret(r image.Rectangle) bool { return r.Dx() <= 3 && r.Dy() <= 64 }

// zones are boxes that may overlap.
type zones []image.Rectangle

// hold reports whether one of the zones holds all of r.
func (z zones) hold(r image.Rectangle) bool { return slices.ContainsFunc(z, r.In) }

func (z zones) holdAll(rects []image.Rectangle) bool {
	return !slices.ContainsFunc(rects, func(r image.Rectangle) bool { return !z.hold(r) })
}
