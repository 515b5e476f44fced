package atspibridge

import (
	"image"
	"slices"
)

// Request asks for the trees of a seat's windows. All rectangles are in screen
// pixels.
type Request struct {
	Windows []Window
	// Damage covers the pixels that changed since the last request.
	Damage []image.Rectangle
	// Deep also asks for the elements that are scrolled out of view.
	Deep bool
	// Seek says what a deep read is for, if that is known. Where there is too much
	// to read it all, what may match is read.
	Seek *Seek `json:",omitempty"`
}

// Seek describes an element. Any field may be empty.
type Seek struct {
	// Role is one of Roles, and Name a part of the element's name or value, in any case.
	Role, Name string
	// ID is the one that it had in an earlier read, which tells it from its namesakes.
	ID string `json:",omitempty"`
}

// Window is a window as the compositor knows it.
type Window struct {
	// PID is its process, as the sandbox numbers it.
	PID   int
	Title string
	// Main is its own surface. Popups are its menus and the like, and Subsurfaces
	// the parts that it draws apart, each bottom first.
	Main                Layer
	Popups, Subsurfaces []Layer
}

func (w Window) layers() []Layer { return slices.Concat([]Layer{w.Main}, w.Popups, w.Subsurfaces) }

// Layer is a surface on the screen.
type Layer struct {
	ID uint64
	// Box is what a person would call its edge; Surface includes the shadow.
	Box, Surface image.Rectangle
}

// Tree is what a window holds.
type Tree struct {
	// Root stands for the window itself. It is nil if the window has no tree.
	Root *Node `json:",omitempty"`
	// Pending says that there is no tree, but that the process is on the bus and
	// may be about to offer one.
	Pending bool `json:",omitempty"`
	// Stale says that the application did not answer in time. Root is then what
	// was last known, if anything.
	Stale bool `json:",omitempty"`
	// Cut says that the tree is cyclic, or too large or deep to be read whole.
	Cut bool `json:",omitempty"`
	// Web says that the application is a browser, or is built on one: other
	// processes answer its input, later than it does itself.
	Web bool `json:",omitempty"`
	// Defers says that the application puts work off until after it has read its input.
	Defers bool `json:",omitempty"`
}

// Node is an element that means something to a person.
type Node struct {
	// ID stays the same for as long as the application keeps the element.
	ID string
	// Role is one of Roles.
	Role        string
	Name, Value string `json:",omitempty"`
	States      State  `json:",omitempty"`
	// Box is the part of the element that is in view, and Layer its surface.
	Box   image.Rectangle `json:",omitzero"`
	Layer uint64
	// Frame is what the boxes around an element of a web page have in common. Any of
	// them may cut it off, and a browser does not tell which do.
	Frame image.Rectangle `json:",omitzero"`
	// Away is set for an element that is scrolled out of view.
	Away *Away `json:",omitempty"`
	// Text is set for an element whose Value is text that can be edited.
	Text *Text `json:",omitempty"`
	// Range is the least and the greatest Value of a slider or the like.
	Range *[2]float64 `json:",omitempty"`
	// Rows is the first and last row in view and the number of rows, from 1, of a
	// table that has more than it shows.
	Rows *[3]int `json:",omitempty"`
	// Columns is the same for the columns of a spreadsheet, and set for no other table.
	Columns *[3]int `json:",omitempty"`
	// Searched is set for a table that a deep read has searched only in part.
	Searched *Searched `json:",omitempty"`
	// Pages is the length of a document that tells only of the text in view.
	Pages int `json:",omitempty"`
	// Formula is what a cell of a spreadsheet works its Value out from.
	Formula string `json:",omitempty"`
	// Omitted counts the elements in this one that are left out. Each may hold
	// more, and a list may have rows that it has not made yet.
	Omitted  int    `json:",omitempty"`
	Children []Node `json:",omitempty"`
}

// Away says how to bring an element into view.
type Away struct {
	// Wheel is where a turn of the wheel scrolls it, and Toward which way.
	Wheel, Toward image.Point
	// Cell is the column and row of a table to scroll to, from 1. Either is 0 if
	// it is in view or not known.
	Cell image.Point `json:",omitzero"`
}

// Searched has the first and last row that a search read, from 1.
type Searched struct {
	First, Last int
	// Unfinished says that time ran out. The same search again goes on from there.
	Unfinished bool
}

// Cover is what takes a click that is meant for an element of a web page.
type Cover struct {
	// Other says that it is another element. If not, it is the background.
	Other bool
	// Vast says that it takes up most of the page, and Words is how its text starts.
	Vast  bool
	Words string
}

// Text places a node's Value in the whole text. It counts characters.
type Text struct {
	// Offset is where Value starts, and Length that of the whole.
	Offset, Length int
	Caret          int
	Selected       int
}

// State is a set of states.
type State uint32

// The states that an element does not have by default.
const (
	Focused State = 1 << iota
	Checked
	Mixed
	Pressed
	Selected
	Expanded
	Collapsed
	Disabled
	ReadOnly
	Modal
	Busy
	// Password marks a field whose text is never read.
	Password
	// Clickable marks what is no control, but listens for clicks.
	Clickable
	// Multiline marks a field in which a line break or a tab is text.
	Multiline
	// Toggle marks a button that stays pressed.
	Toggle
	// Opaque marks an element whose contents the toolkit does not tell.
	Opaque
	// InPage marks an element of a web page.
	InPage
	// Folded marks an element that takes no line of an outline, such as a spreadsheet's
	// cell: it is empty, or another line has its text.
	Folded
	// Overflow marks a folded row whose text no line has room for.
	Overflow
	// Recycled marks a list that has only the rows near those in view.
	Recycled
	// MaybeModal marks a dialog whose toolkit does not tell whether it is modal.
	MaybeModal
)

var stateNames = [...]string{
	"focused", "checked", "mixed", "pressed", "selected", "expanded", "collapsed",
	"disabled", "readonly", "modal", "busy", "password", "clickable",
}

// Has reports whether s has any of the states in other.
func (s State) Has(other State) bool { return s&other != 0 }

// Names returns the states that are worth telling, by their names in ARIA.
func (s State) Names() []string {
	names := []string{}
	for i, name := range stateNames {
		if s.Has(1 << i) {
			names = append(names, name)
		}
	}
	return names
}
