package rfbtest

import (
	"bytes"
	"compress/zlib"
	"image"
	"io"
	"time"
)

// The flags of fences and of the extended clipboard.
const (
	FenceRequest = 1 << 31

	Text    = 1
	Caps    = 1 << 24
	Ask     = 1 << 25
	Peek    = 1 << 26
	Notify  = 1 << 27
	Provide = 1 << 28
)

// Told is what a server has said.
type Told struct {
	Size   image.Point
	Pixels []uint32 // in the client's format, row by row
	// Updates counts them, and Painted has the rectangles of the last.
	Updates  int
	Painted  []image.Rectangle
	Encoding int // of the last of those
	Resizes  []Resize
	Shape    Shape

	Continuous bool // it has been turned on
	Ends       int  // of continuous updates
	// Answers are those to the client's fences. Unanswered are the server's,
	// which pile up only while HoldFences is set.
	Answers, Unanswered []Fence
	HoldFences          bool
	Cuts                []Cut
}

// Resize is an ExtendedDesktopSize rectangle.
type Resize struct {
	Reason, Status int
	Size           image.Point
	Screen         int
}

// Shape is a cursor.
type Shape struct {
	Size, Hotspot image.Point
	Pixels, Mask  []byte // no mask if it has alpha
}

// Fence is a fence.
type Fence struct {
	Flags   uint32
	Payload string
}

// Cut is a clipboard message. Plain cut text has no flags.
type Cut struct {
	Flags uint32
	Text  string
}

// Read reads one message.
func (c *Client) Read() {
	if c.Err == nil {
		c.Err = c.conn.SetReadDeadline(time.Now().Add(Patience))
	}
	switch kind := c.u8(); kind {
	case 0:
		c.readUpdate()
	case 2: // the bell
	case 3:
		c.readCut()
	case 150:
		c.Ends++
	case 248:
		c.bytes(3)
		switch f := (Fence{uint32(c.u32()), string(c.bytes(c.u8()))}); {
		case f.Flags&FenceRequest == 0:
			c.Answers = append(c.Answers, f)
		case c.HoldFences:
			c.Unanswered = append(c.Unanswered, f)
		default:
			c.Fence(f.Flags&3, f.Payload)
		}
	default:
		c.fail("there is no message %d", kind)
	}
}

func (c *Client) readCut() {
	c.bytes(3)
	length := int(int32(c.u32()))
	if length >= 0 {
		c.Cuts = append(c.Cuts, Cut{Text: string(c.bytes(length))})
		return
	}
	cut, data := Cut{Flags: uint32(c.u32())}, c.bytes(-length-4)
	if cut.Flags&(Caps|Provide|Text) == Provide|Text {
		z, err := zlib.NewReader(bytes.NewReader(data))
		if err == nil {
			data, err = io.ReadAll(z)
		}
		if err != nil || len(data) < 4 || int(be.Uint32(data)) != len(data)-4 {
			c.fail("a bad clipboard of %d bytes (%v)", len(data), err)
			return
		}
		cut.Text = string(data[4:])
	}
	c.Cuts = append(c.Cuts, cut)
}

func (c *Client) readUpdate() {
	c.bytes(1)
	c.Painted, c.requested = nil, false
	resizes := len(c.Resizes)
	for n := c.u16(); n > 0 && c.Err == nil; n-- {
		at, size, encoding := image.Pt(c.u16(), c.u16()), image.Pt(c.u16(), c.u16()), int(int32(c.u32()))
		switch area := size.X * size.Y; encoding {
		case DesktopSize:
			c.resize(size)
		case ExtendedDesktopSize:
			screens := c.bytes(16 * int(c.bytes(4)[0]))
			c.Resizes = append(c.Resizes, Resize{at.X, at.Y, size, int(be.Uint32(append(screens, 0, 0, 0, 0)))})
			if at.Y == 0 {
				c.resize(size)
			}
		case Cursor:
			c.Shape = Shape{size, at, c.bytes(area * int(c.format.Bits) / 8), c.bytes((size.X + 7) / 8 * size.Y)}
		case CursorWithAlpha:
			if c.u32() != Raw {
				c.fail("the cursor is not raw")
			}
			c.Shape = Shape{size, at, c.bytes(area * 4), nil}
		default:
			c.decode(encoding, image.Rectangle{Min: at, Max: at.Add(size)})
		}
	}
	if c.Updates++; len(c.Resizes) > resizes && len(c.Painted) > 0 {
		c.fail("an update has both a size and pixels")
	}
}

func (c *Client) resize(size image.Point) {
	if size != c.Size {
		c.Size, c.Pixels = size, make([]uint32, size.X*size.Y)
	}
}

// Shows reports whether the client has exactly that picture, as far as its format can.
func (c *Client) Shows(picture image.Image) bool {
	if picture.Bounds() != (image.Rectangle{Max: c.Size}) {
		return false
	}
	mask := c.format.mask()
	for i, pixel := range c.Pixels {
		if pixel&mask != c.format.of(picture.At(i%c.Size.X, i/c.Size.X)) {
			return false
		}
	}
	return true
}
