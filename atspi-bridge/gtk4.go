package atspibridge

import (
	"image"
	"slices"
	"strings"

	"usher/internal/geom"
	"usher/internal/lazy"
)

// gtk4 has the ways of GTK 4, as seen in 4.8.
type gtk4 struct{ usual }

// Extents count from the corner of the window, without its shadow.
func (gtk4) origin(w Window) image.Point { return w.Main.Box.Min }

// The hidden pages of a stack are listed as VISIBLE, with the extents that they
// last had. Only Contains tells: it is false for a widget that is not mapped.
func (gtk4) probe(q *queue, n *node) {
	if n.extents.Empty() {
		return
	}
	centre := geom.Centre(n.extents)
	ask(q, n.path, componentInterface+".Contains", func(inside bool) { n.unmapped = !inside },
		int32(centre.X), int32(centre.Y), windowCoordinates)
	if role := n.role.aria(); n.interfaces == nil && (role == "group" || role == "menu") {
		ask(q, n.path, componentInterface+".GetLayer", func(layer uint32) { n.popup = layer == layerPopup })
	}
}

// Only windows have SHOWING.
func (gtk4) sight(n *node, at place) sight {
	switch {
	case !n.states.has(stateVisible):
		return hidden
	case !n.unmapped && !n.extents.Empty():
		return shown
	case at.away != nil, n.role.aria() == "listitem", n.role.aria() == "row":
		return scrolledAway // a list view unmaps the rows that it keeps ready
	}
	return hidden
}

// A popover's extents are those of its surface, but where GTK asked for it, not
// where it was put. A tooltip has no role, and its extents leave out its padding.
func (gtk4) enter(s *survey, n *node, at place) (own, inner place) {
	if n.name == "GtkTooltipWindow" && !n.unmapped && !n.extents.Empty() {
		n.role, at = roleToolTip, s.claimSized(at, n.extents)
		return at, at
	}
	if !n.popup || n.unmapped {
		return at, at
	}
	inside, popup, ok := s.claim(at, n.extents.Dx())
	if !ok {
		at.clip, at.scroller = image.Rectangle{}, nil
		return at, at
	}
	inside.origin = popup.Surface.Min.Sub(n.extents.Min)
	return inside, inside
}

var (
	toolkitClass = lazy.Regexp(`^(Gtk|Adw|Gdk)[A-Z]\w*$`)
	anyClass     = lazy.Regexp(`^([A-Z][a-z0-9]+){2,}$`)
)

// A widget without a name or a description gives the name of its class for it,
// a notebook calls each of its tabs "Tab", and a button that is labelled in two
// ways says its name twice.
func (gtk4) label(n *node, name string) string {
	role := n.role.aria()
	if (role == "tab" && name == "Tab") || name == "Tab list" {
		return ""
	}
	if role != "text" && role != "button" && role != "link" && anyClass().MatchString(name) {
		return ""
	}
	words := slices.DeleteFunc(strings.Fields(name), toolkitClass().MatchString)
	if half := len(words) / 2; role == "button" && slices.EqualFunc(words[:half], words[half:], sameButForMnemonic) {
		words = words[half:]
	}
	return strings.Join(words, " ")
}

// A list view has widgets for about 200 rows, and does not tell how many it stands for.
func (gtk4) restate(n *node, out *Node) {
	const rowsKept = 200
	isSpare := func(c *node) bool { return c.sight == scrolledAway && (c.unmapped || c.extents.Empty()) }
	if len(n.children) >= rowsKept && slices.ContainsFunc(n.children, isSpare) {
		out.States |= Recycled
	}
}

// The views that draw with cell renderers have no accessible cells.
func (gtk4) opaque(n *node) bool { return n.name == "GtkTreeView" || n.name == "GtkIconView" }

// An entry that hides its text keeps the role of a plain one, and GetText gives
// the text in the clear. GetStringAtOffset reads the layout, where it is bullets.
func (gtk4) masked(q *queue, n *node, then func(bool)) {
	if n.states.has(stateMultiLine) {
		then(false)
		return
	}
	ask(q, n.path, textInterface+".GetStringAtOffset", func(drawn textRange) {
		runes := []rune(drawn.Text)
		if len(runes) == 0 || strings.Trim(drawn.Text, string(runes[0])) != "" {
			then(len(runes) == 0)
			return
		}
		// One sign over and over is a mask, unless the text really is that.
		ask(q, n.path, textInterface+".GetText", func(text string) { then(text != drawn.Text) }, drawn.Start, drawn.End)
	}, int32(0), granularityLine)
}
