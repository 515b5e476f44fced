package compositor

import (
	"slices"

	"usher/internal/geom"
)

// maxChangeRects is how many rectangles a Change has before they become one.
const maxChangeRects = 256

type watcher struct{ notify func(Change) }

// Watch calls f after each commit or command that changed something, until stop
// returns. f runs on the seat's goroutine: it must not block, call the seat or
// change the damage.
func (s *Seat) Watch(f func(Change)) (stop func()) {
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
		l.surface.changed = nil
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

// damage returns the pixels that may differ from the old scene's.
func (s *Seat) damage(old []shown) (damage geom.Region) {
	expose := func(r geom.Rect, above []shown) {
		for _, part := range uncovered(r.Intersect(s.screen), above) {
			damage = damage.Add(part).Coarsen(maxChangeRects)
		}
	}
	for i, l := range s.shown {
		for _, r := range l.surface.changed {
			expose(r.Add(l.rect.Min).Intersect(l.rect), s.shown[i+1:])
		}
	}
	if slices.Equal(old, s.shown) {
		return damage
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
	return damage
}

// uncovered returns the part of r that shows through the layers above it.
func uncovered(r geom.Rect, above []shown) geom.Region {
	region := geom.RegionOf(r)
	for _, l := range above {
		if len(region) == 0 {
			break
		}
		for _, opaque := range l.surface.image.Opaque(r.Sub(l.rect.Min)) {
			region = region.Subtract(opaque.Add(l.rect.Min))
		}
		region = region.Coarsen(maxChangeRects)
	}
	return region
}
