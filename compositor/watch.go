package compositor

import (
	"slices"

	"usher/internal/geom"
)

// maxChangeRects is how many rectangles a Change has before they become one.
const maxChangeRects = 256

type watcher struct{ notify func(Change) }

// Watch calls f after each commit or command that changed something, until stop
// returns. f runs within the seat's task: it must not block or call the seat.
func (s *Seat) Watch(f func(Change)) (stop func()) {
	return s.Observe(func(c Change) { f(Change{Damage: slices.Clone(c.Damage), Layout: c.Layout}) })
}

// Observe is Watch for an f that neither keeps nor changes the damage, which then
// needs no copy.
func (s *Seat) Observe(f func(Change)) (stop func()) {
	w := &watcher{f}
	_ = s.do(func() { s.watchers = append(s.watchers, w) })
	return func() { _ = s.do(func() { s.watchers = remove(s.watchers, w) }) }
}

// report tells watchers how the scene differs from the one before.
func (s *Seat) report(oldWindows []Window, old []shown) {
	var change Change
	if len(s.watchers) > 0 {
		change = Change{Damage: s.damage(old), Layout: !slices.EqualFunc(oldWindows, s.windows, sameWindow)}
		if s.news&NewSize != 0 {
			change = Change{Damage: geom.Region{s.screen}, Layout: true}
		}
	}
	for _, l := range s.shown {
		l.surface.changed = l.surface.changed[:0]
	}
	if change.Layout || len(change.Damage) > 0 {
		for _, w := range s.watchers {
			w.notify(change)
		}
	}
}

func sameWindow(a, b Window) bool {
	return a.ID == b.ID && a.Parent == b.Parent && a.Title == b.Title && a.AppID == b.AppID &&
		a.Focused == b.Focused && a.Maximized == b.Maximized && a.Resizing == b.Resizing &&
		slices.EqualFunc(a.Layers, b.Layers, func(a, b Layer) bool {
			return a.ID == b.ID && a.Box == b.Box && a.Surface == b.Surface
		})
}

// damage returns the pixels that may differ from the old scene's. They are good
// until the next call.
func (s *Seat) damage(old []shown) geom.Region {
	e := &s.exposure
	e.damage = e.damage[:0]
	expose := func(r geom.Rect, above []shown) { e.add(r.Intersect(s.screen), above) }
	for i, l := range s.shown {
		for _, r := range l.surface.changed {
			expose(r.Add(l.rect.Min).Intersect(l.rect), s.shown[i+1:])
		}
	}
	if slices.Equal(old, s.shown) {
		return e.damage
	}
	was, is := placesOf(old), placesOf(s.shown)
	stayed := func(l shown) bool {
		before, had := was[l.id]
		now, has := is[l.id]
		return had && has && old[before].rect == s.shown[now].rect
	}
	for i, l := range old {
		if !stayed(l) {
			expose(l.rect, slices.DeleteFunc(slices.Clone(old[i+1:]), func(above shown) bool { return !stayed(above) }))
		}
	}
	for i, l := range s.shown {
		if !stayed(l) {
			expose(l.rect, s.shown[i+1:])
			continue
		}
		var passed geom.Rect // where it now lies above what it lay below
		for _, below := range s.shown[:i] {
			if was[below.id] > was[l.id] {
				passed = passed.Union(below.rect.Intersect(l.rect))
			}
		}
		expose(passed, s.shown[i+1:])
	}
	return e.damage
}

// exposure gathers the damage of a change, in memory that lasts.
type exposure struct{ damage, showing, opaque geom.Region }

// add takes the part of r that shows through the layers above it.
func (e *exposure) add(r geom.Rect, above []shown) {
	e.showing = e.showing[:0]
	e.showing.Cover(r, maxChangeRects)
	for _, l := range above {
		if len(e.showing) == 0 {
			break
		}
		e.opaque = l.surface.image.Opaque(r.Sub(l.rect.Min), e.opaque)
		for _, opaque := range e.opaque {
			e.showing.Cut(opaque.Add(l.rect.Min))
		}
		e.showing = e.showing.Coarsen(maxChangeRects)
	}
	for _, part := range e.showing {
		e.damage.Cover(part, maxChangeRects)
	}
}
