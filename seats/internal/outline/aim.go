package outline

import (
	"image"
	"slices"

	atspi "usher/atspi-bridge"
	"usher/compositor"
	"usher/internal/geom"
	"usher/protocols"
)

// Aim returns a pixel of e that nothing covers, its centre if that is one.
func (v *View) Aim(e *Element) (image.Point, error) { return v.AimWithin(e, image.Rectangle{}) }

// AimWithin is Aim that keeps to a part of e, unless none of that is free.
func (v *View) AimWithin(e *Element, part image.Rectangle) (image.Point, error) {
	if blocker := v.blocker(e); blocker != nil {
		return image.Point{}, covered(e, blocker)
	}
	free := geom.RegionOf(e.Box.Intersect(v.Screen()))
	if len(free) == 0 {
		return image.Point{}, protocols.Errorf(protocols.NotFound, "%s is off the screen; move or maximize its window", e)
	}
	for _, c := range v.covers(e) {
		if free = free.Subtract(c.box); len(free) == 0 {
			return image.Point{}, covered(e, c.by)
		}
	}
	// A click on a row is not meant for the switch in it.
	own := free
	for _, child := range e.Children {
		if child.Layer == e.Layer && isControl(child) {
			own = own.Subtract(child.Box.Inset(-controlPadding))
		}
	}
	if len(own) > 0 && e.Role != "combobox" {
		free = own
	}
	if framed := free.Clip(e.surePart()); len(framed) > 0 {
		free = framed
	}
	centre := geom.Centre(e.Box)
	if within := free.Clip(part); len(within) > 0 {
		free, centre = within, geom.Centre(part)
	}
	if free.Contains(centre) {
		return centre, nil
	}
	return geom.Centre(slices.MaxFunc(free, func(a, b image.Rectangle) int { return geom.Area(a) - geom.Area(b) })), nil
}

// surePart returns the part of e that shows even if the boxes around it cut it off,
// and have scroll bars along the edges that it crosses.
func (e *Element) surePart() image.Rectangle {
	const bar, least = 18, 4
	part := e.Box.Intersect(e.Frame)
	if e.Role != "text" && min(part.Dx(), part.Dy()) < least { // a menu may just touch what it hangs from
		return e.Box
	}
	if part.Max.X < e.Box.Max.X {
		part.Max.X = max(part.Max.X-bar, min(part.Min.X+least, part.Max.X))
	}
	if part.Max.Y < e.Box.Max.Y {
		part.Max.Y = max(part.Max.Y-bar, min(part.Min.Y+least, part.Max.Y))
	}
	return part
}

// AimWheel returns the pixel at which the wheel scrolls toward e, which is out
// of view.
func (v *View) AimWheel(e *Element) (image.Point, error) {
	if blocker := v.blocker(e); blocker != nil {
		return image.Point{}, covered(e, blocker)
	}
	if window, _ := v.Scene.At(e.Away.Wheel); window != e.Window.ID && window != 0 {
		return image.Point{}, covered(e, v.Window(window).Root)
	}
	return e.Away.Wheel, nil
}

// controlPadding is how far a control may take clicks beyond its box, which in
// GTK 4 leaves out the padding.
const controlPadding = 10

func isControl(e *Element) bool {
	return slices.Contains([]string{"button", "checkbox", "radio", "switch", "link", "combobox", "slider"}, e.Role)
}

// cover is a part of the screen that lies over an element.
type cover struct {
	box image.Rectangle
	by  *Element
}

func (v *View) covers(e *Element) []cover {
	var covers []cover
	// A toolkit draws its elements in order, so a toast or a floating bar comes later.
	// A web page does not, and its browser is asked instead.
	later := false
	for other := range e.Window.Root.All() {
		if later && !other.States.Has(atspi.InPage) && other.Layer == e.Layer && other.Box.Overlaps(e.Box) && len(other.Children) == 0 && other.Role != "text" && !other.Within(e) {
			covers = append(covers, cover{other.Box, other})
		}
		later = later || other.ID == e.ID
	}
	above := false
	for _, w := range v.Windows {
		for _, layer := range w.Layers {
			if above && (w != e.Window || w.standsApart(layer)) {
				for _, box := range layer.Input {
					covers = append(covers, cover{box, w.ownerOf(layer.ID)})
				}
			}
			above = above || (w == e.Window && uint64(layer.ID) == e.Layer)
		}
	}
	return covers
}

