package vnc

import (
	"context"
	"image"
	"slices"

	"usher/vnc/internal/encode"
	"usher/vnc/internal/message"
)

// The pseudo-encodings, beside those of cursors.
const (
	desktopSize         encode.Encoding = -223
	extendedDesktopSize encode.Encoding = -308
	fences              encode.Encoding = -312
	continuousUpdates   encode.Encoding = -313
	extendedClipboard   encode.Encoding = 0xc0a1e5ce - 1<<32
	compressionLevel0   encode.Encoding = -256
)

const endOfContinuousUpdates = 150

// readMessages handles one message at a time, which is all that the fence flags
// BlockBefore and BlockAfter ask for.
func (v *viewer) readMessages(context.Context) error {
	r := message.NewReader(v.conn)
	var answer []byte // to a fence, due at the moment at which the next message takes effect
	for {
		m, err := r.Read()
		if err != nil {
			return err
		}
		if err := v.handle(m, answer); err != nil {
			return err
		}
		answer = nil
		if f, ok := m.(message.Fence); ok && f.Flags&message.Request != 0 && f.Flags&message.SyncNext != 0 {
			answer = answerTo(f)
		}
	}
}

func answerTo(f message.Fence) []byte {
	f.Flags &= message.BlockBefore | message.BlockAfter | message.SyncNext
	return f.Append(nil)
}

// handle takes the wire only if it must, so that input never waits for an update.
func (v *viewer) handle(m any, answer []byte) error {
	if answer == nil && v.handleAtOnce(m) {
		return nil
	}
	v.wire.Lock()
	defer v.wire.Unlock()
	if err := v.write(answer); err != nil || answer != nil && v.handleAtOnce(m) {
		return err
	}
	switch m := m.(type) {
	case message.SetPixelFormat:
		v.encoder.SetFormat(m.Format)
		v.cursor = nil
		v.changed(Change{Cursor: true})
	case message.SetEncodings:
		return v.setEncodings(m.Encodings)
	case message.ContinuousUpdates:
		v.want(func(w *wanted) { w.continuous, w.area, w.requested = m.On, m.Area, w.requested && m.On })
		if !m.On {
			return v.write([]byte{endOfContinuousUpdates})
		}
	case message.Fence:
		if m.Flags&message.SyncNext == 0 {
			return v.write(answerTo(m))
		}
	case message.SetDesktopSize:
		return v.setDesktopSize(m)
	case message.Clipboard:
		return v.handleClipboard(m)
	}
	return nil
}

// handleAtOnce reports whether a message was one that needs no wire.
func (v *viewer) handleAtOnce(m any) bool {
	switch m := m.(type) {
	case message.Key:
		if v.control {
			v.desktop.Key(m.Sym, m.Down)
		}
	case message.Pointer:
		if v.control {
			v.desktop.Pointer(m.At, m.Buttons)
		}
	case message.UpdateRequest:
		v.want(func(w *wanted) { w.add(m) })
	case message.Fence:
		if m.Flags&message.Request != 0 {
			return false
		}
		v.want(func(w *wanted) { w.fences = max(w.fences-1, 0) })
	default:
		return false
	}
	return true
}

func (w *wanted) add(m message.UpdateRequest) {
	if m.Incremental && w.continuous {
		return
	}
	if !w.requested {
		w.request = image.Rectangle{}
	}
	w.requested, w.request = true, w.request.Union(m.Area)
	if !m.Incremental {
		w.stale, w.newSize, w.askedSize = w.stale.Add(m.Area).Coarsen(maxStaleRects), true, true
	}
}

func (v *viewer) setEncodings(list []encode.Encoding) error {
	had := v.supports
	v.supports, v.encoder.Encoding, v.encoder.Level = map[encode.Encoding]bool{}, encode.Raw, 1
	for _, e := range slices.Backward(list) {
		v.supports[e] = true
		if e.Known() {
			v.encoder.Encoding = e
		}
		// Viewers ask for up to 3 unless a person has said that the line is slow.
		if level := int(e - compressionLevel0); level > 3 && level <= 9 {
			v.encoder.Level = level
		}
	}
	var out []byte
	if v.supports[fences] && !had[fences] {
		out = v.appendFence(out)
	}
	if v.supports[continuousUpdates] && !had[continuousUpdates] {
		out = append(out, endOfContinuousUpdates)
	}
	if v.supports[extendedClipboard] {
		out = serverCaps.Append(out)
	}
	v.changed(Change{Size: true, Cursor: true})
	return v.write(out)
}
