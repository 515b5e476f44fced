// Package rfbtest is a strict RFB client for tests and benchmarks. It shares no
// code with the server, and inflates with the standard library.
//
// A client keeps its first error, after which it does nothing.
package rfbtest

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/zlib"
	"crypto/des"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"io"
	"math/bits"
	"net"
	"os"
	"time"
)

// Patience is how long a client waits for anything.
const Patience = time.Minute

// The encodings and pseudo-encodings.
const (
	Raw      = 0
	CopyRect = 1
	Zlib     = 6
	Tight    = 7
	ZRLE     = 16
	TightPNG = -260

	Cursor              = -239
	CursorWithAlpha     = -314
	DesktopSize         = -223
	ExtendedDesktopSize = -308
	Fences              = -312
	ContinuousUpdates   = -313
	ExtendedClipboard   = 0xc0a1e5ce - 1<<32
	CompressionLevel0   = -256
)

var be = binary.BigEndian

// Options say how to connect.
type Options struct {
	Version  string // such as "003.003"; 3.8 if empty
	Password string
	TLS      *tls.Config
}

// Client is a connection, and all that it has been told.
type Client struct {
	Err      error
	Name     string
	Security []byte // the types that were offered
	Received int    // bytes since the handshake
	Told

	conn      net.Conn
	r         *bufio.Reader
	format    Format
	requested bool
	streams   map[int]*stream
}

// Connect does the handshake. It asks not to share the screen.
func Connect(conn net.Conn, o Options) *Client {
	c := &Client{conn: conn, r: bufio.NewReaderSize(conn, 64<<10), streams: map[int]*stream{}}
	c.Err = conn.SetDeadline(time.Now().Add(Patience))
	c.bytes(12)
	version := cmp.Or(o.Version, "003.008")
	c.Send([]byte("RFB " + version + "\n"))
	security := c.chooseSecurity(version)
	if security == 19 {
		c.startTLS(o.TLS)
	}
	if security != 1 {
		c.Send(respond(c.bytes(16), o.Password))
	}
	if (security != 1 || version == "003.008") && c.u32() != 0 {
		reason := ""
		if version == "003.008" {
			reason = c.text()
		}
		c.fail("refused: %s", reason)
	}
	c.Send(uint8(0))
	c.resize(image.Pt(c.u16(), c.u16()))
	_, _ = binary.Decode(c.bytes(16), be, &c.format) // the length is right
	c.Name, c.Received = c.text(), 0
	return c
}

func (c *Client) chooseSecurity(version string) byte {
	if version != "003.007" && version != "003.008" {
		c.Security = bytes.Trim(c.bytes(4), "\x00")
	} else if c.Security = c.bytes(c.u8()); len(c.Security) > 0 {
		c.Send(c.Security[0])
	}
	if len(c.Security) == 0 {
		c.fail("refused: %s", c.text())
		return 0
	}
	return c.Security[0]
}

func (c *Client) startTLS(config *tls.Config) {
	c.Send(c.bytes(2))
	if offer := c.bytes(6); string(offer) != "\x00\x01\x00\x00\x01\x05" || config == nil {
		c.fail("cannot take up VeNCrypt's offer % x", offer)
	}
	if c.Send(uint32(261)); c.u8() != 1 {
		c.fail("X509Vnc was refused")
	}
	if c.Err == nil {
		c.conn = tls.Client(c.conn, config)
		c.r.Reset(c.conn)
	}
}

func respond(challenge []byte, password string) []byte {
	var key [8]byte
	for i := range min(len(password), len(key)) {
		key[i] = bits.Reverse8(password[i])
	}
	cipher, _ := des.NewCipher(key[:]) // the length is right
	cipher.Encrypt(challenge, challenge)
	cipher.Encrypt(challenge[8:], challenge[8:])
	return challenge
}

// Close hangs up.
func (c *Client) Close() { _ = c.conn.Close() }

func (c *Client) fail(format string, args ...any) {
	if c.Err == nil {
		c.Err = fmt.Errorf(format, args...)
	}
}

// take reads n bytes from the connection or from a stream within it.
func (c *Client) take(r io.Reader, n int) []byte {
	data := make([]byte, n)
	if c.Err == nil {
		_, c.Err = io.ReadFull(r, data)
	}
	return data
}

func (c *Client) bytes(n int) []byte {
	c.Received += n
	return c.take(c.r, n)
}

func (c *Client) u8() int      { return int(c.bytes(1)[0]) }
func (c *Client) u16() int     { return int(be.Uint16(c.bytes(2))) }
func (c *Client) u32() int     { return int(be.Uint32(c.bytes(4))) }
func (c *Client) text() string { return string(c.bytes(c.u32())) }

