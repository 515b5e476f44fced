package atspibridge

import (
	"cmp"
	"fmt"
	"image"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// office has the ways of LibreOffice with its gtk3 plugin, as seen in 7.4. Its
// menus and dialogs are GTK's. It draws the rest itself, with GTK's widgets set in.
type office struct{ gtk3 }

// officeNode is what is known of a node of LibreOffice's only.
type officeNode struct {
	// asked says that drawn is known: that the node is not GTK's.
	asked, drawn bool
	// prose is the role of a paragraph or heading that is read as a field.
	prose string
	pages int
}

const (
	officeFiller       atspiRole = 20
	officeRootPane     atspiRole = 46
	officeRuler        atspiRole = 74
	officeSheetPane    atspiRole = 92
	officeTextDocument atspiRole = 94

	officeDefunct atspiState = 1 << 6
	officeEnabled atspiState = 1 << 8
)

// What is in a document is enabled, but never sensitive.
func (o office) probe(q *queue, n *node) {
	if isInputLine(n) {
		n.states |= stateShowing | stateVisible | officeEnabled
	}
	if isSheetPart(n) && n.states.has(stateVisible) && !n.extents.Empty() { // a single frozen row denies it
		n.states |= stateShowing
	}
	if n.states.has(officeEnabled) {
		n.states |= stateSensitive
	}
	if role := n.role.aria(); (role == "paragraph" || role == "heading") && n.states.has(stateEditable) {
		n.role, n.office.prose = roleEntry, role
	}
	if n.role == roleComboBox && !n.states.has(stateVisible) && n.hint == "" { // it has the label of what stands in for it
		reader{queue: q, toolkit: o}.hint(n)
	}
	if (!n.office.asked || n.role == officeTextDocument) && n.states.has(stateShowing) {
		ask(q, n.path, accessible+".GetAttributes", func(attributes map[string]string) {
			n.office.asked, n.office.drawn = true, attributes["toolkit"] != "gtk"
			n.office.pages, _ = strconv.Atoi(attributes["total-pages"])
		})
	}
}

// isSheetPart tells a pane of a sheet, and its table.
func isSheetPart(n *node) bool {
	return n.role == officeSheetPane || (n.role.aria() == "table" && n.states.has(stateManagesDescendants) && n.states.has(stateEditable))
}

// isInputLine tells the field of Calc's formula bar, which says that it is defunct.
func isInputLine(n *node) bool {
	return n.role == rolePanel && n.states.has(officeDefunct) && !n.extents.Empty()
}

// What LibreOffice draws counts from the corner of the widget that it is drawn
// in, and the holders around a widget that is set in count their place twice. Both
// are mended by putting what has its parent's size where its parent is.
func (o office) enter(s *survey, n *node, at place) (own, inner place) {
	shift := at.shift
	switch parent := at.parent; {
	case !n.office.drawn:
		shift = image.Point{}
	case parent != nil && n.extents.Size() == parent.extents.Size() && (n.role == officeRootPane || len(parent.children) == 1):
		shift = shift.Add(parent.extents.Min.Sub(n.extents.Min))
	}
	at.origin, at.shift = at.origin.Add(shift.Sub(at.shift)), shift
	if isOfficeCombo(n) {
		n.role = roleComboBox
	}
	if n.role == officeSheetPane && at.parent != nil {
		joinPanes(at.parent)
	}
	if sheet := n.sheet(); sheet != nil {
		sheet.origin, sheet.holder = at.origin, at.parent
	}
	return o.gtk3.enter(s, n, at)
}

// isOfficeCombo reports whether n is a box with a field and a button that stand
// in for a hidden combo box.
func isOfficeCombo(n *node) bool {
	return n.role == officeFiller && len(n.children) == 3 && n.children[2].role == roleToggleButton &&
		n.children[1].role == roleComboBox && !n.children[1].states.has(stateVisible)
}

// joinPanes tells the parts of a sheet that is split or frozen of each other.
func joinPanes(view *node) {
	var panes []*node
	for _, pane := range view.children {
		if pane.role == officeSheetPane && pane.states.has(stateShowing) {
			panes = append(panes, pane.children...)
		}
	}
	panes = slices.DeleteFunc(panes, func(n *node) bool { return n.sheet() == nil })
	for _, pane := range panes {
		pane.sheet().panes = panes
	}
}

func (office) restate(n *node, out *Node) {
	holds := func(role string) bool { return len(out.Children) == 1 && out.Children[0].Role == role }
	switch {
	case n.office.prose != "":
		out.Role = n.office.prose
		if out.Value == "" && !out.States.Has(Focused) {
			out.Text = nil
		}
	case n.role == officeRootPane, n.role == officeSheetPane: // each repeats the window's title
		out.Role, out.Name = "group", ""
	case n.role == officeTextDocument:
		// Writer gives out paragraphs that are out of view, but mostly without their text.
		out.Name, out.Pages = "", n.office.pages
		if withholdsText(n) {
			out.States |= Opaque
		}
	case n.office.drawn && out.Role == "table" && !isSheetPart(n):
		readdress(out.Children)
	case n.role == officeRuler:
		out.Name = ""
	case n.role == roleComboBox && !n.implements(selectionInterface):
		restateCombo(n, out)
	case n.office.drawn && out.Role == "textbox" && out.States.Has(ReadOnly) && out.Name == out.Value: // in the preview of an import
		out.Role, out.Value, out.Text, out.States = "cell", "", nil, out.States&^ReadOnly
	case isInputLine(n):
		var lines []string // each says that it has the focus, and may not
		for _, line := range out.Children {
			lines = append(lines, cmp.Or(line.Value, line.Name))
		}
		out.Role, out.Value, out.Children = "textbox", strings.Join(lines, "\n"), nil
		out.Text = &Text{Length: utf8.RuneCountInString(out.Value)}
	case out.Role == "group" && out.Name != "" && holds("combobox"):
		nameAfterHolder(out)
	case out.Role == "group" && out.Name != "": // its heading is the label of a combo box that comes first
		if i := slices.IndexFunc(out.Children, func(c Node) bool { return c.Name != out.Name }); i >= 0 && out.Children[i].Role == "combobox" {
			out.Children[i].Name = cmp.Or(out.Children[i].Name, out.Name)
		}
	case out.Role == "toolbar" && out.Name != "" && holds("button") && out.Children[0].Name == "":
		out.Children[0].ID = fmt.Sprint("side bar ", out.Layer, out.Name) // its tabs are made anew whenever a cell is edited
		nameAfterHolder(out)
	case out.Role == "toolbar" && slices.ContainsFunc(out.Children, func(c Node) bool { return c.Role == "textbox" }):
		if box := &out.Children[0]; box.Role == "combobox" { // that of Calc's formula bar has no name
			box.Name = cmp.Or(box.Name, "Name Box")
		}
	}
}

// withholdsText reports whether a document seems to pass paragraphs off as empty.
// Writer keeps the lines of only so many, and tells no text of one that came into
// view without them, until it has been out of view again.
func withholdsText(document *node) bool {
	const longFrom, suspectRun = 3, 4 // pages, and empty paragraphs in a row
	run := 0
	for _, n := range document.children {
		if n.office.prose == "" || n.sight != shown || n.value != "" {
			run = 0
		} else if run++; run == suspectRun {
			return document.office.pages >= longFrom
		}
	}
	return false
}

// nameAfterHolder gives the name of what holds one control to that control.
func nameAfterHolder(holder *Node) {
	holder.Children[0].Name = cmp.Or(holder.Children[0].Name, holder.Name)
	holder.Role, holder.Name = "group", ""
}

// restateCombo names a combo box after its parts. One without a field draws its
// choice, and does not tell it.
func restateCombo(n *node, out *Node) {
	for _, part := range n.children {
		out.Name = cmp.Or(out.Name, strings.TrimSpace(part.hint))
	}
	for i, part := range out.Children {
		out.Name = cmp.Or(out.Name, part.Name)
		if part.States.Has(Pressed) {
			out.States |= Expanded
		}
		if out.Children[i].Name = ""; part.Role == "textbox" && !part.States.Has(Focused) {
			out.Children[i].States |= Folded
		}
	}
}
