package encode

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"

	"usher/internal/vector"
)

var le, be = binary.LittleEndian, binary.BigEndian

// Format is RFB's PIXEL_FORMAT, laid out as on the wire.
type Format struct {
	Bits, Depth           uint8
	BigEndian, TrueColour bool
	Max                   [3]uint16 // of red, green and blue
	Shift                 [3]uint8
	_                     [3]byte
}

// Native is the format of a viewer that asks for no other.
var Native = Format{Bits: 32, Depth: 24, TrueColour: true, Max: [3]uint16{255, 255, 255}, Shift: [3]uint8{16, 8, 0}}

// Check says why pixels cannot be sent in f, if so.
func (f Format) Check() error {
	if !f.TrueColour {
		return fmt.Errorf("a colour map of %d bits is not served; set the viewer to true colour", f.Bits)
	}
	if f.Bits != 8 && f.Bits != 16 && f.Bits != 32 {
		return fmt.Errorf("a pixel has 8, 16 or 32 bits, not %d", f.Bits)
	}
	var used uint64
	for i, most := range f.Max {
		mask := uint64(most) << f.Shift[i]
		if most&(most+1) != 0 || int(f.Shift[i])+bits.Len16(most) > int(f.Bits) || used&mask != 0 {
			return fmt.Errorf("the maxima %v at the shifts %v do not make a pixel of %d bits", f.Max, f.Shift, f.Bits)
		}
		used |= mask
	}
	return nil
}

// packer writes colours as a viewer's pixels. A colour is the four bytes of an
// image.RGBA's pixel, read as a little-endian number.
type packer struct {
	size int // of a pixel, in bytes
	// levels has what each level of red, green and blue adds to a pixel that is
	// written with its low byte first.
	levels [3][256]uint32
	// rgb and bgr say that a pixel starts with those three bytes.
	rgb, bgr bool
}

// newPacker returns a packer of size bytes of each pixel, from its byte first on.
func newPacker(f Format, first, size int) *packer {
	p := &packer{size: size}
	for i := range p.levels {
		for level := range uint32(256) {
			value := (level*uint32(f.Max[i]) + 127) / 255 << f.Shift[i]
			if f.BigEndian {
				value = bits.ReverseBytes32(value) >> (32 - f.Bits)
			}
			p.levels[i][level] = value >> (8 * first)
		}
	}
	masks := [3]uint32{p.levels[0][255], p.levels[1][255], p.levels[2][255]}
	p.rgb, p.bgr = masks == [3]uint32{0xff, 0xff00, 0xff0000}, masks == [3]uint32{0xff0000, 0xff00, 0xff}
	return p
}

// pixelsOf returns the packer of PIXEL.
func pixelsOf(f Format) *packer { return newPacker(f, 0, int(f.Bits)/8) }

// compactPixelsOf returns the packer of ZRLE's CPIXEL. The depth has no say:
// macOS Screen Sharing claims 32, and reads three bytes.
func compactPixelsOf(f Format) *packer {
	var used uint32
	for i, most := range f.Max {
		used |= uint32(most) << f.Shift[i]
	}
	low, high := used>>24 == 0, used&0xff == 0
	switch {
	case f.Bits != 32 || !low && !high:
		return pixelsOf(f)
	case low == f.BigEndian:
		return newPacker(f, 1, 3)
	}
	return newPacker(f, 0, 3)
}

// rgb packs red, green and blue in a byte each.
var rgb = newPacker(Format{Bits: 32, Max: Native.Max, Shift: [3]uint8{0, 8, 16}}, 0, 3)

// tightPixelsOf returns the packer of Tight's TPIXEL.
func tightPixelsOf(f Format) *packer {
	if f.Bits == 32 && f.Depth == 24 && f.Max == Native.Max {
		return rgb
	}
	return pixelsOf(f)
}

func (p *packer) pixel(colour uint32) uint32 {
	return p.levels[0][byte(colour)] | p.levels[1][byte(colour>>8)] | p.levels[2][byte(colour>>16)]
}

func (p *packer) colours(out []byte, colours ...uint32) []byte {
	for _, colour := range colours {
		out = le.AppendUint32(out, p.pixel(colour))[:len(out)+p.size]
	}
	return out
}

// row appends a row of an image.RGBA.
func (p *packer) row(out, row []byte) []byte {
	if p.rgb && p.size == 4 {
		return append(out, row...)
	}
	const slack = 4 // whole words are written, and the next pixel overwrites the excess
	end := len(out) + len(row)/4*p.size
	out = slices.Grow(out, end-len(out)+slack)
	to := out[len(out) : end+slack]
	switch {
	case p.bgr && p.size == 4:
		vector.Swap(to, row)
	case p.rgb:
		vector.Pack(to, row)
	default:
		for ; len(row) >= 4; row, to = row[4:], to[p.size:] {
			le.PutUint32(to, p.pixel(le.Uint32(row)))
		}
	}
	return out[:end]
}