// standsApart reports whether a layer is more than a piece of the one below it,
// which a subsurface without elements of its own is.
func (w *Window) standsApart(layer compositor.Layer) bool {
	return layer.Kind != compositor.LayerSub || w.ownerOf(layer.ID) != w.Root
}

// hostLayer returns the layer whose elements are drawn on a layer.
func (w *Window) hostLayer(id compositor.ID) compositor.ID {
	host := w.ID
	for _, layer := range w.Layers {
		if w.standsApart(layer) {
			host = layer.ID
		}
		if layer.ID == id {
			break
		}
	}
	return host
}

// ownerOf returns the element that stands for a layer: the window, the popup,
// or what the popup's items hang from.
func (w *Window) ownerOf(id compositor.ID) *Element {
	for e := range w.Root.All() {
		switch {
		case e.Layer != uint64(id):
		case e.Parent == nil, e.Parent == w.Root, len(e.Children) > 0 && e.Role != "menuitem":
			return e
		default:
			return e.Parent
		}
	}
	return w.Root
}

// blocker returns what would swallow a click on e even where it does not lie
// over e: a modal dialog, or an open menu or popover. It is nil if nothing would.
func (v *View) blocker(e *Element) *Element {
	w := e.Window
	for _, other := range slices.Backward(v.Windows) {
		if other == w {
			break
		}
		if other.PID == w.PID && other.Root.States.Has(atspi.Modal) {
			return other.Root
		}
	}
	if e == w.Root || e.InPopup() {
		return nil
	}
	for _, layer := range w.Layers {
		if layer.Kind == compositor.LayerMain {
			continue
		}
		owner := w.ownerOf(layer.ID)
		if !layer.Grab && (owner == w.Root || (!owner.States.Has(atspi.Modal) && owner.Role != "menu")) {
			continue
		}
		// The bar that a menu came from stays alive, and its opener closes it.
		if e.Role != "menuitem" && (owner == w.Root || (e != owner && e != owner.Parent)) {
			return owner
		}
	}
	return nil
}

// Suspect returns a dialog of w's that may be modal without saying so, or nil.
func (v *View) Suspect(w *Window) *Window {
	return v.windowWhere(func(other *Window) bool { return other.Parent == w.ID && other.Root.States.Has(atspi.MaybeModal) })
}

func covered(e, by *Element) error {
	cure := "choose from it, or press Escape to close it"
	what := by.String()
	switch {
	case by.Window == e.Window && by.Layer == e.Layer && by.Box.Overlaps(e.Box):
		cure = "dismiss that, or scroll"
	case by.Window == e.Window && !by.InPopup():
		what = "an open popup of " + what
	case by.Window == e.Window:
	case by.Window.Stale:
		cure = "that could not be read in time, and may hold what you mean; wait and see it again, or use pixels"
	case by.States.Has(atspi.Modal):
		cure = "answer or close that first"
	default:
		cure = `close that, or bring this window forward with {"do": "window", "on": "` + e.Window.Root.RefName() + `", "state": "focus"}`
	}
	return protocols.Errorf(protocols.Covered, "%s is covered by %s; %s", e, what, cure)
}

// Highlight returns the box that may light up when the pointer is at a pixel.
func (v *View) Highlight(p image.Point) image.Rectangle {
	if e := v.At(p); e != nil && isControl(e) {
		return e.Box.Inset(-2 * controlPadding)
	}
	return image.Rectangle{}
}

// Animated widens a spot of the screen that keeps changing to the element that
// it lies in, since the spot may wander within it. sure says that the element is
// of a kind that moves by itself.
func (v *View) Animated(spot image.Rectangle) (box image.Rectangle, sure bool) {
	e := v.At(geom.Centre(spot))
	if e == nil || e.Parent == nil || len(e.Children) > 0 || e.Text != nil || geom.Area(e.Box) > geom.Area(v.Screen())/20 {
		return spot, false
	}
	return spot.Union(e.Box), e.Role == "progressbar"
}
