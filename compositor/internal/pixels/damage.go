package pixels

import (
	"math"
	"slices"

	"usher/internal/geom"
)

const (
	maxDamageRects = 32
	// damageGap is the distance below which two changes count as one.
	damageGap = 4
)

// Damage is a few rectangles that do not overlap and that cover all that was
// added. Changes that lie apart stay apart for as long as there is room.
type Damage []geom.Rect

// Add covers r too.
func (d *Damage) Add(r geom.Rect) {
	if r.Empty() {
		return
	}
	for {
		at := slices.IndexFunc(*d, r.Inset(-damageGap).Overlaps)
		if at < 0 {
			break
		}
		r = r.Union((*d)[at])
		*d = slices.Delete(*d, at, at+1)
	}
	*d = append(*d, r)
	if len(*d) > maxDamageRects {
		d.Add(d.cheapestUnion())
	}
}

// cheapestUnion returns the union of the two rectangles that gain least by it.
func (d Damage) cheapestUnion() (best geom.Rect) {
	least := math.MaxInt
	for i, a := range d {
		for _, b := range d[:i] {
			union := a.Union(b)
			if gain := geom.Area(union) - geom.Area(a) - geom.Area(b); gain < least {
				best, least = union, gain
			}
		}
	}
	return best
}
