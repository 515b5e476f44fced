// Package keymap finds the key that makes a keysym, and writes XKB keymaps.
//
// A seat has the US keymap. What that lacks is typed on a swapped keymap: the US
// one with other keysyms on some of its printing keys.
package keymap

import (
	"slices"

	"usher/internal/input"
)

// Stroke is how a keysym is made.
type Stroke struct {
	Code  uint32 // as Linux numbers keys
	Shift bool
}

// Map is a keymap, which never changes. Nil is the US keymap.
type Map struct {
	swapped map[uint32]input.Keysym
}

// Find returns how m makes a keysym, if it can.
func (m *Map) Find(sym input.Keysym) (Stroke, bool) {
	stroke, ok := us[sym]
	if m == nil {
		return stroke, ok
	}
	if ok {
		_, taken := m.swapped[stroke.Code]
		return stroke, !taken
	}
	for code, other := range m.swapped {
		if other == sym {
			return Stroke{Code: code}, true
		}
	}
	return Stroke{}, false
}

// Plan returns a keymap that makes the first n of syms, for as large an n as
// there are keys for. It gives no new keysym to a key that is held.
func Plan(syms []input.Keysym, held []uint32) (m *Map, n int) {
	without := func(codes []uint32, gone ...uint32) []uint32 {
		return slices.DeleteFunc(slices.Clone(codes), func(code uint32) bool { return slices.Contains(gone, code) })
	}
	free := without(spare, held...)
	var foreign []input.Keysym
	for _, sym := range syms {
		nextFree, nextForeign := free, foreign
		if stroke, ok := us[sym]; ok {
			nextFree = without(free, stroke.Code)
		} else if !slices.Contains(foreign, sym) {
			nextForeign = append(nextForeign, sym)
		}
		if len(nextForeign) > len(nextFree) {
			break
		}
		free, foreign, n = nextFree, nextForeign, n+1
	}
	if len(foreign) == 0 {
		return nil, n
	}
	m = &Map{swapped: map[uint32]input.Keysym{}}
	for i, sym := range foreign {
		m.swapped[free[i]] = sym
	}
	return m, n
}
