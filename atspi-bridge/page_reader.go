package atspibridge

import (
	"fmt"
	"image"
	"strings"
	"unicode/utf8"

	"github.com/godbus/dbus/v5"

	"usher/internal/geom"
)

// embedded stands for a child in its parent's text.
const embedded = "\ufffc"

// pageReader fills the elements of a page from its browser.
type pageReader struct {
	reader
	*page
}

func readPages(r reader, pages []*page, seek *Seek) error {
	for _, p := range pages {
		if err := (pageReader{r, p}).refresh(seek); err != nil {
			return err
		}
	}
	return nil
}

// refresh reads until nothing that shows is stale.
func (r pageReader) refresh(seek *Seek) error {
	for _, e := range r.known {
		e.sought = false
	}
	for _, path := range r.leads {
		r.adopt(path, 0, (*element).hold)
	}
	r.leads = nil
	m := newMatcher(seek)
	err := r.readInView(m)
	if err == nil && !r.combed && r.root.count > 0 && !r.root.states.has(stateBusy) {
		r.combed = true
		// What is fixed to the screen may lie in an element that is far out of view.
		r.matching(rule{states: stateShowing}, maxNodes, func(showing []reference) {
			for _, one := range showing {
				r.adopt(one.Path, 0, (*element).hold)
			}
		})
		err = r.readInView(m)
	}
	if err == nil && seek != nil {
		if err = r.search(m); err == nil {
			err = r.readInView(m)
		}
	}
	if err != nil {
		r.stir(true)
		return err
	}
	r.retire()
	return nil
}

func (r pageReader) readInView(m matcher) error {
	for stirred := false; ; {
		if err := r.drain(); err != nil {
			return err
		}
		w := r.walk(m)
		if len(w.stale)+len(w.wanted) == 0 {
			return nil
		}
		was := map[*element]image.Rectangle{}
		for _, e := range w.stale {
			if !e.box.Empty() {
				was[e] = e.extents
			}
			r.readStage(e)
		}
		for _, s := range w.wanted {
			ask(r.queue, s.parent.path, accessible+".GetChildAtIndex", func(child reference) { r.put(s, child.Path) }, int32(s.index))
		}
		if err := r.drain(); err != nil {
			return err
		}
		for e, extents := range was {
			if e.extents != extents && !stirred { // it may have pushed others along
				stirred = true
				r.stir(false)
			}
		}
	}
}

func (r pageReader) put(s slot, path dbus.ObjectPath) {
	if !isObject(path) { // it has just gone, and is not to be asked for again and again
		path = dbus.ObjectPath(fmt.Sprintf("%s/gone%d", s.parent.path, s.index))
	}
	s.parent.slots[s.index] = r.element(path)
}

// readStage takes e through its next stage.
func (r pageReader) readStage(e *element) {
	switch {
	case e.probed:
		r.describe(e)
	case e.span != nil:
		e.probed = true
		r.rangeExtents(e.parent.path, e.span[0], e.span[1], windowCoordinates, func(extents image.Rectangle) {
			if e.extents = extents; extents.Empty() { // Firefox has not been told of them yet
				e.extents = e.parent.extents
			}
		})
	default:
		r.probe(&e.node)
	}
}

func (q *queue) rangeExtents(path dbus.ObjectPath, from, to int32, coordinates uint32, then func(image.Rectangle)) {
	ask(q, path, textInterface+".GetRangeExtents", func(e struct{ X, Y, W, H int32 }) {
		then(geom.XYWH(int(e.X), int(e.Y), int(e.W), int(e.H)))
	}, from, to, coordinates)
}

func (r pageReader) describe(e *element) {
	if e.detailed = true; e.span != nil {
		return
	}
	if e.interfaces == nil {
		ask(r.queue, e.path, accessible+".GetInterfaces", into(&e.interfaces))
	}
	r.toolkit.identify(r.queue, &e.node, func(is identity) {
		e.name, e.description = cut(is.name, maxName), cut(is.description, maxName)
		r.offspring(e, min(max(is.children, 0), maxSiblings))
		switch role := e.role.aria(); {
		case role == "combobox":
			r.chosen(e)
			r.prose(e, is.name)
		case role == "textbox" && e.count > 0 && !e.secret:
			r.hint(&e.node)
			r.prose(e, is.name)
		case role == "spinbutton" && e.implements(textInterface) && !r.engine.hasLeaves():
			// Firefox gives no number for a part of a date.
			ask(r.queue, e.path, textInterface+".GetText", func(text string) { e.value = cut(text, maxName) }, int32(0), int32(-1))
		case role == "textbox", role == "slider", role == "spinbutton", role == "progressbar", role == "meter":
			r.content(&e.node)
		default:
			r.prose(e, is.name)
		}
		e.selector = ""
		switch role := e.role.aria(); {
		case role == "button", role == "link":
			r.selector(e)
		case e.implements(actionInterface) && (role == "group" || role == "img" || role == "listitem" || e.role == roleStatic):
			ask(r.queue, e.path, actionInterface+".GetName", func(verb string) {
				if e.clickable = verb == "click"; e.clickable {
					r.selector(e)
				}
			}, int32(0))
		}
	})
}

