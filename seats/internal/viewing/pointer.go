package viewing

import (
	"image"
	"image/color"
	"image/draw"
	"sync"
	"sync/atomic"
	"time"

	"usher/vnc"
)

// pointerTime is how long the agent's pointer shows after it last moved.
const pointerTime = 2 * time.Second

var arrowRows = []string{
	"#",
	"##",
	"#.#",
	"#..#",
	"#...#",
	"#....#",
	"#.....#",
	"#......#",
	"#.......#",
	"#........#",
	"#.........#",
	"#......#####",
	"#...#..#",
	"#..##..#",
	"#.#  #..#",
	"##   #..#",
	"#     #..#",
	"      #..#",
	"       ##",
}

var (
	plainArrow = sync.OnceValue(func() *image.RGBA { return arrow(color.White) })
	// agentArrow has a colour, so that nobody takes it for their own.
	agentArrow = sync.OnceValue(func() *image.RGBA { return arrow(color.RGBA{R: 0xff, G: 0x7a, B: 0x1a, A: 0xff}) })
)

func arrow(fill color.Color) *image.RGBA {
	var bounds image.Rectangle
	for y, row := range arrowRows {
		bounds = bounds.Union(image.Rect(0, y, len(row), y+1))
	}
	m := image.NewRGBA(bounds)
	inks := map[rune]color.Color{' ': color.Transparent, '#': color.Black, '.': fill}
	for y, row := range arrowRows {
		for x, mark := range row {
			m.Set(x, y, inks[mark])
		}
	}
	return m
}

// agentPointer is drawn into the picture, as RFB's one cursor is the viewer's own.
type agentPointer struct {
	moved chan struct{}
	box   atomic.Pointer[image.Rectangle] // nil while it is hidden
}

// followAgent shows the pointer when the agent moves it, until it has rested or
// a person has the seat.
func (d *desktop) followAgent() {
	var rested <-chan time.Time
	var changed <-chan struct{}
	for {
		box := d.agent.box.Load()
		select {
		case <-d.ctx.Done():
			return
		case <-d.agent.moved:
			if d.seat.Hold() == nil {
				box, rested = new(agentArrow().Rect.Add(d.seat.Screen.Scene().Pointer)), time.After(pointerTime)
			}
		case <-rested:
			box = nil
		case <-changed:
		}
		if changed = d.seat.Changed(); box == nil || d.seat.Hold() != nil {
			box, rested, changed = nil, nil, nil
		}
		d.placeAgent(box)
	}
}

func (d *desktop) placeAgent(box *image.Rectangle) {
	old := d.agent.box.Swap(box)
	for _, r := range [...]*image.Rectangle{old, box} {
		if r != nil && old != box {
			d.changed(vnc.Change{Damage: []image.Rectangle{*r}})
		}
	}
}

func (p *agentPointer) draw(picture *image.RGBA, parts []image.Rectangle) {
	box := p.box.Load()
	if box == nil {
		return
	}
	for _, r := range parts {
		r = r.Intersect(*box)
		draw.Draw(picture, r, agentArrow(), r.Min.Sub(box.Min), draw.Over)
	}
}
