// Package vnc is an RFB server for any screen that can say what changed on it.
//
// Each viewer has a Desktop of its own, opened once it has authenticated, so a
// screen that nobody watches costs nothing. A change only adds to the viewer's
// set of stale pixels. When the viewer wants an update and its socket has taken
// the last one, the newest pixels of that set are painted and encoded. No frame
// is ever queued, and viewers share no lock, so a slow one sees fewer frames and
// slows nobody else.
//
// A viewer that breaks the protocol, passes a limit or stalls is disconnected
// alone. Keys and clipboards are never logged.
package vnc

import (
	"context"
	"errors"
	"image"
)

// Desktop is what one viewer sees and controls. Screen's methods and Clipboard
// may be called at the same time as each other and as the rest.
type Desktop interface {
	Screen
	Controls
	// Close comes last, when the viewer has gone.
	Close()
}

// Screen is what every viewer sees.
type Screen interface {
	Size() image.Point
	// Paint fills parts of a picture with opaque pixels, even beyond the screen's edge.
	Paint(picture *image.RGBA, parts []image.Rectangle)
	// Cursor returns the pointer's shape, which is empty if it is hidden.
	Cursor() (shape *image.RGBA, hotspot image.Point)
}

// Controls is never used for a viewer that only watches.
type Controls interface {
	// Key takes an X11 keysym, which may be any number.
	Key(keysym uint32, down bool)
	// Pointer takes a bit for each of the X11 buttons 1 to 8 that is down.
	Pointer(at image.Point, buttons uint8)
	// Clipboard returns the text to offer the viewer, or "".
	Clipboard(context.Context) string
	SetClipboard(text string)
	// Resize returns ErrProhibited, or any other error for a size that it cannot have.
	Resize(size image.Point) error
}

// ErrProhibited says that a viewer may not resize the screen now.
var ErrProhibited = errors.New("the viewer may not resize the screen")

// Change says what a viewer has to look at again.
type Change struct {
	Damage                  []image.Rectangle
	Size, Cursor, Clipboard bool
}
