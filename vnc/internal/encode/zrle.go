package encode

import "math/bits"

const (
	tileSide = 64

	tileRaw   = 0
	tileSolid = 1
	tileRuns  = 128 // plus the size of its palette, if it has one

	maxPacked  = 16 // colours of a tile whose indices are packed
	maxIndexed = 127
)

// tiles returns a block as ZRLE has it before compression.
func (e *Encoder) tiles(b block) []byte {
	out := e.scratch[:0]
	for y := 0; y < b.height; y += tileSide {
		for x := 0; x < b.width; x += tileSide {
			out = e.appendTile(out, block{b.pix[y*b.stride+4*x:], b.stride, min(b.width-x, tileSide), min(b.height-y, tileSide)})
		}
	}
	e.scratch = out
	return out
}

// appendTile never writes more than the raw tile: libvncclient has no room for it.
func (e *Encoder) appendTile(out []byte, tile block) []byte {
	start, p := len(out), &e.palette
	switch indexed := p.scan(tile, maxIndexed); {
	case !indexed:
		out = e.appendPixelRuns(append(out, tileRuns), tile)
	case len(p.colours) == 1:
		out = e.compact.colours(append(out, tileSolid), p.colours...)
	case len(p.colours) <= maxPacked:
		out = e.compact.colours(append(out, byte(len(p.colours))), p.colours...)
		out = p.packIndices(out, tile.width, indexBits(len(p.colours)))
	default:
		out = e.compact.colours(append(out, tileRuns+byte(len(p.colours))), p.colours...)
		out = appendIndexRuns(out, p.indices)
	}
	if len(out)-start > 1+tile.width*tile.height*e.compact.size {
		out = tile.pack(append(out[:start], tileRaw), e.compact)
	}
	return out
}

func indexBits(colours int) int {
	if colours > 4 {
		return 4
	}
	return bits.Len(uint(colours - 1))
}

func appendIndexRuns(out, indices []byte) []byte {
	for len(indices) > 0 {
		index, n := indices[0], 1
		for eight := uint64(index) * 0x0101010101010101; n+8 <= len(indices); n += 8 {
			if differs := le.Uint64(indices[n:]) ^ eight; differs != 0 {
				n += bits.TrailingZeros64(differs) / 8
				break
			}
		}
		for n < len(indices) && indices[n] == index {
			n++
		}
		if indices = indices[n:]; n == 1 {
			out = append(out, index)
		} else {
			out = appendRunLength(append(out, index|0x80), n)
		}
	}
	return out
}

func (e *Encoder) appendPixelRuns(out []byte, tile block) []byte {
	colour, n := le.Uint32(tile.pix), 0
	for y := range tile.height {
		for row := tile.row(y); len(row) >= 4; row = row[4:] {
			if next := le.Uint32(row); next != colour {
				out = appendRunLength(e.compact.colours(out, colour), n)
				colour, n = next, 0
			}
			n++
		}
	}
	return appendRunLength(e.compact.colours(out, colour), n)
}

func appendRunLength(out []byte, n int) []byte {
	for n--; n >= 255; n -= 255 {
		out = append(out, 255)
	}
	return append(out, byte(n))
}
