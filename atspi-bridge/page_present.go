package atspibridge

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// pagePresenter turns the cache of a page into the nodes that mean something.
// Text that flows together becomes one node, which holds the links in it.
type pagePresenter struct{ presenter }

// element returns what stands for e in parent.
func (p pagePresenter) element(e *element, parent *Node) []Node {
	if !e.entered {
		if e.sight == scrolledAway {
			parent.Omitted++
		}
		return nil
	}
	out := p.describe(&e.node, parent)
	out.Value, out.Text = withoutPadding(out.Value, out.Text)
	out.Frame = e.frame()
	if out.States |= InPage; e.clickable {
		out.States |= Clickable
	}
	if e.states.has(stateReadOnly) { // Chromium calls it insensitive, but it takes clicks, as a date picker's field must
		out.States = out.States&^Disabled | parent.States&Disabled
	}
	if e.isLeaf() {
		return p.leaf(e, out, parent)
	}
	var f flow
	p.pour(e, &f, &out)
	out.Children = dropEchoes(f.finish())
	out.Omitted += e.count - len(slices.DeleteFunc(slices.Clone(e.parts), func(part *element) bool { return part.span != nil }))
	if !p.tells(e) {
		parent.Omitted += out.Omitted
		if e.sight == scrolledAway && len(out.Children) == 0 && out.Omitted == 0 {
			parent.Omitted++
		}
		return out.Children
	}
	return p.shapeInPage(e, out, parent)
}

// tells reports whether e is to be told of: it shows, or is part of what was sought.
func (p pagePresenter) tells(e *element) bool {
	if e.sight != scrolledAway {
		return e.sight == shown
	}
	found := e.sought || slices.ContainsFunc(e.parts, func(part *element) bool { return part.sought })
	for around := e.parent; around != nil && !found; around = around.parent {
		// The rest of a sentence, and the row of a cell, belong to what was found.
		found = around.sought || (around.count <= wide && slices.ContainsFunc(around.parts, func(part *element) bool { return part.sought && part.isLeaf() }))
	}
	return found
}

// pour adds the parts of e to a flow.
func (p pagePresenter) pour(e *element, f *flow, out *Node) {
	for _, part := range e.parts {
		switch inline := part.entered && slices.Contains(inlineRoles, part.role) && !part.clickable; {
		case inline && part.isLeaf() && strings.TrimSpace(part.words) == "":
			f.space(part.words)
		case inline && !part.isLeaf():
			p.pour(part, f, out)
		case inline && utf8.RuneCountInString(part.words) <= maxName:
			for _, text := range p.element(part, out) {
				f.text(text, part.words)
			}
		case part.role == roleLink:
			f.links(p.element(part, out))
		default:
			f.block(p.element(part, out))
		}
	}
}

func (p pagePresenter) leaf(e *element, out Node, parent *Node) []Node {
	if !p.tells(e) {
		if e.sight == scrolledAway {
			parent.Omitted++
		}
		return nil
	}
	out.States &= InPage | Clickable | Focused
	// A long text shows from where it comes into view, or around what was sought.
	text := strings.ReplaceAll(e.words, padding, "")
	at := 0
	if before, _, found := strings.Cut(strings.ToLower(text), p.seek.phrase); found && p.seek.phrase != "" {
		at = utf8.RuneCountInString(before)
	} else if e.sight == shown {
		at = utf8.RuneCountInString(text)*(e.box.Min.Y-e.whole.Min.Y)/e.whole.Dy() + maxName/2
	}
	if setProse(&out, cmp.Or(text, e.name), at); out.Name == "" && out.Value == "" {
		return nil
	}
	return []Node{out}
}

// setProse makes text the name of out or, if it is too long for one, the value
// around the character at.
func setProse(out *Node, text string, at int) {
	runes := []rune(text)
	if len(runes) <= maxName {
		out.Name = strings.TrimSpace(text)
		return
	}
	from := max(min(at-maxText/2, len(runes)-maxText), 0)
	out.Name, out.Value = "", string(runes[from:min(from+maxText, len(runes))])
	out.Text = &Text{Offset: from, Length: len(runes), Caret: at}
}

// shapeInPage decides what is left of out, the description of e with its children.
func (p pagePresenter) shapeInPage(e *element, out Node, parent *Node) []Node {
	switch out.Role {
	case "document":
		return []Node{out}
	case "textbox":
		if e.count > 0 {
			takeRichText(&out)
		}
	case "combobox":
		if isProse(out.Children) { // one that the page draws itself
			out.Value, out.Children = out.Children[0].Name, nil
		}
	case "group", "text", "paragraph", "form", "article", "status", "log", "alert", "menu", "list":
		if isProse(out.Children) && slices.Contains([]string{"group", "text", "paragraph"}, out.Role) && (out.Role != "group" || out.Name == "") {
			text := out.Children[0]
			text.States |= out.States & (Clickable | Focused)
			if parent.Omitted += out.Omitted; out.States.Has(Clickable) {
				text.ID, text.Box = out.ID, out.Box
			}
			return []Node{text}
		}
		layout := out.Role == "text" || out.Role == "paragraph" || (out.Name == "" && (out.Role == "group" || len(out.Children) == 0))
		if layout && !out.States.Has(Clickable) {
			parent.Omitted += out.Omitted
			return out.Children
		}
		if layout {
			out.Role, out.Name = "group", ""
		}
	case "row":
		if i := slices.IndexFunc(out.Children, func(c Node) bool { return c.Name != "" }); i >= 0 {
			out.Name = out.Children[i].Name
		}
		out.Children = dropLastBlanks(out.Children)
	case "img":
		if out.Name == "" && e.role != roleCanvas && !e.clickable {
			return nil
		}
	case "table", "grid", "tree", "treegrid", "listbox", "dialog", "toolbar", "tablist", "menubar":
	default:
		takeWords(&out)
		if out.Role == "listitem" || out.Role == "option" {
			out.Name = strings.TrimLeft(out.Name, bullets)
		}
		if out.Role == "cell" && out.Name == "" && len(out.Children)+out.Omitted > 0 {
			parent.Omitted += out.Omitted
			return out.Children
		}
	}
	out.Name = cmp.Or(out.Name, strings.TrimSpace(e.hint), p.label(&e.node, e.description))
	if out.Name == "" && len(out.Children)+out.Omitted == 0 {
		out.Name = e.selector
	}
	return []Node{out}
}

