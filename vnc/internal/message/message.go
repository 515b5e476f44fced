// Package message reads what a viewer sends after the handshake, and writes the
// messages that go both ways. No error quotes a key or a clipboard.
package message

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"io"

	"usher/vnc/internal/encode"
)

const (
	maxEncodings = 1024
	maxFence     = 64 // bytes of payload
	maxHead      = 19 // the greatest length in kinds

	updateRequest = 3
)

var be = binary.BigEndian

// ErrBad is in every error that is the viewer's fault and not its connection's.
var ErrBad = errors.New("bad message")

func bad(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrBad, fmt.Sprintf(format, args...))
}

// The messages of a viewer, beside Fence and Clipboard.
type (
	// SetPixelFormat has a format that has passed its Check.
	SetPixelFormat struct{ Format encode.Format }
	// SetEncodings lists them in the order of preference.
	SetEncodings struct{ Encodings []encode.Encoding }
	// UpdateRequest asks for one update.
	UpdateRequest struct {
		Incremental bool
		Area        image.Rectangle
	}
	// ContinuousUpdates turns updates that need no request on or off.
	ContinuousUpdates struct {
		On   bool
		Area image.Rectangle
	}
	// Key is a press or a release.
	Key struct {
		Down bool
		Sym  uint32
	}
	// Pointer has a bit for each button that is down.
	Pointer struct {
		Buttons uint8
		At      image.Point
	}
	// SetDesktopSize asks for a new size, divided among screens.
	SetDesktopSize struct {
		Size    image.Point
		Screens []Screen
	}
)

// Screen is RFB's SCREEN.
type Screen struct {
	ID                  uint32
	X, Y, Width, Height uint16
	Flags               uint32
}

// kinds has, for each type of message, how many bytes always follow the type,
// and what makes the message from those and from the rest.
var kinds = map[byte]struct {
	length int
	parse  func(head []byte, rest io.Reader) (any, error)
}{
	0: {19, parsePixelFormat},
	2: {3, parseEncodings},
	3: {9, func(b []byte, _ io.Reader) (any, error) { return UpdateRequest{b[0] != 0, rect(b[1:])}, nil }},
	4: {7, func(b []byte, _ io.Reader) (any, error) { return Key{b[0] != 0, be.Uint32(b[3:])}, nil }},
	5: {5, func(b []byte, _ io.Reader) (any, error) { return Pointer{b[0], point(b[1:])}, nil }},
	6: {7, parseCutText},

	150: {9, func(b []byte, _ io.Reader) (any, error) { return ContinuousUpdates{b[0] != 0, rect(b[1:])}, nil }},
	248: {8, parseFence},
	251: {7, parseDesktopSize},
}

// Reader reads the messages of one viewer.
type Reader struct {
	in *bufio.Reader
	// A viewer sends the same UpdateRequest for every frame, so the last is kept.
	head, requestHead [maxHead]byte
	request           any
}

// NewReader returns a reader that may read ahead.
func NewReader(in io.Reader) *Reader { return &Reader{in: bufio.NewReader(in)} }

// Read returns the next message.
func (r *Reader) Read() (any, error) {
	number, err := r.in.ReadByte()
	if err != nil {
		return nil, err
	}
	kind, known := kinds[number]
	if !known {
		return nil, bad("there is no type %d", number)
	}
	head := r.head[:kind.length]
	if _, err := io.ReadFull(r.in, head); err != nil {
		return nil, err
	}
	if number != updateRequest {
		return kind.parse(head, r.in)
	}
	if r.request == nil || r.head != r.requestHead {
		r.requestHead = r.head
		r.request, err = kind.parse(head, r.in)
	}
	return r.request, err
}

func point(b []byte) image.Point { return image.Pt(int(be.Uint16(b)), int(be.Uint16(b[2:]))) }

func rect(b []byte) image.Rectangle { return image.Rectangle{Max: point(b[4:])}.Add(point(b)) }

func parsePixelFormat(head []byte, _ io.Reader) (any, error) {
	var m SetPixelFormat
	_, _ = binary.Decode(head[3:], be, &m.Format) // the length is right
	if err := m.Format.Check(); err != nil {
		return nil, bad("%v", err)
	}
	return m, nil
}

func parseEncodings(head []byte, rest io.Reader) (any, error) {
	n := be.Uint16(head[1:])
	if n > maxEncodings {
		return nil, bad("%d encodings are over the limit of %d", n, maxEncodings)
	}
	m := SetEncodings{make([]encode.Encoding, n)}
	return m, binary.Read(rest, be, m.Encodings)
}

func parseDesktopSize(head []byte, rest io.Reader) (any, error) {
	m := SetDesktopSize{point(head[1:]), make([]Screen, head[5])}
	return m, binary.Read(rest, be, m.Screens)
}

// The flags of a fence.
const (
	BlockBefore = 1 << 0
	BlockAfter  = 1 << 1
	SyncNext    = 1 << 2
	Request     = 1 << 31
)

// Fence is a mark in the stream, which the other side sends back if asked to.
type Fence struct {
	Flags   uint32
	Payload []byte
}

func parseFence(head []byte, rest io.Reader) (any, error) {
	if head[7] > maxFence {
		return nil, bad("a fence of %d bytes is over the limit of %d", head[7], maxFence)
	}
	m := Fence{be.Uint32(head[3:]), make([]byte, head[7])}
	_, err := io.ReadFull(rest, m.Payload)
	return m, err
}

// Append appends f as a server sends it.
func (f Fence) Append(out []byte) []byte {
	out = be.AppendUint32(append(out, 248, 0, 0, 0), f.Flags)
	return append(append(out, byte(len(f.Payload))), f.Payload...)
}
