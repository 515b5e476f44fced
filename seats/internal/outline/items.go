package outline

import (
	"slices"

	atspi "usher/atspi-bridge"
)

// CutsItems reports whether a target matches a part of a page that has more in it than is in view.
func (v *View) CutsItems(t Target) bool {
	return slices.ContainsFunc(v.Find(t), func(e *Element) bool {
		return e.States.Has(atspi.InPage) && e.Omitted > 0 && e.Role != "document"
	})
}
