package picture

import (
	"image"
	"runtime"
	"slices"
	"sync"

	"usher/internal/geom"
)

// Screen is what a Camera takes pictures of.
type Screen interface {
	Size() image.Point
	// Paint brings parts of a picture up to date, all at one moment.
	Paint(picture *image.RGBA, parts []image.Rectangle)
}

// Camera takes PNGs of a whole screen. It keeps the last one's strips, and no
// pixels. The zero value is ready, and safe for concurrent use.
type Camera struct {
	taking sync.Mutex // guards strips
	strips []strip

	noting sync.Mutex // guards the rest
	bounds image.Rectangle
	// fresh says of each strip that the screen has not changed there since.
	fresh []bool
}

// Note takes in changed pixels. It never blocks.
func (c *Camera) Note(damage geom.Region) {
	c.noting.Lock()
	defer c.noting.Unlock()
	for _, r := range damage {
		if r = r.Intersect(c.bounds); !r.Empty() {
			clear(c.fresh[r.Min.Y/stripRows : (r.Max.Y-1)/stripRows+1])
		}
	}
}

// PNG returns the screen as it was at one moment of the call.
func (c *Camera) PNG(screen Screen) (file []byte, size image.Point) {
	defer c.Turn()()
	canvas := canvases.Get().(*image.RGBA)
	defer canvases.Put(canvas)
	var due []int
	// What changes outside the due strips before they are painted is due as well.
	for c.findDue(&due, screen.Size()) {
		canvas.Rect, canvas.Stride = c.bounds, 4*c.bounds.Dx()
		canvas.Pix = slices.Grow(canvas.Pix[:0], 4*geom.Area(c.bounds))[:4*geom.Area(c.bounds)]
		parts := make([]image.Rectangle, len(due))
		for i, n := range due {
			parts[i] = stripOf(c.bounds, n)
		}
		screen.Paint(canvas, parts)
	}
	compress(c.strips, canvas, due)
	return join(c.strips, c.bounds.Size()), c.bounds.Size()
}

// findDue adds the strips that are out of date, and reports whether there were new ones.
func (c *Camera) findDue(due *[]int, size image.Point) (found bool) {
	c.noting.Lock()
	defer c.noting.Unlock()
	if size != c.bounds.Size() {
		c.bounds, *due = image.Rectangle{Max: size}, nil
		c.strips, c.fresh = make([]strip, stripsIn(c.bounds)), make([]bool, stripsIn(c.bounds))
	}
	for i, fresh := range c.fresh {
		if !fresh && !slices.Contains(*due, i) {
			*due, c.fresh[i], found = append(*due, i), true, true
		}
	}
	return found
}

var (
	canvases = sync.Pool{New: func() any { return new(image.RGBA) }}
	// turns bounds the memory of many seats that are looked at in one moment. It has
	// room for some that are slow to paint.
	turns = make(chan struct{}, 4*runtime.GOMAXPROCS(0))
)

// Turn waits until a copy of the screen's pixels may be made, and held until done is
// called. Each camera has one turn at a time, so that none can take them all.
func (c *Camera) Turn() (done func()) {
	c.taking.Lock()
	turns <- struct{}{}
	return func() {
		<-turns
		c.taking.Unlock()
	}
}
