// Package settle tells when a screen has come to rest after input, and whether
// the input changed it.
//
// A Watcher sees every changed pixel of a seat, and learns the spots that change
// by themselves: spinners, carets, clocks. A Trial covers one piece of input.
// It leaves out the spots that were moving before, and waits until the
// application has read the input and the rest of the screen has paused.
package settle

import (
	"image"
	"slices"
	"sync"
	"time"

	"usher/internal/bell"
	"usher/internal/geom"
)

// maxDamage is how many rectangles of damage are kept apart.
const maxDamage = 64

// Watcher follows one screen. Its methods are safe for concurrent use. The zero
// value is ready.
type Watcher struct {
	mu      sync.Mutex
	damage  geom.Region
	spots   spots
	trial   *Trial // the one that is running
	changed bell.Bell
}

// Note takes in one change of the screen. layout says that a window or popup
// came, went or moved. It never blocks.
func (w *Watcher) Note(damage geom.Region, layout bool) {
	now := time.Now()
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, r := range damage {
		w.damage.Cover(r, maxDamage)
	}
	if w.trial != nil {
		w.trial.note(damage, layout, now)
	}
	if !layout && (w.trial == nil || w.trial.delivered) {
		for _, r := range damage {
			w.spots = w.spots.beat(r, now)
		}
	}
	w.changed.Ring()
}

// Next returns a channel that is closed at the next change.
func (w *Watcher) Next() <-chan struct{} { return w.changed.Next() }

// TakeDamage returns what covers every pixel that changed since it was last
// called.
func (w *Watcher) TakeDamage() []image.Rectangle {
	w.mu.Lock()
	defer w.mu.Unlock()
	damage := w.damage
	w.damage = nil
	return damage
}

// Widen gives the box that a moving spot may wander in, and whether what is
// there is known to move by itself.
type Widen func(spot image.Rectangle) (box image.Rectangle, sure bool)

// Begin starts a trial, just before its input is sent. It ends the last one.
func (w *Watcher) Begin(widen Widen) *Trial {
	now := time.Now()
	w.mu.Lock()
	known := slices.Clone(w.spots)
	w.mu.Unlock()

	t := &Trial{watcher: w, widen: widen, ambience: known.ambience(widen, now)}

	w.mu.Lock()
	defer w.mu.Unlock()
	w.spots.interrupt()
	w.trial = t
	return t
}
