package atspibridge

import (
	"cmp"
	"slices"
	"strings"
)

// presenter turns a surveyed cache into the nodes that mean something. Layout
// gives way to what it holds, and a control takes in the text that names it.
type presenter struct {
	app  *app
	deep bool
	seek matcher
}

func (a *app) present(s *survey, seek *Seek) *Node {
	p := presenter{app: a, deep: s.deep, seek: newMatcher(seek)}
	frame := s.roots[0]
	role := frame.role.aria()
	if role == "alert" {
		role = "dialog"
	}
	root := &Node{
		ID: a.id(frame), Role: role, Name: p.label(frame, frame.name),
		States: statesOf(frame) & (Modal | Busy), Box: frame.box, Layer: frame.layer,
	}
	if _, isQt := a.toolkit.(qt); isQt && frame.role.aria() == "dialog" {
		root.States |= MaybeModal
	}
	if s.loading {
		root.States |= Busy
	}
	parts := inReadingOrder(frame)
	if frame.rows != nil { // in Qt, a table may be a window by itself
		root.ID, root.Role, parts = root.ID+"/window", "window", []*node{frame}
	}
	for _, n := range slices.Concat(parts, s.roots[1:]) {
		root.Children = append(root.Children, p.node(n, root)...)
	}
	if frame.rows != nil && len(root.Children) > 0 && (role == "window" || role == "dialog") {
		root.Children[0].Role = "list" // of the window's own children
	}
	root.Children = dropLabels(root.Children)
	return root
}

// node returns what stands for n in parent: one node, the nodes inside it, or
// nothing.
func (p presenter) node(n *node, parent *Node) []Node {
	switch {
	case n.role == roleScrollBar || n.role == roleSeparator:
		return nil
	case n.sight == hidden && n.role == rolePageTab:
		return p.children(n, parent)
	case n.sight == hidden:
		return nil
	case n.sight == shown && n.page != nil:
		n.page.walk(p.seek)
		return pagePresenter{p}.element(n.page.root, parent)
	case n.sight == scrolledAway && (n.away == nil || !p.deep):
		parent.Omitted++
		return nil
	}
	out := p.describe(n, parent)
	if n.rows != nil {
		p.table(n, &out)
	} else {
		out.Children = dropLabels(p.children(n, &out))
	}
	p.app.toolkit.restate(n, &out)
	return p.shape(n, out, parent)
}

func (p presenter) children(n *node, parent *Node) []Node {
	var nodes []Node
	for _, child := range inReadingOrder(n) {
		nodes = append(nodes, p.node(child, parent)...)
	}
	return nodes
}

// inReadingOrder returns the children of n from top to bottom and left to right.
// A grid or a header bar lists them in the order in which they were added.
func inReadingOrder(n *node) []*node {
	children := slices.DeleteFunc(slices.Clone(n.children), func(c *node) bool { return c.sight == hidden && c.role != rolePageTab })
	elsewhere := func(c *node) bool { return c.sight != shown || c.layer != n.layer }
	if !slices.ContainsFunc(children, func(c *node) bool { return c.sight == scrolledAway || c.role == rolePageTab }) {
		slices.SortStableFunc(children, func(a, b *node) int {
			switch {
			case elsewhere(a) != elsewhere(b) && elsewhere(a):
				return 1
			case elsewhere(a) != elsewhere(b):
				return -1
			case a.box.Overlaps(b.box):
				return 0
			case a.box.Max.Y <= b.box.Min.Y || b.box.Max.Y <= a.box.Min.Y:
				return a.box.Min.Y - b.box.Min.Y
			}
			return a.box.Min.X - b.box.Min.X
		})
	}
	return children
}

// describe gives what n says of itself.
func (p presenter) describe(n *node, parent *Node) Node {
	out := Node{
		ID: p.app.id(n), Role: n.role.aria(), Name: p.label(n, n.name), Value: n.value, States: statesOf(n),
		Box: n.box, Layer: n.layer, Away: n.away, Text: inCharacters(n.text, n.value), Range: n.bounds,
	}
	out.States |= parent.States & Disabled // GTK 4 does not pass it down
	switch out.Role {
	case "text", "paragraph", "heading", "cell":
		out.Name, out.Value = cmp.Or(strings.TrimSpace(out.Value), out.Name), ""
	case "menu":
		if parent.Role == "menubar" || parent.Role == "menu" || parent.Role == "menuitem" {
			out.Role = "menuitem"
		}
	case "combobox":
		if out.Name == out.Value { // GTK 3 names it after its choice
			out.Name = ""
		}
	case "textbox":
		if !n.states.has(stateEditable) && n.role != roleTerminal {
			out.States |= ReadOnly
		}
	}
	if p.app.toolkit.opaque(n) {
		out.Role, out.States = "table", out.States|Opaque
	}
	if out.Layer != parent.Layer && out.Role == "group" && parent.Role != "combobox" && n.role != roleWindow {
		out.Role = "dialog" // a popover
	}
	return out
}

func (p presenter) label(n *node, name string) string {
	return strings.TrimSpace(p.app.toolkit.label(n, name))
}

// plainStates are those that carry over as they are.
var plainStates = [...]struct {
	from atspiState
	to   State
}{
	{stateFocused, Focused}, {stateChecked, Checked}, {stateIndeterminate, Mixed}, {statePressed, Pressed},
	{stateSelected, Selected}, {stateExpanded, Expanded}, {stateModal, Modal}, {stateBusy, Busy}, {stateMultiLine, Multiline},
}

func statesOf(n *node) State {
	var states State
	for _, plain := range plainStates {
		if n.states.has(plain.from) {
			states |= plain.to
		}
	}
	if n.states.has(stateExpandable) && !n.states.has(stateExpanded) {
		states |= Collapsed
	}
	if !n.states.has(stateSensitive) {
		states |= Disabled
	}
	if n.secret {
		states |= Password
	}
	if n.role == roleToggleButton {
		if states |= Toggle; states.Has(Checked) {
			states ^= Checked | Pressed
		}
	}
	return states
}
