package geom

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestARegionHoldsTheSamePixelsAsABitmap(t *testing.T) {
	const side = 12
	rapid.Check(t, func(t *rapid.T) {
		var region Region
		var bitmap [side][side]bool
		number := rapid.IntRange(0, side/2)
		for range rapid.IntRange(1, 12).Draw(t, "operations") {
			r := XYWH(number.Draw(t, "x"), number.Draw(t, "y"), number.Draw(t, "w"), number.Draw(t, "h"))
			var keep func(was, in bool) bool
			switch rapid.SampledFrom([]string{"add", "add", "subtract", "clip"}).Draw(t, "operation") {
			case "add":
				region, keep = region.Add(r), func(was, in bool) bool { return was || in }
			case "subtract":
				region, keep = region.Subtract(r), func(was, in bool) bool { return was && !in }
			case "clip":
				region, keep = region.Clip(r), func(was, in bool) bool { return was && in }
			}
			uncounted := 0
			for y := range side {
				for x := range side {
					p := Point{X: x, Y: y}
					bitmap[y][x] = keep(bitmap[y][x], p.In(r))
					if bitmap[y][x] != region.Contains(p) {
						t.Fatalf("%v: pixel %v should be %v", region, p, bitmap[y][x])
					}
					if bitmap[y][x] {
						uncounted++
					}
				}
			}
			for _, part := range region {
				uncounted -= Area(part)
			}
			if uncounted != 0 {
				t.Fatalf("the rectangles of %v overlap", region)
			}
		}
	})
}

func TestWorkingInPlaceGivesTheSameRectangles(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const limit = 6
		var copied, inPlace Region
		number := rapid.IntRange(0, 8)
		for range 20 {
			r := XYWH(number.Draw(t, "x"), number.Draw(t, "y"), number.Draw(t, "w"), number.Draw(t, "h"))
			switch rapid.SampledFrom([]string{"cover", "cover", "cut", "clip"}).Draw(t, "operation") {
			case "cover":
				copied = copied.Add(r).Coarsen(limit)
				inPlace.Cover(r, limit)
			case "cut":
				copied = copied.Subtract(r)
				inPlace.Cut(r)
			case "clip":
				copied, inPlace = copied.Clip(r), inPlace.AppendClip(inPlace[:0], r)
			}
			if !slices.Equal(inPlace, copied) {
				t.Fatalf("got %v, want %v", inPlace, copied)
			}
		}
	})
}
