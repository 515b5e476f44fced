package message

import (
	"bytes"
	"encoding/binary"
	"io"
	"strings"
	"unicode"

	"github.com/klauspost/compress/zlib"
)

const (
	// MaxText is the size of the longest clipboard text, in bytes, as a viewer
	// sends it or as that inflates.
	MaxText = 1 << 20
	// maxExtended leaves room for text that does not compress.
	maxExtended = MaxText + 4096
)

// The flags of an extended clipboard message: the one format that is served, and the actions.
const (
	Text = 1 << 0

	Caps    = 1 << 24
	Ask     = 1 << 25
	Peek    = 1 << 26
	Notify  = 1 << 27
	Provide = 1 << 28
)

// Clipboard is an extended clipboard message. Plain cut text is read as one
// that provides text.
type Clipboard struct {
	Flags uint32
	// Text goes with Provide. It is UTF-8, and its lines end in a line feed.
	Text string
	// Unasked goes with Caps: the most bytes of text to provide without being asked.
	Unasked uint32
}

func parseCutText(head []byte, rest io.Reader) (any, error) {
	length := int64(int32(be.Uint32(head[3:])))
	if length > MaxText || -length > maxExtended {
		return nil, bad("a clipboard of %d bytes is over the limit of %d", max(length, -length), MaxText)
	}
	data, err := readAll(rest, max(length, -length))
	switch {
	case err != nil:
		return nil, err
	case length < 0:
		return parseExtended(data)
	}
	var text strings.Builder
	for _, latin1 := range data {
		text.WriteRune(rune(latin1))
	}
	return Clipboard{Flags: Provide | Text, Text: clean(text.String())}, nil
}

// readAll takes memory only for the bytes that do arrive.
func readAll(r io.Reader, n int64) ([]byte, error) {
	var data bytes.Buffer
	_, err := io.CopyN(&data, r, n)
	return data.Bytes(), err
}

func parseExtended(data []byte) (any, error) {
	if len(data) < 4 {
		return nil, bad("a clipboard message of %d bytes has no flags", len(data))
	}
	m := Clipboard{Flags: be.Uint32(data)}
	var err error
	switch data = data[4:]; {
	case m.Flags&Text == 0:
	case m.Flags&Caps != 0 && len(data) < 4:
		err = bad("the clipboard's capabilities lack their sizes")
	case m.Flags&Caps != 0:
		m.Unasked = be.Uint32(data)
	case m.Flags&Provide != 0:
		m.Text, err = inflateText(data)
	}
	return m, err
}

// inflateText reads no further than the text, which is the first format: most
// viewers leave the stream unfinished.
func inflateText(data []byte) (string, error) {
	var length uint32
	z, err := zlib.NewReader(bytes.NewReader(data))
	if err == nil {
		err = binary.Read(z, be, &length)
	}
	if length > MaxText+1 { // with its NUL
		return "", bad("a clipboard that inflates to %d bytes is over the limit of %d", length, MaxText)
	}
	if err == nil {
		data, err = readAll(z, int64(length))
	}
	if err != nil {
		return "", bad("the clipboard does not inflate: %v", err)
	}
	return clean(string(data)), nil
}

func clean(text string) string {
	text, _, _ = strings.Cut(text, "\x00")
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\r\n", "\n"), "\uFFFD")
}

// Append appends m as a server sends it.
func (m Clipboard) Append(out []byte) []byte {
	body := bytes.NewBuffer(be.AppendUint32(nil, m.Flags))
	switch {
	case m.Flags&Caps != 0:
		body.Write(be.AppendUint32(nil, m.Unasked))
	case m.Flags&Provide != 0:
		text := strings.ReplaceAll(clean(m.Text), "\n", "\r\n") + "\x00"
		z := zlib.NewWriter(body)
		_, _ = z.Write(append(be.AppendUint32(nil, uint32(len(text))), text...)) // a buffer takes everything
		_ = z.Close()
	}
	return appendCutText(out, -body.Len(), body.Bytes())
}

// AppendLatin1 appends plain cut text, with a question mark for what that lacks.
func AppendLatin1(out []byte, text string) []byte {
	var data []byte
	for _, r := range clean(text) {
		if r > unicode.MaxLatin1 {
			r = '?'
		}
		data = append(data, byte(r))
	}
	return appendCutText(out, len(data), data)
}

func appendCutText(out []byte, length int, data []byte) []byte {
	return append(be.AppendUint32(append(out, 3, 0, 0, 0), uint32(length)), data...)
}
