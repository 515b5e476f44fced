package steps

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"usher/internal/input"
	"usher/internal/suggest"
	"usher/protocols"
)

// Limits on a batch.
const (
	maxSteps  = 200
	maxCount  = 10     // clicks in a row
	maxRepeat = 1000   // presses of a key, or clicks of the wheel
	maxHoldMS = 30_000 // for which a key is held
	maxWaitS  = 600
	maxArgv   = 100 << 10 // bytes
	maxBox    = 1 << 14   // pixels
)

// Kinds has the fields that each value of "do" takes. One that ends in "!" is needed.
var Kinds = map[string]string{
	"open":      "argv!",
	"click":     "on! button count keys",
	"type":      "text secret on replace",
	"key":       "keys! repeat hold_ms",
	"set":       "on! value!",
	"scroll":    "on dx dy keys",
	"drag":      "on! to! button keys",
	"move":      "on! button",
	"down":      "on button keys",
	"up":        "on button",
	"window":    "on state box",
	"clipboard": "text",
	"wait":      "on gone timeout_s ms",
}

// Checked is a step with its keys and its button read.
type Checked struct {
	protocols.Step
	Chords []input.Chord
	Code   input.ButtonCode
}

// Check reads a whole batch, so that a slip in its last step is found before
// its first is done. Its targets are left to the seat.
func Check(steps []protocols.Step) ([]Checked, error) {
	if len(steps) == 0 {
		return nil, protocols.Errorf(protocols.BadRequest, `"steps" needs a step, such as {"do": "click", "on": "button:Save"}`)
	}
	if len(steps) > maxSteps {
		return nil, protocols.Errorf(protocols.Limit, "a batch has at most %d steps, not %d; split it", maxSteps, len(steps))
	}
	checked := make([]Checked, len(steps))
	for i, given := range steps {
		s := &checked[i]
		s.Step = given
		for _, check := range []func() error{s.checkFields, s.readWords, s.checkNumbers, s.checkChoices} {
			if err := check(); err != nil {
				return nil, protocols.Errorf(protocols.BadRequest, "step %d: %v", i+1, err)
			}
		}
	}
	return checked, nil
}

func (s *Checked) checkFields() error {
	fields, ok := Kinds[s.Do]
	if names := slices.Sorted(maps.Keys(Kinds)); s.Do == "" {
		return fmt.Errorf(`"do" is missing; it is one of %s`, strings.Join(names, ", "))
	} else if !ok {
		return errors.New(suggest.Unknown("step", s.Do, names))
	}
	// Models fill fields that they do not mean with "" or 0, so those count as absent.
	var given map[string]json.RawMessage
	data, _ := json.Marshal(s.Step) // it came from JSON
	_ = json.Unmarshal(data, &given)
	delete(given, "do")
	var takes []string
	for field := range strings.FieldsSeq(fields) {
		name, needed := strings.CutSuffix(field, "!")
		if takes = append(takes, name); needed && given[name] == nil {
			return fmt.Errorf("%s needs %q", s.Do, name)
		}
		delete(given, name)
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if string(given[name]) != `""` {
			return fmt.Errorf("%s does not take %q; did you mean %q? It takes %s", s.Do, name, suggest.Nearest(name, takes), strings.Join(takes, ", "))
		}
	}
	return nil
}

func (s *Checked) readWords() (err error) {
	if len(s.Keys) > maxRepeat {
		return fmt.Errorf(`"keys" has at most %d bytes; a type step is for text`, maxRepeat)
	}
	if s.Keys != "" {
		if s.Chords, err = input.ParseChords(s.Keys); err != nil {
			return err
		}
	}
	if s.Do == "type" || s.Do == "set" {
		untypable := func(r rune) bool { return unicode.IsControl(r) && !strings.ContainsRune("\n\r\t", r) }
		if strings.ContainsFunc(Typed(s.Step), untypable) {
			return errors.New("the text has a control character other than a line break or a tab; press it with a key step")
		}
	}
	if line := strings.Join(s.Argv, " "); len(line) > maxArgv || strings.Contains(line, "\x00") || (len(s.Argv) > 0 && s.Argv[0] == "") {
		return fmt.Errorf(`"argv" must start with a program's name, and have under %d KiB and no NUL`, maxArgv>>10)
	}
	s.Code, err = input.ParseButton(s.Button)
	return err
}

// Typed returns what a step would type.
func Typed(s protocols.Step) string {
	switch {
	case s.Do == "set":
		return string(*s.Value)
	case s.Text != nil:
		return *s.Text
	}
	return ""
}

func (s *Checked) checkNumbers() error {
	for _, n := range []struct {
		name               string
		value, least, most float64
	}{
		{"count", float64(s.Count), 0, maxCount},
		{"repeat", float64(s.Repeat), 0, maxRepeat},
		{"hold_ms", float64(s.HoldMS), 0, maxHoldMS},
		{"dx", float64(s.DX), -maxRepeat, maxRepeat},
		{"dy", float64(s.DY), -maxRepeat, maxRepeat},
		{"timeout_s", s.TimeoutS, 0, maxWaitS},
		{"ms", float64(s.MS), 0, maxWaitS * 1000},
	} {
		if n.value < n.least || n.value > n.most {
			return fmt.Errorf("%q goes from %g to %g, not %g", n.name, n.least, n.most, n.value)
		}
	}
	if s.HoldMS*max(s.Repeat, 1)*len(s.Chords) > maxWaitS*1000 {
		return fmt.Errorf("the keys would be held for over %d s in all", maxWaitS)
	}
	if b := s.Box; b != nil && (min(b[2], b[3]) < 1 || slices.Max(b[:]) > maxBox || slices.Min(b[:]) < -maxBox) {
		return fmt.Errorf(`"box" is [x, y, width, height] in pixels of the screen, not %v`, *b)
	}
	return nil
}

var windowStates = []string{"focus", "close", "maximize", "restore"}

// checkChoices looks at the fields that stand in place of one another.
func (s *Checked) checkChoices() error {
	switch {
	case s.Do == "type" && s.Text == nil && s.Secret == "", s.Secret != "" && Typed(s.Step) != "":
		return errors.New(`type needs either "text" or "secret"`)
	case s.Do == "window" && (s.State == "") == (s.Box == nil):
		return fmt.Errorf(`window needs either "box" or "state" (%s)`, strings.Join(windowStates, ", "))
	case s.State != "" && !slices.Contains(windowStates, s.State):
		return errors.New(suggest.Unknown("state", s.State, windowStates))
	case s.Do == "wait" && (s.On == "") == (s.MS == 0), s.Gone && s.On == "":
		return errors.New(`wait needs either "on" (a target) or "ms"`)
	case s.Do == "scroll" && s.On == "" && s.DX == 0 && s.DY == 0:
		return errors.New(`scroll needs "dx" or "dy", or a target in "on" to bring into view`)
	}
	return nil
}
