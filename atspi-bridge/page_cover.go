package atspibridge

import (
	"cmp"
	"image"
	"slices"
	"strings"

	"github.com/godbus/dbus/v5"

	"usher/internal/geom"
)

// pageWith returns the page that had an object at the last read, or nil.
func (a *app) pageWith(path dbus.ObjectPath) *page {
	if i := slices.IndexFunc(a.pages, func(p *page) bool { return p.known[path] != nil }); i >= 0 {
		return a.pages[i]
	}
	return nil
}

// coverAt asks the browser what a click on a pixel of the screen would reach, as
// the order of a page's elements says nothing of which is on top. It returns nil
// if that is e, a part of it, or a label, which passes clicks on.
func (p *page) coverAt(q *queue, e *element, at image.Point) (*Cover, error) {
	at = at.Sub(p.at.origin)
	hit := p.root.path
	var descend func(depth int)
	descend = func(depth int) {
		ask(q, hit, componentInterface+".GetAccessibleAtPoint", func(inner reference) {
			if isObject(inner.Path) && inner.Path != hit && depth < maxPageDepth {
				hit = inner.Path
				descend(depth + 1)
			}
		}, int32(at.X), int32(at.Y), windowCoordinates)
	}
	descend(0)
	if err := q.drain(); err != nil || p.known[hit] == nil {
		return nil, err
	}
	over, own := p.known[hit].lineage(), e.lineage()
	if slices.ContainsFunc(over, func(o *element) bool { return o == e || o.role == roleLabel }) {
		return nil, nil
	}
	over = slices.DeleteFunc(over, func(o *element) bool { return slices.Contains(own, o) })
	if len(over) == 0 {
		return &Cover{}, nil
	}
	cover := &Cover{Other: true, Words: over[len(over)-1].firstWords()}
	cover.Vast = slices.ContainsFunc(over, func(o *element) bool { return geom.Area(o.box) > geom.Area(p.at.clip)/2 })
	return cover, nil
}

// lineage returns e and the elements around it, the innermost first.
func (e *element) lineage() []*element {
	var line []*element
	for ; e != nil && len(line) <= maxPageDepth; e = e.parent {
		line = append(line, e)
	}
	return line
}

// frame returns what the blocks around e have in common. One that e lies wholly
// outside of does not count: as e shows, that one cuts nothing off.
func (e *element) frame() (frame image.Rectangle) {
	for _, around := range e.parent.lineage() {
		if !around.box.Overlaps(e.box) || slices.Contains(inlineRoles, around.role) || around.role == roleLink {
			continue
		}
		if frame.Empty() {
			frame = around.box
		} else if common := frame.Intersect(around.box); common.Overlaps(e.box) {
			frame = common
		}
	}
	return frame
}

func (e *element) firstWords() string {
	words := strings.TrimSpace(cmp.Or(e.name, e.words))
	for _, part := range e.parts {
		if words == "" && !e.secret {
			words = part.firstWords()
		}
	}
	return words
}