// Send writes values of fixed size in one go.
func (c *Client) Send(values ...any) {
	var out []byte
	for _, v := range values {
		if c.Err == nil {
			out, c.Err = binary.Append(out, be, v)
		}
	}
	if c.Err == nil {
		c.Err = c.conn.SetWriteDeadline(time.Now().Add(Patience))
	}
	if c.Err == nil {
		_, c.Err = c.conn.Write(out)
	}
}

func shorts(numbers ...int) (out []uint16) {
	for _, n := range numbers {
		out = append(out, uint16(n))
	}
	return out
}

// SetFormat must not be used while an update is on its way.
func (c *Client) SetFormat(f Format) {
	c.format = f
	c.Send(uint32(0), f)
}

// SetEncodings lists them in the order of preference.
func (c *Client) SetEncodings(list ...int32) { c.Send(uint8(2), uint8(0), uint16(len(list)), list) }

// Request asks for an update of an area.
func (c *Client) Request(incremental bool, r image.Rectangle) {
	c.requested = true
	c.Send(uint8(3), incremental, shorts(r.Min.X, r.Min.Y, r.Dx(), r.Dy()))
}

// Continue turns continuous updates of the whole screen on or off.
func (c *Client) Continue(on bool) {
	c.Continuous = on
	c.Send(uint8(150), on, shorts(0, 0, c.Size.X, c.Size.Y))
}

// Key presses or releases a key.
func (c *Client) Key(keysym uint32, down bool) { c.Send(uint8(4), down, uint16(0), keysym) }

// Type presses and releases a key for each character or keysym.
func (c *Client) Type(keys ...rune) {
	for _, keysym := range keys {
		c.Key(uint32(keysym), true)
		c.Key(uint32(keysym), false)
	}
}

// Pointer gives its place and its buttons.
func (c *Client) Pointer(x, y int, buttons uint8) { c.Send(uint8(5), buttons, shorts(x, y)) }

// CutText sends plain cut text.
func (c *Client) CutText(latin1 string) {
	c.Send(uint8(6), [3]byte{}, uint32(len(latin1)), []byte(latin1))
}

// Extended sends an extended clipboard message.
func (c *Client) Extended(flags uint32, data []byte) {
	c.Send(uint8(6), [3]byte{}, int32(-4-len(data)), flags, data)
}

// Provide sends text by the extended clipboard, in an unfinished stream as TigerVNC does.
func (c *Client) Provide(text string) {
	var data bytes.Buffer
	z := zlib.NewWriter(&data)
	_, _ = z.Write(append(be.AppendUint32(nil, uint32(len(text)+1)), text+"\x00"...)) // a buffer takes everything
	_ = z.Flush()
	c.Extended(Provide|Text, data.Bytes())
}

// Fence sends one.
func (c *Client) Fence(flags uint32, payload string) {
	c.Send(uint8(248), [3]byte{}, flags, uint8(len(payload)), []byte(payload))
}

// SetDesktopSize asks for a size, with one screen.
func (c *Client) SetDesktopSize(width, height int) {
	c.Send(uint8(251), uint8(0), shorts(width, height), uint8(1), uint8(0), uint32(7), shorts(0, 0, width, height), uint32(0))
}

// Sync returns once the server has handled all that was sent to it.
func (c *Client) Sync() error {
	answers := len(c.Answers)
	for c.Fence(FenceRequest|1, ""); c.Err == nil && len(c.Answers) == answers; {
		c.Read()
	}
	return c.Err
}

// Until asks for updates and reads messages until done says so.
func (c *Client) Until(done func() bool) error {
	for deadline := time.Now().Add(Patience); c.Err == nil && !done(); {
		c.keepAsking()
		if c.Read(); time.Now().After(deadline) {
			c.fail("waited in vain for %v", Patience)
		}
	}
	return c.Err
}

// Idle asks for updates and reads messages for a time.
func (c *Client) Idle(d time.Duration) {
	for end := time.Now().Add(d); c.Err == nil; c.Read() {
		c.keepAsking()
		c.Err = cmp.Or(c.Err, c.conn.SetReadDeadline(end))
		if _, err := c.r.Peek(1); errors.Is(err, os.ErrDeadlineExceeded) {
			return
		}
	}
}

func (c *Client) keepAsking() {
	if !c.requested && !c.Continuous {
		c.Request(true, image.Rectangle{Max: c.Size})
	}
}
