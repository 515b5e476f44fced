package audit

import (
	"fmt"
	"strings"

	"usher/protocols"
)

// Spot is a place in a proposal from which something was stripped.
type Spot struct {
	Path string `json:"path"`
	// Line is a number in the new file, or with a minus in the old one. It may also be "name", "target" or "all".
	Line string `json:"line"`
	What string `json:"what"`
}

// StripChange returns a path of a proposal with a mark in place of each private thing, and where those were.
func (s *Stripper) StripChange(c protocols.FileChange) (protocols.FileChange, []Spot) {
	var spots []Spot
	path := c.Path
	strip := func(text string, lineAt func(offset int) string) string {
		var public strings.Builder
		at := 0
		for _, found := range s.known.find(text) {
			spots = append(spots, Spot{path, lineAt(found.from), found.kind})
			public.WriteString(text[at:found.from] + "[" + found.kind + "]")
			at = found.to
		}
		return public.String() + text[at:]
	}
	c.Path = strip(c.Path, func(int) string { return "name" })
	for _, side := range []**protocols.FileState{&c.Before, &c.After} {
		if *side != nil {
			state := **side
			// A short secret could be guessed from its file's hash.
			state.Target, state.Hash = strip(state.Target, func(int) string { return "target" }), ""
			*side = &state
		}
	}
	if c.Patch = strip(c.Patch, linesOf(c.Patch)); c.NoPatch != "" {
		spots = append(spots, Spot{path, "all", "not read, as " + c.NoPatch})
	}
	return c, spots
}

// linesOf returns a function that names the line at an offset of some hunks. Its offsets must not decrease.
func linesOf(hunks string) func(offset int) string {
	var at, old, current int
	return func(offset int) string {
		for {
			line, _, _ := strings.Cut(hunks[at:], "\n")
			if offset <= at+len(line) && strings.HasPrefix(line, "-") {
				return fmt.Sprint(-old)
			} else if offset <= at+len(line) {
				return fmt.Sprint(current)
			}
			switch at += len(line) + 1; line[0] {
			case '@':
				_, _ = fmt.Sscanf(line, "@@ -%d,%d +%d", &old, new(int), &current)
			case '-':
				old++
			case '+':
				current++
			case ' ':
				old, current = old+1, current+1
			}
		}
	}
}
