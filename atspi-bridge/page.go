package atspibridge

import (
	"image"
	"maps"
	"strings"
	"time"

	"github.com/godbus/dbus/v5"
)

// page is the cache of a web page. A browser has an object for all of a page, so
// it is read apart from the window's widgets, by what is in view: what lies
// outside is not entered, and of many siblings only those are asked for that a
// bisection leads to.
type page struct {
	engine  engine
	secrets secrets
	root    *element
	// known has the elements that the last read came to, and the leads since.
	known map[dbus.ObjectPath]*element
	// leads are the sources of events that are not known, and may be in the page.
	leads []dbus.ObjectPath
	// combed says that the loaded page was searched once for all that shows.
	combed bool
	index  pageIndex
	rounds int
	// title is that of its window, which last changed at retitled.
	title    string
	retitled time.Time

	// The place of the page in its window, as of the last survey.
	at     place
	popups []Layer
}

// element is the cache of one object of a page. Its node has no children.
type element struct {
	node
	parent *element
	// count is how many children it has, and slots has those that were asked for.
	count int
	slots map[int]*element
	// reslot says that children came or went, so that slots may be wrong.
	reslot bool
	// runs has the text before each child and after the last, where the engine has
	// no objects for it. A nil one is blank.
	runs []*element
	// span is set for such a run: its offsets in the parent's text.
	span *[2]int32
	// words is all the text of a leaf or a run.
	words     string
	clickable bool
	// selector stands in for the name of an icon that has none.
	selector string

	// An element out of view is entered all the same if it is held, as something in
	// it showed at the last read or may show now, or porous, as what it holds
	// reaches out of it.
	held, porous bool
	// sought marks what a deep read has found.
	sought bool

	// What the last walk made of it.
	round   int
	whole   image.Rectangle // on screen, uncut
	entered bool
	parts   []*element // its runs and children that the walk came to, in order
}

func newPage(document *node, e engine, s secrets) *page {
	p := &page{engine: e, secrets: s, known: map[dbus.ObjectPath]*element{}}
	p.root = p.element(document.path)
	return p
}

func (p *page) element(path dbus.ObjectPath) *element {
	e := p.known[path]
	if e == nil {
		e = &element{node: node{path: path}, slots: map[int]*element{}}
		p.known[path] = e
	}
	return e
}

// lagsBehind reports whether the window has just taken a title that is not this
// page's. A browser shows that of the next page before it has its tree.
func (p *page) lagsBehind(title string) bool {
	if title != p.title && p.title != "" {
		p.retitled = time.Now()
	}
	p.title = title
	return time.Since(p.retitled) < lagTime && !strings.Contains(squeeze(title), squeeze(p.root.name))
}

// invalidate marks what may have changed.
func (p *page) invalidate(v invalidation) {
	for path := range v.events {
		if e := p.known[path]; e != nil {
			e.invalidate()
			e.reslot = true
			e.hold()
			for _, part := range e.parts { // the event for a change of text names the parent
				part.detailed = part.detailed && !part.isLeaf()
			}
		} else if len(p.leads) < maxLeads {
			p.leads = append(p.leads, path)
		}
	}
	p.index.forget(v.events, v.all)
	astir := v.all
	for _, r := range v.damage {
		explained := !r.Overlaps(p.root.box)
		for _, e := range p.known {
			if r.Overlaps(e.box) {
				e.invalidate()
				explained = explained || (e.count == 0 && e.role.aria() != "group" && r.In(e.box.Inset(-haloWidth)))
			}
		}
		astir = astir || !explained
	}
	if astir {
		p.stir(v.all)
	}
}

// haloWidth is how far outside its box a control draws its focus.
const haloWidth = 6

// stir has everything probed again, or read in full, as anything may have moved.
func (p *page) stir(inFull bool) {
	for _, e := range p.known {
		e.probed, e.detailed = false, e.detailed && !inFull
		for _, part := range e.parts {
			part.probed = part.probed && part.extents.Empty() && part.span != nil // a blank run
		}
	}
}

// hold has e and all around it entered at the next walk.
func (e *element) hold() {
	for _, around := range e.lineage() {
		around.held = true
	}
}

// retire ends a read: it forgets what the walk did not come to.
func (p *page) retire() {
	gone := func(e *element) bool { return e.round != p.rounds }
	maps.DeleteFunc(p.known, func(_ dbus.ObjectPath, e *element) bool { return gone(e) && e != p.root })
	for _, e := range p.known {
		maps.DeleteFunc(e.slots, func(_ int, child *element) bool { return gone(child) })
		e.held, e.detailed = false, e.detailed && e.entered
	}
	for _, e := range p.known {
		if (e.sight == shown || e.sought) && !e.held {
			e.hold()
		}
	}
}

// isLeaf reports whether e is plain text.
func (e *element) isLeaf() bool { return e.span != nil || (e.role == roleStatic && e.count == 0) }
