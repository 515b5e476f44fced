package rfbtest

import (
	"encoding/binary"
	"image/color"
	"math"
)

// Format is PIXEL_FORMAT.
type Format struct {
	Bits, Depth           uint8
	BigEndian, TrueColour bool
	Max                   [3]uint16
	Shift                 [3]uint8
	_                     [3]byte
}

func (f Format) mask() (mask uint32) {
	for i, most := range f.Max {
		mask |= uint32(most) << f.Shift[i]
	}
	return mask
}

// of returns the pixel that is nearest to a colour.
func (f Format) of(c color.Color) (pixel uint32) {
	r, g, b, _ := c.RGBA()
	for i, level := range [...]uint32{r, g, b} {
		pixel |= uint32(math.Round(float64(level)*float64(f.Max[i])/0xffff)) << f.Shift[i]
	}
	return pixel
}

// layout is how pixels lie on the wire: each of their bytes has a shift.
type layout []uint8

func (f Format) layout(from, to uint8) (shifts layout) {
	for shift := from; shift < to; shift += 8 {
		if f.BigEndian {
			shifts = append(shifts, to-8-(shift-from))
		} else {
			shifts = append(shifts, shift)
		}
	}
	return shifts
}

func (f Format) plain() layout { return f.layout(0, f.Bits) }

// compact is ZRLE's, with no regard to the depth, as in macOS and TigerVNC.
func (f Format) compact() layout {
	switch {
	case f.Bits == 32 && f.mask() < 1<<24:
		return f.layout(0, 24)
	case f.Bits == 32 && f.mask()&0xff == 0:
		return f.layout(8, 32)
	}
	return f.plain()
}

func (f Format) tight() layout {
	if f.Bits == 32 && f.Depth == 24 && f.Max == [3]uint16{255, 255, 255} {
		return f.Shift[:]
	}
	return f.plain()
}

func (l layout) pixels(data []byte) []uint32 {
	pixels := make([]uint32, len(data)/len(l))
	if string(l) == "\x00\x08\x10\x18" { // the usual one, whose time would blur the benchmark
		for i := range pixels {
			pixels[i] = binary.LittleEndian.Uint32(data[4*i:])
		}
		return pixels
	}
	for i := range pixels {
		for j, shift := range l {
			pixels[i] |= uint32(data[i*len(l)+j]) << shift
		}
	}
	return pixels
}
