package act

import (
	"context"

	"usher/internal/input"
	"usher/internal/steps"
	"usher/protocols"
	"usher/seats/internal/outline"
)

// kinds has what each of steps.Kinds does.
var kinds = map[string]func(*batch, context.Context, step) (protocols.Outcome, error){
	"open":      (*batch).open,
	"click":     (*batch).click,
	"type":      (*batch).typeText,
	"key":       (*batch).key,
	"set":       (*batch).set,
	"scroll":    (*batch).scroll,
	"drag":      (*batch).drag,
	"move":      (*batch).move,
	"down":      (*batch).button,
	"up":        (*batch).button,
	"window":    (*batch).window,
	"clipboard": (*batch).useClipboard,
	"wait":      (*batch).wait,
}

// step is a step with its words read.
type step struct {
	protocols.Step
	on, to outline.Target
	chords []input.Chord
	code   input.ButtonCode
}

// Plan is a batch that has been checked.
type Plan struct{ steps []step }

// Check reads a whole batch, so that a slip in its last step is found before
// its first is done.
func Check(given []protocols.Step) (Plan, error) {
	checked, err := steps.Check(given)
	if err != nil {
		return Plan{}, err
	}
	plan := Plan{steps: make([]step, len(checked))}
	for i, c := range checked {
		plan.steps[i] = step{Step: c.Step, chords: c.Chords, code: c.Code}
		if err := plan.steps[i].readTargets(); err != nil {
			return Plan{}, protocols.Errorf(protocols.BadRequest, "step %d: %v", i+1, err)
		}
	}
	return plan, nil
}

func (s *step) readTargets() (err error) {
	if s.On != "" {
		s.on, err = outline.ParseTarget(s.On)
	}
	if s.To != "" && err == nil {
		s.to, err = outline.ParseTarget(s.To)
	}
	return err
}

// text returns what a step would type.
func (s *step) text() string { return steps.Typed(s.Step) }
