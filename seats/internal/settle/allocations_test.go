//go:build !race

package settle

import (
	"image"
	"testing"

	"usher/internal/geom"
)

func TestNotingAChangeAllocatesNothing(t *testing.T) {
	var w Watcher
	trial := w.Begin(func(spot image.Rectangle) (image.Rectangle, bool) { return spot, false })
	x := 0
	allocations := testing.AllocsPerRun(1000, func() {
		x = (x + 7) % 500
		w.Note(geom.Region{geom.XYWH(x, x%30, 20, 20)}, false)
	})
	if allocations != 0 || trial.KeptTo() {
		t.Errorf("%v allocations a change, with the effects %v", allocations, trial.effects)
	}
}
