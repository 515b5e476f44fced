package outline

import (
	"cmp"
	"fmt"
	"image"
	"strings"
)

// Since returns the lines that were added, changed or removed since an earlier
// view, or the whole outline if that is shorter. It is empty if none were.
func (v *View) Since(earlier *View) string {
	before, after := earlier.Outline(earlier.Screen()), v.Outline(v.Screen())
	lines := map[string]string{}
	for i, e := range before.Elements {
		lines[e.ID] = before.lines[i]
	}
	var added, changed Page
	depths := map[*Element]int{}
	for i, e := range after.Elements {
		line, was := lines[e.ID]
		delete(lines, e.ID)
		if !was {
			if depth, inAdded := depths[e.Parent]; inAdded {
				depths[e] = depth + 1
			} else {
				depths[e] = 0
			}
			added.add(e, depths[e])
		} else if line != after.lines[i] {
			changed.add(e, 0)
		}
	}
	text := section("Added", added.String()) + section("Changed", changed.String()) + section("Removed", removed(before, lines))
	if whole := "The screen now:\n" + cmp.Or(after.String(), noWindow); len(whole) < len(text) {
		return whole
	}
	return strings.TrimSuffix(text, "\n")
}

// removed lists the outermost of the elements that have gone. It gives no refs,
// as they are of no more use.
func removed(before *Page, gone map[string]string) string {
	var lines []string
	for _, e := range before.Elements {
		if gone[e.ID] == "" || (e.Parent != nil && gone[e.Parent.ID] != "") {
			continue
		}
		line := "- " + title(e.Role, e.Name)
		if n := e.inside(); n > 0 {
			line += fmt.Sprintf(" (and %d in it)", n)
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

func section(heading, lines string) string {
	if lines == "" {
		return ""
	}
	return heading + ":\n" + lines + "\n"
}

// Differences compares v with an earlier view. It returns the boxes of the
// elements that only read differently, as a clock or a progress bar does by
// itself, and whether anything else differs.
func (v *View) Differences(earlier *View) (reworded []image.Rectangle, other bool) {
	if len(v.byID) != len(earlier.byID) {
		return nil, true
	}
	for e := range v.All() {
		was := earlier.Same(e)
		switch {
		case was == nil, was.Role != e.Role, was.States != e.States:
			return nil, true
		case e.Text != nil && was.Text != nil && (*e.Text != *was.Text || e.Value != was.Value):
			return nil, true
		case was.Name != e.Name, was.Value != e.Value:
			reworded = append(reworded, e.Box)
		}
	}
	return reworded, false
}
