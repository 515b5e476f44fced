package act

import (
	"cmp"
	"context"
	"image"
	"slices"
	"time"

	atspi "usher/atspi-bridge"
	"usher/compositor"
	"usher/internal/input"
	"usher/protocols"
	"usher/seats/internal/outline"
	"usher/seats/internal/settle"
)

func (b *batch) drag(ctx context.Context, s step) (outcome protocols.Outcome, err error) {
	if _, err := b.aim(ctx, s.to); err != nil { // so that nothing is pressed for a bad end
		return "", err
	}
	from, err := b.aimAtLive(ctx, s.on)
	if err != nil {
		return "", err
	}
	if err := b.outwaitDoubleClick(ctx, from.at); err != nil {
		return "", err
	}
	if err := b.hover(ctx, from); err != nil {
		return "", err
	}
	before := b.view
	to, err := b.aim(ctx, s.to)
	if err != nil {
		return "", err
	}
	if b.view != before {
		return "", protocols.Errorf(protocols.NotFound, "%s and %s are not in view together; enlarge the window, or use down, scroll and up", s.on, s.to)
	}
	defer func() {
		if err != nil || outcome == protocols.Hung {
			b.Screen.ReleaseAll(true)
		}
	}()
	held := slices.Concat(s.chords...)
	// Keys go down on the way: with the press, Ctrl would change what is selected.
	carried, err := b.carry(ctx, from.window, pastCentre(from.at, to), []input.Event{input.Button{Code: s.code, Down: true}}, held.Press())
	if err != nil {
		return "", err
	}
	dropped, err := b.letGo(ctx, s.code, held.Release()...)
	return then(carried, dropped), err
}

// pastCentre moves the end of a drag in a page on by a hair. A list that is sorted by
// dragging gives way only once the pointer has crossed the middle of an item.
func pastCentre(from image.Point, to spot) spot {
	const hair = 2
	past := to.at.Add(image.Pt(cmp.Compare(to.at.X, from.X), cmp.Compare(to.at.Y, from.Y)).Mul(hair))
	if e := to.element; e != nil && e.States.Has(atspi.InPage) && past.In(e.Box.Inset(hair)) {
		to.at = past
	}
	return to
}

// outwaitDoubleClick keeps a press from making a double click of the click before
// it, which would open a file that was only to be selected and dragged.
func (b *batch) outwaitDoubleClick(ctx context.Context, at image.Point) error {
	const interval, distance = 500 * time.Millisecond, 8
	if b.Screen.Scene().Pointer.In(image.Rectangle{Min: at, Max: at}.Inset(-distance)) {
		select {
		case <-time.After(interval):
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// carry takes a held button to a spot, with some events first and some on the
// way. It goes in strides, each read before the next: toolkits merge motion, and
// start a drag only after some. It rests once, as a browser starts one later than
// it answers.
func (b *batch) carry(ctx context.Context, pressed *outline.Window, to spot, first, midway []input.Event) (protocols.Outcome, error) {
	const strides, rest = 12, 4
	b.announce(to)
	from := b.Screen.Scene().Pointer
	var path []input.Event
	for i := 1; i <= strides; i++ {
		path = append(path, input.Motion{To: from.Add(to.at.Sub(from).Mul(i).Div(strides))})
	}
	outcome := protocols.NoEffect
	for _, leg := range [][]input.Event{slices.Concat(first, path[:rest]), slices.Concat(midway, path[rest:])} {
		result, err := b.perform(ctx, pressed, settle.Arrival, func() error { return b.stride(ctx, pressed, leg...) })
		if err != nil || result == protocols.Hung {
			return "", cmp.Or(err, errHung)
		}
		if result != protocols.NoEffect {
			outcome = protocols.Changed
		}
	}
	return outcome, nil
}

// stride sends events one at a time, each once the applications at both ends of
// the drag have handled the last.
func (b *batch) stride(ctx context.Context, source *outline.Window, events ...input.Event) error {
	for _, event := range events {
		if err := b.Screen.Input(ctx, event); err != nil {
			return err
		}
		if under := b.windowAtPointer(); pidOf(under) != pidOf(source) && b.Screen.Grip() >= compositor.GripData {
			// One that hangs takes no drop, but may be passed over.
			passing, cancel := context.WithTimeout(ctx, graceTime)
			_ = b.ready(passing, under)
			cancel()
		}
		if err := b.ready(ctx, source); err != nil {
			return err
		}
	}
	return nil
}

func (b *batch) windowAtPointer() *outline.Window {
	scene := b.Screen.Scene()
	id, _ := scene.At(scene.Pointer)
	return b.view.Window(id)
}

// letGo releases a button where the pointer is, and then sends any other events.
func (b *batch) letGo(ctx context.Context, code input.ButtonCode, after ...input.Event) (protocols.Outcome, error) {
	source := b.view.FocusedWindow()
	if err := b.offer(ctx, source, b.Screen.Scene().Pointer); err != nil {
		return "", err
	}
	receiver := source
	switch b.Screen.Grip() {
	case compositor.GripData:
		b.note("Nothing there takes what was dragged, so it was not dropped.")
	case compositor.GripAccepted:
		receiver = b.windowAtPointer()
	}
	return b.perform(ctx, receiver, settle.Action, func() error {
		return b.stride(ctx, source, append([]input.Event{input.Button{Code: code}}, after...)...)
	})
}

// offer gives the application under dragged data time to take it. A file manager
// first reads the data, and answers only at the next motion.
func (b *batch) offer(ctx context.Context, source *outline.Window, at image.Point) error {
	const tries = 5
	for try := 0; try < tries && b.Screen.Grip() == compositor.GripData; try++ {
		_, err := b.perform(ctx, source, settle.Arrival, func() error { return b.stride(ctx, source, input.Motion{To: at}) })
		if err != nil {
			return err
		}
	}
	return nil
}
