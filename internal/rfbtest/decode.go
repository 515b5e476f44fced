package rfbtest

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"image"
	"image/png"
	"io"
	"slices"
)

// stream is a zlib stream that goes on from one rectangle to the next.
type stream struct {
	in  bytes.Buffer
	out *bufio.Reader
}

// inflate adds data to a stream. Tight's are 0 to 3, and the others go by their encoding.
func (c *Client) inflate(id int, data []byte) *bufio.Reader {
	s := c.streams[id]
	if s == nil {
		s = &stream{}
		c.streams[id] = s
	}
	if s.in.Write(data); s.out == nil {
		z, err := zlib.NewReader(&s.in)
		if err != nil {
			c.fail("stream %d: %v", id, err)
		}
		s.out = bufio.NewReader(z)
	}
	if s.out.Buffered() > 0 {
		c.fail("stream %d had bytes to spare", id)
	}
	return s.out
}

func (c *Client) decode(encoding int, r image.Rectangle) {
	if r.Empty() || !r.In(image.Rectangle{Max: c.Size}) {
		c.fail("%v is not a part of a screen of %v", r, c.Size)
		return
	}
	c.Painted, c.Encoding = append(c.Painted, r), encoding
	plain, area := c.format.plain(), r.Dx()*r.Dy()
	switch encoding {
	case Raw:
		c.put(r, plain.pixels(c.bytes(area*len(plain))))
	case CopyRect:
		c.put(r, c.get(r.Sub(r.Min).Add(image.Pt(c.u16(), c.u16()))))
	case Zlib:
		c.put(r, plain.pixels(c.take(c.inflate(Zlib, c.bytes(c.u32())), area*len(plain))))
	case ZRLE:
		z := c.inflate(ZRLE, c.bytes(c.u32()))
		for y := r.Min.Y; y < r.Max.Y; y += 64 {
			for x := r.Min.X; x < r.Max.X; x += 64 {
				tile := image.Rect(x, y, x+64, y+64).Intersect(r)
				c.put(tile, c.readTile(z, tile.Size()))
			}
		}
	case Tight, TightPNG:
		c.put(r, c.readTight(r.Size(), encoding == TightPNG))
	default:
		c.fail("encoding %d was not asked for", encoding)
	}
}

func (c *Client) put(r image.Rectangle, pixels []uint32) {
	if len(pixels) != r.Dx()*r.Dy() {
		c.fail("%v came with %d pixels", r, len(pixels))
		return
	}
	for y := range r.Dy() {
		copy(c.Pixels[(r.Min.Y+y)*c.Size.X+r.Min.X:], pixels[y*r.Dx():][:r.Dx()])
	}
}

func (c *Client) get(r image.Rectangle) (pixels []uint32) {
	for y := r.Min.Y; y < r.Max.Y; y++ {
		pixels = append(pixels, c.Pixels[y*c.Size.X+r.Min.X:][:r.Dx()]...)
	}
	return pixels
}

func (c *Client) readTile(z *bufio.Reader, size image.Point) (pixels []uint32) {
	l, area := c.format.compact(), size.X*size.Y
	next := func() int {
		b, err := z.ReadByte()
		if err != nil {
			c.fail("a tile is cut short: %v", err)
		}
		return int(b)
	}
	kind := next()
	palette := l.pixels(c.take(z, kind&127*len(l)))
	switch {
	case kind == 0:
		return l.pixels(c.take(z, area*len(l)))
	case kind == 1:
		return slices.Repeat(palette, area)
	case kind <= 16:
		bits := []int{2: 1, 3: 2, 4: 2, 5: 4}[min(kind, 5)]
		return c.unpack(c.take(z, (size.X*bits+7)/8*size.Y), size, bits, palette)
	case kind < 128 || kind == 129:
		c.fail("there is no tile of kind %d", kind)
	}
	for pixels = make([]uint32, 0, area); len(pixels) < area && c.Err == nil; {
		var pixel uint32
		long := kind == 128
		if long {
			pixel = l.pixels(c.take(z, len(l)))[0]
		} else {
			index := next()
			pixel, long = palette[index&127], index >= 128
		}
		pixels = append(pixels, pixel)
		for long {
			n := next()
			for range n {
				pixels = append(pixels, pixel)
			}
			long = n == 255
		}
	}
	return pixels
}

// unpack looks up indices of so many bits, in rows of whole bytes.
func (c *Client) unpack(data []byte, size image.Point, bits int, palette []uint32) []uint32 {
	pixels, stride := make([]uint32, 0, size.X*size.Y), (size.X*bits+7)/8
	for y := range size.Y {
		for x := range size.X {
			index := int(data[y*stride+x*bits/8]) >> (8 - bits - x*bits%8) & (1<<bits - 1)
			if index >= len(palette) {
				c.fail("index %d is not in a palette of %d", index, len(palette))
				return nil
			}
			pixels = append(pixels, palette[index])
		}
	}
	return pixels
}

func (c *Client) readTight(size image.Point, asPNG bool) []uint32 {
	l, control := c.format.tight(), c.u8()
	for id := range 4 {
		if control>>id&1 != 0 {
			delete(c.streams, id)
		}
	}
	switch kind := control >> 4; {
	case size.X > 2048:
		c.fail("a Tight rectangle is %d wide", size.X)
	case kind == 8:
		return slices.Repeat(l.pixels(c.bytes(len(l))), size.X*size.Y)
	case kind == 10 && asPNG:
		return c.readPNG(bytes.NewReader(c.bytes(c.compactLength())), size)
	case kind >= 8 || asPNG:
		c.fail("Tight's kind %d was not asked for", kind)
	}
	filter := 0
	if control&0x40 != 0 {
		filter = c.u8()
	}
	if filter == 0 {
		return l.pixels(c.tightData(control, size.X*size.Y*len(l)))
	}
	if filter != 1 {
		c.fail("Tight's filter %d is not known", filter)
	}
	palette, bits := l.pixels(c.bytes((c.u8()+1)*len(l))), 8
	if len(palette) == 2 {
		bits = 1
	}
	return c.unpack(c.tightData(control, (size.X*bits+7)/8*size.Y), size, bits, palette)
}

func (c *Client) tightData(control, length int) []byte {
	if length < 12 {
		return c.bytes(length)
	}
	return c.take(c.inflate(control>>4&3, c.bytes(c.compactLength())), length)
}

func (c *Client) compactLength() int {
	n := c.u8()
	if n >= 1<<7 {
		n += c.u8()<<7 - 1<<7
	}
	if n >= 1<<14 {
		n += c.u8()<<14 - 1<<14
	}
	return n
}

func (c *Client) readPNG(file io.Reader, size image.Point) (pixels []uint32) {
	picture, err := png.Decode(file)
	if err != nil || picture.Bounds().Size() != size {
		c.fail("a bad PNG for %v (%v)", size, err)
		return nil
	}
	for i := range size.X * size.Y {
		pixels = append(pixels, c.format.of(picture.At(i%size.X, i/size.X)))
	}
	return pixels
}
