package compositor

import (
	"image"
	"slices"

	"usher/internal/geom"
)

// ID names a window or a layer. A seat never uses one twice.
type ID uint64

// Scene is a snapshot of what a seat shows.
type Scene struct {
	Size      image.Point
	Pointer   image.Point // (0, 0) until the first motion
	Windows   []Window    // the mapped ones, bottom first
	TextInput bool        // the focused client takes text through text-input-v3
	Sensitive bool        // and says that the field is a password, a PIN, hidden or sensitive
}

// Window is a mapped top-level window.
type Window struct {
	ID, Parent   ID
	Title, AppID string          // valid UTF-8 of bounded length
	PID          int             // of the client, in this process's PID namespace
	Box          image.Rectangle // without the shadow
	Focused      bool
	Maximized    bool
	Resizing     bool    // the client has yet to commit its answer to a new size
	Layers       []Layer // its own surface, subsurfaces, popups and theirs, bottom first
}

// LayerKind is the part that a layer plays in its window.
type LayerKind int

// The kinds of layer.
const (
	LayerMain LayerKind = iota
	LayerSub
	LayerPopup
)

// Layer is one mapped surface of a window. The main layer has the window's ID.
type Layer struct {
	ID      ID
	Kind    LayerKind
	Box     image.Rectangle // the geometry, or for a subsurface the bounds of Input
	Surface image.Rectangle // the whole surface, shadow included
	Input   geom.Region     // where it takes the pointer
	Grab    bool            // a popup that holds a grab
}

// At returns what a click at p would hit, or zeros for nothing.
func (sc Scene) At(p image.Point) (window, layer ID) {
	if !p.In(image.Rectangle{Max: sc.Size}) {
		return 0, 0
	}
	for _, w := range slices.Backward(sc.Windows) {
		for _, l := range slices.Backward(w.Layers) {
			if l.Input.Contains(p) {
				return w.ID, l.ID
			}
		}
	}
	return 0, 0
}

// Change says what a commit or a command did to the screen.
type Change struct {
	// Damage is a few tight rectangles around the pixels that changed, whatever
	// the client claimed. What opaque surfaces hide is left out.
	Damage geom.Region
	// Layout says that a window or layer was mapped, unmapped, moved, resized,
	// restacked or retitled, or that the focus moved.
	Layout bool
}
