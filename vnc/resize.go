package vnc

import (
	"encoding/binary"
	"errors"
	"fmt"
	"image"

	"usher/vnc/internal/encode"
	"usher/vnc/internal/message"
)

// maxResizes is how many answers to SetDesktopSize may wait for an update request.
const maxResizes = 256

// resize is what an ExtendedDesktopSize rectangle says beside the size.
type resize struct{ reason, status int }

// The reasons and the statuses.
const (
	byServer = iota
	byThisViewer
	byAnotherViewer
)

const (
	resized = iota
	resizeProhibited
	resizeOutOfResources
	resizeBadLayout
)

func (v *viewer) setDesktopSize(m message.SetDesktopSize) error {
	if len(v.resizes) == maxResizes {
		return fmt.Errorf("%w: %d requests for a size, and none for their answers", message.ErrBad, maxResizes)
	}
	status := v.tryResize(m)
	if v.supports[extendedDesktopSize] {
		v.resizes = append(v.resizes, resize{byThisViewer, status})
		v.changed(Change{Size: true})
	}
	return nil
}

func (v *viewer) tryResize(m message.SetDesktopSize) (status int) {
	if !v.control {
		return resizeProhibited
	}
	if len(m.Screens) != 1 {
		return resizeBadLayout
	}
	v.server.noteAsked(m.Size)
	switch err := v.desktop.Resize(m.Size); {
	case errors.Is(err, ErrProhibited):
		return resizeProhibited
	case err != nil:
		return resizeOutOfResources
	}
	v.screenID = max(m.Screens[0].ID, 1) // libvncclient takes 0 for no screen
	return resized
}

// updateSize sends an update about the size, if one is due. A viewer that cannot
// be told keeps its old size, and sees that much of the screen.
func (v *viewer) updateSize() (sent bool, err error) {
	due, asked := v.takeNewSize()
	if !due || !v.supports[extendedDesktopSize] && !v.supports[desktopSize] {
		return false, nil
	}
	size := v.desktop.Size()
	rects, count := v.sizeRects(size, asked)
	if count == 0 {
		return false, nil
	}
	v.answered()
	if size != v.size {
		v.size = size
		v.changed(Change{Damage: []image.Rectangle{{Max: size}}})
	}
	return true, v.write(append(appendUpdate(nil, count), rects...))
}

func (v *viewer) takeNewSize() (due, asked bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if due, asked = v.newSize && v.ready(), v.askedSize; due {
		v.newSize, v.askedSize = false, false
	}
	return due, asked
}

func (v *viewer) sizeRects(size image.Point, asked bool) (rects []byte, count int) {
	news := v.resizes
	v.resizes = nil
	switch {
	case !v.supports[extendedDesktopSize] && size == v.size:
		return nil, 0
	case !v.supports[extendedDesktopSize]:
		return encode.Header(nil, image.Point{}, size, desktopSize), 1
	case size != v.size && (len(news) == 0 || news[len(news)-1].status != resized):
		// Viewers take no size from a refusal.
		if news = append(news, resize{reason: byServer}); v.server.wasAsked(size) {
			news[len(news)-1].reason = byAnotherViewer
		}
	case asked:
		news = append(news, resize{reason: byServer})
	}
	screen := message.Screen{ID: v.screenID, Width: uint16(size.X), Height: uint16(size.Y)}
	for _, r := range news {
		rects = encode.Header(rects, image.Pt(r.reason, r.status), size, extendedDesktopSize)
		rects, _ = binary.Append(append(rects, 1, 0, 0, 0), be, screen) // its size is fixed
	}
	return rects, len(news)
}
