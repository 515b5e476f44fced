package seats

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"usher/internal/input"
	"usher/protocols"
	"usher/seats/internal/act"
	"usher/seats/internal/desktop"
	"usher/seats/internal/outline"
)

// Act carries out a batch of steps. If one fails, the reply still says how far
// the batch came and what the screen shows.
func (s *Seat) Act(ctx context.Context, c Caller, r protocols.ActRequest) (protocols.ActReply, error) {
	plan, err := act.Check(r.Steps)
	if err != nil {
		return protocols.ActReply{}, err
	}
	encoding, err := checkEncoding(r.Format, r.Scale)
	if err != nil {
		return protocols.ActReply{}, err
	}
	// Where typed text goes is known only afterwards, so the intent has none.
	k := call[protocols.ActReply]{tool: "act", access: drives, args: recordOf(r, make([]bool, len(r.Steps)))}
	k.do = func(ctx context.Context) (protocols.ActReply, error) {
		result, err := plan.Run(ctx, s.desktop)
		k.args, k.aims = recordOf(r, result.Public), result.Aims
		if result.After == nil {
			return protocols.ActReply{}, err
		}
		reply := protocols.ActReply{
			Outcome: result.Outcome, Done: result.Done, Windows: result.After.WindowList(), Clipboard: result.Clipboard,
		}
		lines := slices.Concat([]string{headline(result, r.Steps, err)}, result.Notes, s.desktop.Crashes.Take(), s.desktop.Caps.News())
		// What changed between two calls is news as well.
		if changes := result.After.Since(cmp.Or(s.show(c.Run, result.After), result.Before)); changes != "" {
			lines = append(lines, changes)
		} else if result.Outcome == protocols.Changed && err == nil {
			lines = append(lines, "The outline is as it was.")
		}
		reply.Text = strings.Join(lines, "\n") + result.After.Warning()
		if (r.Image || isBlind(result, r.Steps)) && ctx.Err() == nil {
			screen := result.After.Screen()
			reply.Image = s.screenshot(screen, encoding, nil)
			reply.Text += imageNote(reply.Image, screen, screen)
		}
		return reply, err
	}
	return k.through(ctx, s, c)
}

// isBlind reports whether the outline cannot tell what a batch did: the window
// that has the focus has no tree, or the one that the pointer was used on.
func isBlind(r act.Result, steps []protocols.Step) bool {
	windows := []*outline.Window{r.After.FocusedWindow()}
	pointed := func(s protocols.Step) bool { return slices.Contains([]string{"scroll", "move", "drag", "up"}, s.Do) }
	if under, _ := r.After.Scene.At(r.After.Scene.Pointer); slices.ContainsFunc(steps[:r.Done], pointed) {
		windows = append(windows, r.After.Window(under))
	}
	return slices.ContainsFunc(windows, func(w *outline.Window) bool { return w != nil && !w.HasTree })
}

func headline(r act.Result, steps []protocols.Step, err error) string {
	if errors.Is(err, context.Canceled) {
		return fmt.Sprintf("Stopped in step %d of %d (%s), which may be partly done; %d done.", r.Done+1, len(steps), steps[r.Done].Do, r.Done)
	}
	if err != nil {
		return fmt.Sprintf("Step %d of %d (%s) failed; %d done.", r.Done+1, len(steps), steps[r.Done].Do, r.Done)
	}
	switch r.Outcome {
	case protocols.NoEffect:
		return "no_effect: nothing on the screen changed."
	case protocols.Busy:
		return "busy: the screen is still changing; wait for what you expect."
	case protocols.Hung:
		return fmt.Sprintf("hung: the application has not answered for %v; wait for it, or end it with sh. %d of %d steps done.", desktop.HungAfter, r.Done, len(steps))
	}
	return "changed"
}

// recordedStep is a step as the ledger keeps it.
type recordedStep struct {
	protocols.Step
	// Withheld is the length of the text, value or keys that were left out.
	Withheld *int `json:"withheld,omitempty"`
}

// recordOf returns a batch without the text of the steps that are not public.
func recordOf(r protocols.ActRequest, public []bool) any {
	steps := make([]recordedStep, len(r.Steps))
	for i, step := range r.Steps {
		if steps[i].Step = step; public[i] {
			continue
		}
		var text string
		if step.Text != nil {
			text += *step.Text
		}
		if step.Value != nil {
			text += string(*step.Value)
		}
		length := utf8.RuneCountInString(text)
		if chords, _ := input.ParseChords(step.Keys); slices.ContainsFunc(chords, spells) {
			length, steps[i].Keys = length+len(chords), ""
		}
		if length > 0 {
			steps[i].Text, steps[i].Value, steps[i].Withheld = nil, nil, &length
		}
	}
	return map[string]any{"steps": steps, "image": r.Image}
}

// spells reports whether a chord types a character, as a shortcut does not.
func spells(chord input.Chord) bool {
	isCommand := func(k input.Keysym) bool { return k.Modifier() && k != input.ShiftL && k != input.ShiftR }
	return slices.ContainsFunc(chord, input.Keysym.Printable) && !slices.ContainsFunc(chord, isCommand)
}