// selector reads the id and classes of a control that has no name, as "#send.icon".
// They are often all that tells one icon from the next.
func (r pageReader) selector(e *element) {
	const longest, mostParts = 60, 2
	if e.name != "" || e.count > mostParts {
		return
	}
	ask(r.queue, e.path, accessible+".GetAttributes", func(attributes map[string]string) {
		parts := append([]string{""}, strings.Fields(attributes["class"])...)
		if id := attributes["id"]; id != "" {
			parts[0] = "#" + id
		}
		e.selector = cut(strings.Join(parts, "."), longest)
	})
}

func (r pageReader) offspring(e *element, count int) {
	changed := e.reslot || (count != e.count && e.count > 0)
	was := e.slots
	e.count, e.reslot = count, false
	switch {
	case count == 0:
		clear(e.slots)
	case count <= wide:
		ask(r.queue, e.path, accessible+".GetChildren", func(children []reference) {
			clear(e.slots)
			for i, child := range children[:min(len(children), count)] {
				r.put(slot{e, i}, child.Path)
			}
		})
	case changed:
		e.slots = map[int]*element{}
		for _, child := range was {
			if child.held || child.sought {
				r.reseat(e, child.path, func(*element) {})
			}
		}
	}
}

// reseat asks where among the children of parent an object is.
func (r pageReader) reseat(parent *element, path dbus.ObjectPath, then func(*element)) {
	call := r.conn.Object(r.name, path).GoWithContext(r.ctx, accessible+".GetIndexInParent", dbus.FlagNoAutoStart, nil)
	r.pending = append(r.pending, func() error {
		var index int32
		if <-call.Done; call.Store(&index) == nil && index >= 0 { // an object that has gone is not the first
			child := r.element(path)
			child.parent, parent.slots[int(index)] = parent, child
			then(child)
		}
		return r.ctx.Err()
	})
}

// adopt finds the way from the page's root to an object, if it is in the page.
func (r pageReader) adopt(path dbus.ObjectPath, depth int, then func(*element)) {
	if e := r.known[path]; e != nil {
		then(e)
		return
	}
	get(r.queue, path, accessible, "Parent", func(parent reference) {
		if isObject(parent.Path) && parent.Path != rootPath && depth < maxPageDepth {
			r.adopt(parent.Path, depth+1, func(e *element) { r.reseat(e, path, then) })
		}
	})
}

// chosen reads the selected option of a combo box, which its list knows.
func (r pageReader) chosen(e *element) {
	ask(r.queue, e.path, accessible+".GetChildAtIndex", func(list reference) {
		if e.value = ""; isObject(list.Path) {
			ask(r.queue, list.Path, selectionInterface+".GetSelectedChild", func(option reference) {
				r.nameOf(&e.node, option, into(&e.value))
			}, int32(0))
		}
	}, int32(0))
}

// prose reads the text that lies right in e.
func (r pageReader) prose(e *element, name string) {
	switch {
	case r.engine.hasLeaves():
		if e.words = ""; e.isLeaf() {
			e.words = name
		}
	case e.implements(textInterface):
		ask(r.queue, e.path, textInterface+".GetText", func(text string) { r.split(e, cut(text, maxPageText)) }, int32(0), int32(-1))
	}
}

// split makes a run of each piece of e's text between its children.
func (r pageReader) split(e *element, text string) {
	if e.words = ""; e.isLeaf() {
		e.words = text
		return
	}
	e.runs = e.runs[:0]
	start := int32(0)
	for piece := range strings.SplitSeq(text, embedded) {
		end := start + int32(utf8.RuneCountInString(piece))
		var run *element
		if piece != "" {
			path := dbus.ObjectPath(fmt.Sprintf("%s%s%d", e.path, partMark, len(e.runs)))
			run = &element{node: node{path: path, role: roleStatic}, parent: e, span: &[2]int32{start, end}, words: piece}
			run.detailed, run.probed = true, strings.TrimSpace(piece) == ""
		}
		e.runs, start = append(e.runs, run), end+1
	}
}