// bullets are what a browser draws before the items of a list.
const bullets = "•◦▪■ "

// dropLastBlanks removes the empty cells of a row that keep no other in its column.
func dropLastBlanks(parts []Node) []Node {
	for i, part := range slices.Backward(parts) {
		if part.Role == "cell" && part.Name != "" {
			break
		} else if part.Role == "cell" {
			parts = slices.Delete(parts, i, i+1)
		}
	}
	return parts
}

// isProse reports whether nodes are one piece of text.
func isProse(nodes []Node) bool { return len(nodes) == 1 && nodes[0].Role == "text" }

// takeWords names a control, item or cell after its text, and drops what then
// repeats the name.
func takeWords(out *Node) {
	isWords := func(c Node) bool {
		return (c.Role == "text" || c.Role == "img") && c.Name != "" && !c.States.Has(Clickable)
	}
	holder := slices.Contains([]string{"cell", "listitem", "columnheader", "rowheader"}, out.Role)
	if holder && len(out.Children) > 0 { // a browser may name it after all that it holds, in view or not
		out.Name = ""
	}
	if i := slices.IndexFunc(out.Children, isWords); i >= 0 && out.Name == "" {
		out.Name = out.Children[i].Name
	}
	letters := func(text string) string { return strings.ReplaceAll(squeeze(text), " ", "") }
	var kept []Node
	for _, child := range out.Children {
		if isWords(child) && strings.Contains(letters(out.Name), letters(child.Name)) {
			kept = append(kept, child.Children...)
		} else {
			kept = append(kept, child)
		}
	}
	out.Children = kept
}

// takeRichText makes the lines in an editor its value.
func takeRichText(out *Node) {
	var lines []string
	for _, child := range out.Children {
		lines = append(lines, cmp.Or(child.Name, child.Value))
	}
	out.Value, out.Children = strings.Join(lines, "\n"), nil
	length := utf8.RuneCountInString(out.Value)
	out.Text = &Text{Length: length, Caret: length}
}

// dropEchoes removes text that only names the control beside it.
func dropEchoes(nodes []Node) []Node {
	var kept []Node
	for i, n := range nodes {
		names := func(j int) bool {
			return j >= 0 && j < len(nodes) && nodes[j].Role != "text" && strings.TrimRight(nodes[j].Name, " :") == strings.TrimRight(n.Name, " :")
		}
		if n.Role != "text" || n.Name == "" || len(n.Children) > 0 || (!names(i-1) && !names(i+1)) {
			kept = append(kept, n)
		}
	}
	return kept
}

// flow gathers the text and links that follow each other into one node.
type flow struct {
	done []Node
	// run is the node in the making, and words its text. It needs a letter or a
	// digit outside its links to be worth a line.
	run   Node
	words strings.Builder
	worth bool
}

func (f *flow) space(text string) { f.words.WriteString(text) }

func (f *flow) text(n Node, words string) {
	if f.run.Role == "" {
		n.Children, f.run = nil, Node{ID: n.ID, Role: "text", States: InPage, Layer: n.Layer, Away: n.Away, Children: f.run.Children}
	}
	f.run.Frame = f.run.Frame.Union(n.Frame)
	if f.run.Box = f.run.Box.Union(n.Box); n.Away == nil {
		f.run.Away = nil
	}
	f.words.WriteString(strings.ReplaceAll(words, padding, ""))
	f.worth = f.worth || strings.ContainsFunc(words, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) })
}

func (f *flow) links(nodes []Node) {
	for _, link := range nodes {
		f.words.WriteString(link.Name)
		f.run.Children = append(f.run.Children, link)
	}
}

func (f *flow) block(nodes []Node) {
	if len(nodes) > 0 {
		f.done = append(f.finish(), nodes...)
	} else if text := f.words.String(); text != "" && !strings.HasSuffix(text, " ") {
		f.space(" ")
	}
}

func (f *flow) finish() []Node {
	if f.worth || (f.run.Role != "" && len(f.run.Children) == 0) {
		setProse(&f.run, f.words.String(), 0)
		f.done = append(f.done, f.run)
	} else {
		f.done = append(f.done, f.run.Children...)
	}
	f.run, f.worth = Node{}, false
	f.words.Reset()
	return f.done
}
