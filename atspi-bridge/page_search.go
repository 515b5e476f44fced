package atspibridge

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/godbus/dbus/v5"
)

// pageIndex has the words of a page's objects, as far as searches have read them.
type pageIndex struct {
	// lists has the objects of each role that was searched, in the page's order.
	lists map[string][]reference
	words map[dbus.ObjectPath]string
}

func (x *pageIndex) forget(events map[dbus.ObjectPath]bool, all bool) {
	if len(events) > 0 || all {
		// The event for a change of text names only the parent of what has changed.
		x.lists, x.words = nil, nil
	}
}

// plainRoles are those that a page's objects are searched by, as they have all
// their words in their names.
var plainRoles = map[string][]atspiRole{
	"button": {43, roleToggleButton, 129}, "link": {roleLink}, "heading": {83}, "img": {26, 27},
	"checkbox": {7, 8, 130}, "switch": {7, 130}, "radio": {44, 45}, "slider": {51}, "spinbutton": {52},
	"combobox": {roleComboBox}, "tab": {rolePageTab}, "table": {55, 66, 5},
}

// kindOf returns the objects that a search goes through, and a name for their list.
// With no words to go by, all would fit, and the first few would crowd out those of the role.
func (r pageReader) kindOf(m matcher) (kind string, roles []atspiRole) {
	if roles = plainRoles[m.role]; roles != nil {
		return m.role, roles
	}
	hasObjects := m.role != "group" && m.role != "paragraph" && (m.role != "text" || r.engine.hasLeaves())
	if m.role == "" || m.phrase != "" || !hasObjects {
		return "", nil
	}
	for role, name := range ariaRoles {
		if name == m.role {
			roles = append(roles, role)
		}
	}
	recast := map[string][]atspiRole{"option": {roleListItem}, "textbox": {roleComboBox}, "list": {roleListBox}}
	return m.role, append(roles, recast[m.role]...)
}

// search marks the objects that fit best, of as many as can be read in time. The
// next search goes on where this one stopped.
func (r pageReader) search(m matcher) error {
	const batch = 500
	deadline := time.Now().Add(searchTime)
	x := &r.index
	if x.lists == nil {
		x.lists, x.words = map[string][]reference{}, map[dbus.ObjectPath]string{}
	}
	kind, roles := r.kindOf(m)
	if x.lists[kind] == nil {
		r.matching(rule{roles: roles}, maxSearched, func(all []reference) { x.lists[kind] = all })
	}
	if err := r.drain(); err != nil {
		return err
	}
	type hit struct {
		path  dbus.ObjectPath
		score int
	}
	var hits []hit
	for some := range slices.Chunk(x.lists[kind], batch) {
		if time.Now().After(deadline) {
			break
		}
		for _, one := range some {
			r.readWords(one.Path, kind == "" && !r.engine.hasLeaves())
		}
		if err := r.drain(); err != nil {
			x.words = nil
			x.lists = nil
			return err
		}
		for _, one := range some {
			if score := m.score(x.words[one.Path]); score > 0 {
				hits = append(hits, hit{one.Path, score})
			}
		}
	}
	slices.SortStableFunc(hits, func(a, b hit) int { return cmp.Compare(b.score, a.score) })
	var found []*element
	mark := func(e *element) {
		e.sought, found = true, append(found, e)
		e.hold()
	}
	if name, path := splitID(r.seek.ID); name == r.name && isObject(path) {
		r.adopt(path, 0, mark)
	}
	for _, h := range hits[:min(len(hits), maxFound)] {
		if h.score < min(hits[0].score, containsAll) {
			break
		}
		r.adopt(h.path, 0, mark)
	}
	if err := r.drain(); err != nil {
		return err
	}
	return r.seekRows(found)
}

// seekRows marks the rows of tables that the elements are in, as a cell says little alone.
func (r pageReader) seekRows(found []*element) error {
	const reach = 5 // text, link, wrapper, cell and row
	for _, e := range found {
		line := e.lineage()
		for _, around := range line[:min(len(line), reach)] {
			ask(r.queue, around.path, accessible+".GetRole", func(role uint32) {
				around.sought = around.sought || atspiRole(role).aria() == "row"
			})
		}
	}
	return r.drain()
}

func (r pageReader) readWords(path dbus.ObjectPath, withText bool) {
	words := r.index.words
	if _, known := words[path]; known || !isObject(path) {
		return
	}
	add := func(text string) {
		words[path] = strings.TrimSpace(words[path] + "\n" + squeeze(cut(text, maxPageText)))
	}
	if get(r.queue, path, accessible, "Name", add); withText {
		ask(r.queue, path, textInterface+".GetText", add, int32(0), int32(-1))
	}
}

// rule picks the objects that have all of the states and one of the roles, if any.
type rule struct {
	states atspiState
	roles  []atspiRole
}

// matching lists objects of the page in its order. The browser walks all of it.
func (r pageReader) matching(want rule, limit int, then func([]reference)) {
	const all, anyOf, inOrder = int32(1), int32(2), uint32(1)
	roles, rolesMatch := make([]int32, 5), all
	for _, role := range want.roles {
		roles[role/32] |= 1 << (role % 32)
		rolesMatch = anyOf
	}
	ask(r.queue, r.root.path, collectionInterface+".GetMatches", func(found []reference) { then(found[:min(len(found), limit)]) }, struct {
		States          []int32
		StatesMatch     int32
		Attributes      map[string]string
		AttributesMatch int32
		Roles           []int32
		RolesMatch      int32
		Interfaces      []string
		InterfacesMatch int32
		Invert          bool
	}{[]int32{int32(want.states), int32(want.states >> 32)}, all, map[string]string{}, all, roles, rolesMatch, []string{}, all, false},
		inOrder, int32(limit), true)
}

// matcher tells how well text fits a Seek. It may be too generous: the daemon
// decides among what is found.
type matcher struct {
	role, phrase string
	words        []string
}

func newMatcher(s *Seek) matcher {
	if s == nil {
		return matcher{}
	}
	phrase := strings.TrimRight(squeeze(s.Name), " .…:")
	return matcher{role: s.Role, phrase: phrase, words: strings.Fields(phrase)}
}

func squeeze(text string) string {
	return strings.Join(strings.Fields(strings.ToLower(strings.ReplaceAll(text, padding, ""))), " ")
}

const containsAll = 1 << 20

// score is higher the better squeezed text fits, and 0 if it does not. Markup may
// part a phrase, so text with half of it fits a little.
func (m matcher) score(text string) int {
	switch {
	case m.phrase == "", slices.Contains(strings.Split(strings.TrimRight(text, " .…:"), "\n"), m.phrase):
		return containsAll + 1
	case strings.Contains(text, m.phrase):
		return containsAll
	}
	score := 0
	for _, word := range m.words {
		if strings.Contains(text, word) {
			score += len(word)
		}
	}
	if score < len(m.phrase)/3 {
		return 0
	}
	return score
}

func (m matcher) fits(text string) bool {
	return m.phrase != "" && strings.Contains(squeeze(text), m.phrase)
}
