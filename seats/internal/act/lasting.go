package act

import (
	"usher/internal/steps"
)

// lasting says what a step's targets mean on the screen as it is now.
func (b *batch) lasting(s step) (aim steps.Aim) {
	if s.on.Ref != 0 {
		aim.On = b.Refs.Lasting(s.on, b.view)
	}
	if s.to.Ref != 0 {
		aim.To = b.Refs.Lasting(s.to, b.view)
	}
	if s.On != "" && s.on.Point == nil && len(b.result.Aims) == 0 {
		aim.Shown = len(b.view.Find(s.on)) > 0
	}
	return aim
}
