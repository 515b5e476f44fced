package outline

import (
	"fmt"
	"image"
	"slices"
	"strings"

	atspi "usher/atspi-bridge"
	"usher/internal/geom"
	"usher/internal/suggest"
	"usher/protocols"
)

// candidatesShown is how many elements a failed search lists.
const candidatesShown = 8

// Find returns every element that the target matches by name or by value, in
// the outline's order.
func (v *View) Find(t Target) []*Element {
	if t.Point != nil {
		if e := v.At(*t.Point); e != nil {
			return []*Element{e}
		}
		return nil
	}
	name := newFitter(t.Name)
	if t.Ref != 0 {
		return v.where(func(e *Element) bool { return e.Ref == t.Ref })
	}
	return narrowSheets(t, v.where(func(e *Element) bool {
		return t.admits(e) && (name.fit(e.Name) != noFit || name.fit(e.Value) != noFit || name.fitOfCells(e) != noFit)
	}))
}

func (v *View) where(is func(*Element) bool) []*Element {
	var found []*Element
	for e := range v.All() {
		if is(e) {
			found = append(found, e)
		}
	}
	return found
}

// At returns the innermost element that a click on a pixel would reach, or nil.
func (v *View) At(p image.Point) *Element {
	id, layer := v.Scene.At(p)
	w := v.Window(id)
	if w == nil {
		return nil
	}
	layer = w.hostLayer(layer)
	found := w.Root
	for e := range w.Root.All() {
		if e.Layer == uint64(layer) && p.In(e.Box) && (e.Within(found) || geom.Area(e.Box) < geom.Area(found.Box)) {
			found = e
		}
	}
	return found
}

// MayHide reports whether what a target means may be scrolled out of view:
// something is, and nothing in view matches in whole.
func (v *View) MayHide(t Target) bool {
	name := newFitter(t.Name)
	omits := false
	for e := range v.All() {
		if t.Point != nil || e.Ref == t.Ref || (t.Ref == 0 && t.admits(e) && name.fitOf(t, e) > partFit) {
			return false
		}
		omits = omits || e.Omitted > 0 || e.Rows != nil || e.isCut()
	}
	return omits
}

// Pick returns the one element that a ref or a role and name stand for. It is
// nil, without an error, if nothing matches.
func (v *View) Pick(t Target) (*Element, error) {
	matches := v.Find(t)
	if t.Ref == 0 && t.Point == nil {
		matches = v.best(t, matches)
	}
	switch len(matches) {
	case 0:
		return nil, nil
	case 1:
		return matches[0], nil
	}
	return nil, protocols.Errorf(protocols.Ambiguous, "%s matches %d elements; name one by its ref:\n%s", t, len(matches), list(matches))
}

// best keeps the matches that a person would take the target to mean.
func (v *View) best(t Target, matches []*Element) []*Element {
	name := newFitter(t.Name)
	closeness := func(e *Element) fit {
		if e.Role == "combobox" || e.Role == "text" { // people call it by what it shows
			return max(name.fit(e.Name), name.fit(e.Value))
		}
		return name.fitOf(t, e)
	}
	closest := partFit
	for _, e := range matches {
		closest = max(closest, closeness(e))
	}
	matches = slices.DeleteFunc(matches, func(e *Element) bool { return closeness(e) < closest })

	holdsAnother := map[*Element]bool{}
	for _, e := range matches {
		for outer := e.Parent; outer != nil && t.Name != "" && t.Role == ""; outer = outer.Parent {
			holdsAnother[outer] = true
		}
	}
	matches = prefer(matches, func(e *Element) bool { return v.blocker(e) == nil && !e.Window.buried })
	matches = prefer(matches, func(e *Element) bool { return v.Suspect(e.Window) == nil })
	if slices.ContainsFunc(matches, (*Element).InPopup) { // the bar stays alive beside an open menu
		matches = slices.DeleteFunc(matches, func(e *Element) bool { return e.Role == "menuitem" && !e.InPopup() })
	}
	matches = prefer(matches, func(e *Element) bool { return !e.FromPixels || e.Value == "" }) // all of a phrase
	matches = prefer(matches, func(e *Element) bool { return e.Role != "text" || e.FromPixels })
	if t.Name != "" && slices.ContainsFunc(matches, func(e *Element) bool { return e.States.Has(atspi.InPage) }) {
		matches = slices.DeleteFunc(matches, isBrowserButton)
	}
	return prefer(matches, func(e *Element) bool { return !holdsAnother[e] })
}

