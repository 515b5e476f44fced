package outline

import (
	"fmt"
	"strings"
)

// lastingLength is the most characters of a name that a lasting target has.
const lastingLength = 120

// Lasting returns a target that will mean in another seat, on a screen like v, what
// a ref means in this one: a role and name that nothing else answers to, or else a
// pixel. It is "" if there is neither.
func (r *Refs) Lasting(ref Target, v *View) string {
	found := v.Find(ref)
	if len(found) == 0 { // it is out of view, where a search by its name will look
		was := r.Seek(ref)
		if name := written(was.Role, was.Name); was.Name != "" {
			if t, err := ParseTarget(name); err == nil && v.MayHide(t) {
				return name
			}
		}
		return ""
	}
	e := found[0]
	for _, name := range []string{written(e.Role, e.Name), written(e.Role, e.Value)} {
		if t, err := ParseTarget(name); err == nil {
			if picked, _ := v.Pick(t); picked == e {
				return name
			}
		}
	}
	if at, err := v.Aim(e); err == nil {
		return fmt.Sprintf("%d,%d", at.X, at.Y)
	}
	return ""
}

func written(role, name string) string {
	name = strings.Join(strings.Fields(name), " ")
	return strings.TrimSuffix(fmt.Sprintf("%s:%.*s", role, lastingLength, name), ":")
}
