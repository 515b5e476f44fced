package layout

import "slices"

// Node is a window that may have a parent. The zero value is no window.
type Node[W any] interface {
	comparable
	Parent() W
}

// Stack is windows, bottom first. A window always lies above its parent.
type Stack[W Node[W]] []W

// Descends reports whether w is ancestor or lies anywhere below it in the family.
func Descends[W Node[W]](w, ancestor W) bool {
	for none := *new(W); w != none; w = w.Parent() {
		if w == ancestor {
			return true
		}
	}
	return false
}

// Raise brings w's family to the top, and w to the top of it, but for w's own dialogs.
func (s Stack[W]) Raise(w W) {
	if parent := w.Parent(); parent != *new(W) {
		s.Raise(parent)
	}
	var rest, dialogs, self []W
	for _, other := range s {
		switch {
		case other == w:
			self = append(self, w)
		case Descends(other, w):
			dialogs = append(dialogs, other)
		default:
			rest = append(rest, other)
		}
	}
	copy(s, slices.Concat(rest, self, dialogs))
}

// Heir returns the window that takes the focus when a child of parent has gone:
// the topmost of parent and its other dialogs, or else the topmost of all.
func (s Stack[W]) Heir(parent W) (heir W) {
	for _, w := range slices.Backward(s) {
		if Descends(w, parent) {
			return w
		}
	}
	if len(s) > 0 {
		heir = s[len(s)-1]
	}
	return heir
}
