package vnc

import (
	"context"

	"usher/vnc/internal/message"
)

var (
	serverCaps = message.Clipboard{
		Flags:   message.Caps | message.Text | message.Ask | message.Peek | message.Notify | message.Provide,
		Unasked: message.MaxText,
	}
	// defaultCaps are those of a viewer that names none.
	defaultCaps = message.Clipboard{Flags: message.Text | message.Ask | message.Notify | message.Provide, Unasked: 20 << 20}
)

// clipboard is the exchange of text with a viewer that has control.
type clipboard struct {
	caps   message.Clipboard // the viewer's
	ours   string            // what the viewer was last offered
	theirs string            // what it last gave, which is not to be echoed
}

func (v *viewer) followClipboard(ctx context.Context) error {
	return whenWoken(ctx, v.copied, func() error { return v.offer(v.desktop.Clipboard(ctx)) })
}

// offer tells the viewer of new text. An emptied clipboard leaves its own alone.
func (v *viewer) offer(text string) error {
	v.wire.Lock()
	defer v.wire.Unlock()
	if v.ours = text; text == "" || text == v.theirs {
		return nil
	}
	v.theirs = ""
	switch can := v.caps.Flags; {
	case !v.supports[extendedClipboard]:
		return v.write(message.AppendLatin1(nil, text))
	case can&message.Text == 0:
	case can&message.Notify != 0:
		return v.write(message.Clipboard{Flags: message.Notify | message.Text}.Append(nil))
	case can&message.Provide != 0 && uint32(len(text)) < v.caps.Unasked:
		return v.provide()
	}
	return nil
}

func (v *viewer) provide() error {
	return v.write(message.Clipboard{Flags: message.Provide | message.Text, Text: v.ours}.Append(nil))
}

func (v *viewer) handleClipboard(m message.Clipboard) error {
	switch {
	case !v.control:
	case m.Flags&message.Caps != 0:
		v.caps = m
	case m.Flags&message.Peek != 0:
		return v.write(message.Clipboard{Flags: message.Notify | uint32(min(len(v.ours), message.Text))}.Append(nil))
	case m.Flags&message.Text == 0:
	case m.Flags&message.Ask != 0:
		return v.provide()
	case m.Flags&message.Notify != 0:
		return v.write(message.Clipboard{Flags: message.Ask | message.Text}.Append(nil))
	case m.Flags&message.Provide != 0:
		v.theirs = m.Text
		v.desktop.SetClipboard(m.Text)
	}
	return nil
}
