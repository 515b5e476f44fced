package compositor

import "usher/protocols/wayland"

// maxCommit is how many bytes of text the protocol allows in one event.
const maxCommit = 4000

type textInputManager struct{ client *client }

func (c *client) bindTextInputManager(res *wayland.TextInputManager) {
	res.Handler = textInputManager{c}
}

func (m textInputManager) GetTextInput(res *wayland.TextInput, _ *wayland.Seat) {
	c := m.client
	t := &textInput{res: res}
	res.Handler = t
	keep(c, &c.textInputs, t, &res.Object)
	if focus := c.seat.keyboard.focus; focus != nil && focus.client == c {
		res.SendEnter(focus.res)
	}
}

// textInput is a client's way of taking text without keys. The seat is its own
// input method, and one that only ever commits.
type textInput struct {
	res              *wayland.TextInput
	pending, current fieldState
	commits          uint32
}

type fieldState struct{ enabled, sensitive bool }

// textField returns the enabled text input of the focused client, or nil.
func (s *Seat) textField() *textInput {
	if s.keyboard.focus == nil {
		return nil
	}
	for _, t := range s.keyboard.focus.client.textInputs {
		if t.current.enabled {
			return t
		}
	}
	return nil
}

func (t *textInput) leave(s *surface) {
	t.pending, t.current = fieldState{}, fieldState{}
	t.res.SendLeave(s.res)
}

func (t *textInput) insert(text string) {
	t.res.SendCommitString(text)
	t.res.SendDone(t.commits)
}

func (t *textInput) Enable() { t.pending = fieldState{enabled: true} }

func (t *textInput) Disable() { t.pending = fieldState{} }

func (t *textInput) SetContentType(hint, purpose uint32) {
	t.pending.sensitive = hint&(wayland.TextInputContentHintHiddenText|wayland.TextInputContentHintSensitiveData) != 0 ||
		purpose == wayland.TextInputContentPurposePassword || purpose == wayland.TextInputContentPurposePin
}

func (t *textInput) Commit() {
	t.current = t.pending
	t.commits++
}

func (*textInput) SetSurroundingText(_ string, _, _ int32) {}

func (*textInput) SetTextChangeCause(uint32) {}

func (*textInput) SetCursorRectangle(_, _, _, _ int32) {}
