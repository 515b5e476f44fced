package compositor

import (
	"bytes"
	"image"
	"testing"

	"usher/compositor/internal/wltest"
	"usher/internal/geom"
)

// spots is red with blue pixels.
func spots(at ...image.Point) func(x, y int) uint32 {
	return func(x, y int) uint32 {
		for _, p := range at {
			if p == image.Pt(x, y) {
				return blue
			}
		}
		return red
	}
}

func TestDamageIsWhatChangedWhateverTheClientClaims(t *testing.T) {
	f := newFixture(t)
	a := f.connect()
	w := a.main("w", red)
	equal(t, f.takeChanges(), []Change{{Damage: geom.Region{image.Rect(0, 0, 200, 100)}, Layout: true}})
	a.paint(w.surface, 200, 100, solid(red))
	equal(t, f.takeChanges(), nil)
	a.paint(w.surface, 200, 100, spots(image.Pt(3, 5), image.Pt(190, 5), image.Pt(191, 6)))
	equal(t, f.takeChanges(), []Change{{Damage: geom.Region{geom.XYWH(3, 5, 1, 1), geom.XYWH(190, 5, 2, 2)}}})
	w.role.Do("set_title", "new")
	a.Sync()
	equal(t, f.takeChanges(), []Change{{Layout: true}})
}

func TestDamageUnderAnOpaqueWindowIsLeftOut(t *testing.T) {
	f := newFixture(t)
	a := f.connect()
	w := a.main("w", red)
	dialog := w.dialog("dialog", 50, 50)
	f.takeChanges()
	a.paint(w.surface, 200, 100, spots(image.Pt(100, 50)))
	equal(t, f.takeChanges(), nil)

	dialog.draw(50, 50, 0x80008000)
	equal(t, f.pixel(99, 50), 0xff7f8000)
	f.takeChanges()
	a.paint(w.surface, 200, 100, solid(red))
	equal(t, f.takeChanges(), []Change{{Damage: geom.Region{geom.XYWH(100, 50, 1, 1)}}})
}

func TestAWatcherThatStoppedHearsNothing(t *testing.T) {
	f := newFixture(t)
	a := f.connect()
	heard := 0
	stop := f.Watch(func(Change) { heard++ })
	w := a.main("w", red)
	stop()
	w.draw(200, 100, blue)
	equal(t, heard, 1)
}

func TestASynchronizedSubsurfaceWaitsForItsParent(t *testing.T) {
	f := newFixture(t)
	a := f.connect()
	w := a.main("w", red)
	child, sub := a.subsurface(w.surface, 10, 10)
	grandchild, subsub := a.subsurface(child, 5, 5)
	subsub.Do("set_desync") // of no effect under a synchronized one
	a.paint(grandchild, 2, 2, solid(blue))
	a.paint(child, 10, 10, solid(green))
	equal(t, f.pixel(10, 10), red)
	w.surface.Do("commit")
	a.Sync()
	equal(t, []uint32{f.pixel(10, 10), f.pixel(15, 15)}, []uint32{green, blue})
	l := f.window("w").Layers[1]
	equal(t, []any{l.Kind, l.Box}, []any{LayerSub, geom.XYWH(10, 10, 10, 10)})

	a.paint(child, 10, 10, solid(blue))
	equal(t, f.pixel(10, 10), green)
	sub.Do("set_desync")
	a.Sync()
	equal(t, f.pixel(10, 10), blue)
	a.paint(grandchild, 2, 2, solid(green))
	equal(t, f.pixel(15, 15), green)

	sub.Do("destroy")
	a.Sync()
	equal(t, len(f.window("w").Layers), 1)
}

func TestSubsurfacesAreRestackedAtTheParentsCommit(t *testing.T) {
	f := newFixture(t)
	a := f.connect()
	w := a.main("w", red)
	lower, lowerSub := a.subsurface(w.surface, 0, 0)
	upper, upperSub := a.subsurface(w.surface, 0, 0)
	a.paint(lower, 5, 5, solid(green))
	a.paint(upper, 5, 5, solid(blue))
	commit := func() uint32 {
		w.surface.Do("commit")
		a.Sync()
		return f.pixel(0, 0)
	}
	equal(t, commit(), blue)
	lowerSub.Do("place_above", upper)
	a.Sync()
	equal(t, f.pixel(0, 0), blue)
	equal(t, commit(), green)
	lowerSub.Do("place_below", w.surface)
	upperSub.Do("place_below", lower)
	equal(t, commit(), red)
}

func TestScaleTransformAndViewportShapeASurface(t *testing.T) {
	f := newFixture(t)
	a := f.connect()
	w := a.main("w", red)
	s, sub := a.subsurface(w.surface, 0, 0)
	sub.Do("set_desync")
	w.surface.Do("commit")
	look := func() []any {
		s.Do("commit")
		a.Sync()
		box := f.window("w").Layers[1].Surface
		return []any{box.Size(), f.pixel(0, 0), f.pixel(box.Max.X-1, box.Max.Y-1)}
	}
	a.paint(s, 8, 4, func(x, _ int) uint32 { return []uint32{green, blue}[x/4] })
	s.Do("set_buffer_scale", 2)
	equal(t, look(), []any{image.Pt(4, 2), uint32(green), uint32(blue)})
	s.Do("set_buffer_transform", 3)
	equal(t, look(), []any{image.Pt(2, 4), uint32(blue), uint32(green)})
	viewport := a.Bind("wp_viewporter").Do("get_viewport", s)
	viewport.Do("set_source", 0.0, 2.0, 2.0, 2.0)
	equal(t, look(), []any{image.Pt(2, 2), uint32(green), uint32(green)})
	viewport.Do("set_destination", 30, 10)
	equal(t, look(), []any{image.Pt(30, 10), uint32(green), uint32(green)})
	viewport.Do("destroy")
	equal(t, look(), []any{image.Pt(2, 4), uint32(blue), uint32(green)})
}

func TestABufferOutlivesItsObjectAndFollowsAGrowingPool(t *testing.T) {
	f := newFixture(t)
	a := f.connect()
	w := a.main("w", red)
	const size = 200 * 100 * 4
	file := a.memory(bytes.Repeat([]byte{0xff, 0, 0, 0}, 2*size/4)) // blue, with nothing for alpha
	pool := a.shm.Do("create_pool", wltest.FD(file.Fd()), 4096)
	pool.Do("resize", 2*size)
	buffer := pool.Do("create_buffer", size, 200, 100, 800, 1)
	w.surface.Do("attach", buffer, 0, 0)
	pool.Do("resize", 1<<30)
	pool.Do("destroy")
	buffer.Do("destroy")
	w.surface.Do("damage_buffer", 0, 0, 10, 10)
	w.surface.Do("commit")
	a.Take()
	equal(t, []uint32{f.pixel(9, 9), f.pixel(10, 10)}, []uint32{blue, red})
}
