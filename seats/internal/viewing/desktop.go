// Package viewing shows a seat to VNC viewers, and holds the rules of what a
// viewer with control may do there.
//
// Its first press of a key or a button takes the seat. All else that it does
// counts only while the seat is held. Keys and buttons belong to the hold in which
// they went down: the seat lets go of them when it changes hands.
package viewing

import (
	"context"
	"image"
	"sync"
	"time"

	"usher/compositor"
	"usher/protocols"
	"usher/vnc"
)

// Seat is what viewers need of a seat.
type Seat struct {
	Screen *compositor.Seat
	// Hold returns nil unless a person has the seat, and else the same pointer
	// for as long as that lasts.
	Hold     func() *protocols.Hold
	Take     func(context.Context) error
	AsPerson func(func()) bool
	Typing   *Typing
	Resize   func(image.Point) error
	// Changed returns a channel that is closed when the hold may have changed.
	Changed func() <-chan struct{}
}

// desktop is a seat as one viewer has it.
type desktop struct {
	seat    Seat
	ctx     context.Context // ends when the viewer goes
	control bool
	changed func(vnc.Change)
	stops   []func()
	running sync.WaitGroup

	agent     agentPointer
	offer     *offer
	hands     hands
	pressedAt time.Time
}

// Open is a vnc.Door's Open.
func (s Seat) Open(ctx context.Context, control bool, changed func(vnc.Change)) vnc.Desktop {
	d := &desktop{seat: s, control: control, changed: changed}
	var end context.CancelFunc
	d.ctx, end = context.WithCancel(ctx)
	d.agent.moved = make(chan struct{}, 1)
	d.stops = []func(){
		end,
		s.Screen.Observe(func(c compositor.Change) { changed(vnc.Change{Damage: c.Damage}) }),
		s.Screen.Follow(d.follow),
		s.Screen.Wake(),
	}
	d.running.Go(d.followAgent)
	return d
}

func (d *desktop) follow(news compositor.News) {
	if news&compositor.NewPointer != 0 {
		select {
		case d.agent.moved <- struct{}{}:
		default:
		}
	}
	if news != compositor.NewPointer {
		d.changed(vnc.Change{
			Size: news&compositor.NewSize != 0, Cursor: news&compositor.NewCursor != 0, Clipboard: news&compositor.NewClipboard != 0,
		})
	}
}

func (d *desktop) Close() {
	if d.control {
		d.letGo()
	}
	for _, stop := range d.stops {
		stop()
	}
	d.running.Wait()
}

func (d *desktop) Size() image.Point { return d.seat.Screen.Scene().Size }

func (d *desktop) Paint(picture *image.RGBA, parts []image.Rectangle) {
	d.seat.Screen.Paint(picture, parts)
	d.agent.draw(picture, parts)
}

// Cursor gives the shape of a person's own pointer, which an application may hide
// only from a person who is using it.
func (d *desktop) Cursor() (*image.RGBA, image.Point) {
	c := d.seat.Screen.Cursor()
	if c.Image == nil || c.Image.Rect.Empty() && (!d.control || d.seat.Hold() == nil) {
		return plainArrow(), image.Point{}
	}
	return c.Image, c.Hotspot
}

func (d *desktop) Resize(size image.Point) error {
	err := vnc.ErrProhibited
	d.seat.AsPerson(func() { err = d.seat.Resize(size) })
	return err
}
