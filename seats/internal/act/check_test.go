package act

import (
	"strings"
	"testing"

	"usher/internal/steps"
	"usher/protocols"
)

func check(step string) error {
	var r protocols.ActRequest
	if err := protocols.Decode([]byte(`{"steps": [{"do": "wait", "ms": 1}, `+step+`]}`), &r); err != nil {
		return err
	}
	_, err := Check(r.Steps)
	return err
}

func TestABadStepIsRefusedWithItsCure(t *testing.T) {
	for step, want := range map[string]string{
		`{"do": "clik", "on": "e1"}`:                      `unknown step "clik"; did you mean "click"?`,
		`{"on": "e1"}`:                                    `"do" is missing`,
		`{"do": "click"}`:                                 `click needs "on"`,
		`{"do": "click", "on": "e1", "text": "x"}`:        `click does not take "text"`,
		`{"do": "click", "on": "buton:Save"}`:             `did you mean "button"?`,
		`{"do": "click", "on": "e1", "button": "rigth"}`:  `did you mean "right"?`,
		`{"do": "click", "on": "e1", "count": -1}`:        `"count" goes from 0 to 10`,
		`{"do": "key", "keys": "ctrl+Retrun"}`:            `did you mean "Return"?`,
		`{"do": "type"}`:                                  `either "text" or "secret"`,
		`{"do": "type", "text": "a\u0003"}`:               `key step`,
		`{"do": "set", "on": "e1"}`:                       `set needs "value"`,
		`{"do": "open", "argv": [""]}`:                    `a program's name`,
		`{"do": "window", "state": "maximise"}`:           `did you mean "maximize"?`,
		`{"do": "window", "box": [0, 0, 0, 10]}`:          `[x, y, width, height]`,
		`{"do": "wait"}`:                                  `either "on"`,
		`{"do": "wait", "on": "e1", "timeout_s": 100000}`: `0 to 600`,
		`{"do": "scroll"}`:                                `"dx" or "dy"`,
	} {
		if err := check(step); err == nil || !strings.HasPrefix(err.Error(), "bad_request: step 2: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", step, err, want)
		}
	}
}

func TestEveryKindOfStepThatIsTakenCanBeDone(t *testing.T) {
	for name := range steps.Kinds {
		if kinds[name] == nil {
			t.Errorf("nothing does a %s step", name)
		}
	}
}

func TestFieldsThatAModelLeavesEmptyAreNoFault(t *testing.T) {
	if err := check(`{"do": "click", "on": "e1", "text": "", "value": "", "argv": [], "count": 0, "gone": false, "box": null}`); err != nil {
		t.Error(err)
	}
}
