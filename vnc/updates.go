package vnc

import (
	"bytes"
	"context"
	"image"
	"slices"

	"usher/internal/geom"
	"usher/vnc/internal/encode"
	"usher/vnc/internal/message"
)

const (
	// flushSize is how much of an update is gathered for one write. The viewer
	// decodes that while the rest is encoded.
	flushSize = 32 << 10
	// Continuous updates carry a fence after each fenceEvery bytes, and pause
	// while maxFences are unanswered. So old frames do not pile up on a slow line.
	fenceEvery = 64 << 10
	maxFences  = 3
)

// ready reports whether the viewer would take an update now.
func (w *wanted) ready() bool { return w.requested || w.streaming() }

func (w *wanted) streaming() bool { return w.continuous && w.fences < maxFences }

func (v *viewer) writeUpdates(ctx context.Context) error { return whenWoken(ctx, v.due, v.update) }

// update sends the next update, if one is due. A new size goes in one of its own.
func (v *viewer) update() error {
	v.wire.Lock()
	defer v.wire.Unlock()
	if sent, err := v.updateSize(); sent || err != nil {
		return err
	}
	parts, newCursor, continuous := v.takeStale()
	var cursor []byte
	if newCursor {
		cursor = v.cursorRect()
	}
	v.pieces = encode.Split(v.pieces[:0], parts)
	count := len(v.pieces) + min(len(cursor), 1)
	if count == 0 {
		return nil
	}
	if len(parts) == 0 {
		v.answered()
	}
	picture := v.paint(parts)
	v.out = append(appendUpdate(v.out[:0], count), cursor...)
	for _, piece := range v.pieces {
		if len(v.out) >= flushSize {
			if err := v.write(v.out); err != nil {
				return err
			}
			v.out = v.out[:0]
		}
		v.out = v.encoder.Append(v.out, picture, piece)
	}
	if continuous && v.supports[fences] && v.unfenced+len(v.out) >= fenceEvery {
		v.out = v.appendFence(v.out)
		defer func() { v.unfenced = 0 }()
	}
	return v.write(v.out)
}

func appendUpdate(out []byte, rects int) []byte {
	return be.AppendUint16(append(out, 0, 0), uint16(rects))
}

// takeStale returns what the next update is to hold, and counts it as sent.
func (v *viewer) takeStale() (parts geom.Region, newCursor, continuous bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if !v.ready() || v.newSize { // the size goes first, and has woken the writer again
		return nil, false, false
	}
	var area image.Rectangle
	if v.requested {
		area = v.request
	}
	if v.streaming() {
		area = area.Union(v.area)
	}
	v.stale = v.stale.AppendClip(v.stale[:0], image.Rectangle{Max: v.size})
	parts, newCursor = v.stale.AppendClip(v.parts[:0], area), v.newCursor
	v.parts, v.newCursor = parts, false
	v.stale.Cut(area)
	v.requested = v.requested && len(parts) == 0
	return parts, newCursor, v.continuous
}

// answered notes that an update without pixels is about to use up the request.
// A viewer with continuous updates would not repeat it.
func (v *viewer) answered() {
	v.want(func(w *wanted) { w.requested = w.requested && w.continuous })
}

func (v *viewer) paint(parts geom.Region) *image.RGBA {
	bounds := parts.Bounds()
	length := 4 * geom.Area(bounds)
	v.picture = image.RGBA{Pix: slices.Grow(v.picture.Pix[:0], length)[:length], Stride: 4 * bounds.Dx(), Rect: bounds}
	if len(parts) > 0 {
		v.desktop.Paint(&v.picture, parts)
	}
	return &v.picture
}

// cursorRect returns the cursor's shape, unless the viewer has it or wants none.
func (v *viewer) cursorRect() []byte {
	for _, e := range [...]encode.Encoding{encode.CursorWithAlpha, encode.Cursor} {
		if v.supports[e] {
			shape, hotspot := v.desktop.Cursor()
			rect := v.encoder.AppendCursor(nil, e, shape, hotspot)
			if bytes.Equal(rect, v.cursor) {
				return nil
			}
			v.cursor = rect
			return rect
		}
	}
	v.cursor = nil
	return nil
}

func (v *viewer) appendFence(out []byte) []byte {
	v.want(func(w *wanted) { w.fences++ })
	return message.Fence{Flags: message.Request | message.BlockBefore}.Append(out)
}