// isBrowserButton reports whether e is in the bars around a page, as Close and Back are.
func isBrowserButton(e *Element) bool {
	return e.Role == "button" && e.Window.Web && !e.States.Has(atspi.InPage) && slices.Contains([]string{"window", "toolbar", "tab"}, e.Parent.Role)
}

// prefer keeps the elements that are better, unless none is.
func prefer(elements []*Element, better func(*Element) bool) []*Element {
	if !slices.ContainsFunc(elements, better) {
		return elements
	}
	return slices.DeleteFunc(elements, func(e *Element) bool { return !better(e) })
}

// NotFound says that nothing matches, and lists what comes nearest.
func (v *View) NotFound(t Target) error {
	if len(v.Windows) == 0 {
		return protocols.Errorf(protocols.NotFound, "nothing matches %s, as no window is open; open a program first", t)
	}
	caveat := ""
	switch {
	case v.Has(func(e *Element) bool { return e.Omitted > 0 || e.Rows != nil || e.States.Has(atspi.Opaque) }):
		caveat = " in what could be read; it may be further down a long list, or where there is no tree"
	case v.Has(func(e *Element) bool { return e.States.Has(atspi.Recycled) }):
		caveat = " near the rows in view, which are all that its list tells; a step on listitem:NAME or row:NAME searches a sorted list"
	case (t.Role == "" || t.Role == "paragraph" || t.Role == "heading") && v.Has(func(e *Element) bool { return e.Pages > 0 && !e.Window.buried }):
		caveat = " in view; a step on paragraph:WORDS searches all of the document"
	}
	return protocols.Errorf(protocols.NotFound, "nothing matches %s%s. %s%s", t, caveat, v.Nearest(t), v.Unsearched())
}

// Nearest lists the elements that are most like a target that matches nothing:
// those of that name in another role, and then those of that role by likeness.
func (v *View) Nearest(t Target) string {
	var nearest []*Element
	if t.Name != "" && !t.option {
		nearest = v.Find(Target{Name: t.Name})
	}
	byName := map[string][]*Element{}
	var names []string
	for _, e := range prefer(slices.Collect(v.All()), t.admits) {
		if byName[e.Name] == nil {
			names = append(names, e.Name)
		}
		byName[e.Name] = append(byName[e.Name], e)
	}
	if t.Name != "" {
		names = suggest.Rank(t.Name, names)
	}
	for _, name := range names {
		for _, e := range byName[name] {
			if len(nearest) < candidatesShown && !slices.Contains(nearest, e) {
				nearest = append(nearest, e)
			}
		}
	}
	if v.Unread != nil {
		return "Note that " + v.Unread.Error() + ". The nearest are:\n" + list(nearest)
	}
	return "The nearest are:\n" + list(nearest)
}

// list gives each element's line, and where it is.
func list(elements []*Element) string {
	var lines []string
	for _, e := range elements[:min(len(elements), candidatesShown)] {
		line := "- " + e.String()
		if e.Parent == nil || e.FromPixels {
			line = "- " + e.line(nil)
		}
		for outer := e.Parent; outer != nil; outer = outer.Parent {
			if outer.Name != "" {
				line += " in " + title(outer.Role, outer.Name)
				break
			}
		}
		lines = append(lines, line)
	}
	if more := len(elements) - candidatesShown; more > 0 {
		lines = append(lines, fmt.Sprintf("(and %d more)", more))
	}
	return strings.Join(lines, "\n")
}

// Has reports whether any element is so.
func (v *View) Has(is func(*Element) bool) bool { return len(v.where(is)) > 0 }
