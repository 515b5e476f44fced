package encode

import "slices"

const hashBits = 10

// palette has the colours of a block, and for each pixel the index of its own.
type palette struct {
	colours []uint32
	indices []byte
	// slots is a hash table of colours. No opaque colour is zero.
	slots [1 << hashBits]uint32
	index [1 << hashBits]byte
	taken []uint16 // the slots in use
}

// scan reports whether a block has at most limit colours, which is up to 256.
func (p *palette) scan(b block, limit int) bool {
	for _, slot := range p.taken {
		p.slots[slot] = 0
	}
	p.colours, p.taken = p.colours[:0], p.taken[:0]
	p.indices = slices.Grow(p.indices[:0], b.width*b.height)[:b.width*b.height]
	first := le.Uint32(b.pix)
	p.add(first, limit)
	flat, index := uint64(first)<<32|uint64(first), byte(0) // the colour of the last long run
	for y := range b.height {
		row, to := b.row(y), p.indices[y*b.width:][:b.width]
		for len(to) > 0 {
			for len(to) >= 4 && len(row) >= 16 && le.Uint64(row) == flat && le.Uint64(row[8:]) == flat {
				le.PutUint32(to, uint32(index)*0x01010101)
				row, to = row[16:], to[4:]
			}
			n := min(len(to), 4)
			if !p.look(to[:n], row, limit) {
				return false
			}
			if n == 4 && le.Uint32(to) == uint32(to[0])*0x01010101 {
				flat, index = le.Uint64(row), to[0]
			}
			row, to = row[4*n:], to[n:]
		}
	}
	return true
}

// look finds the indices of some pixels.
func (p *palette) look(to, row []byte, limit int) (ok bool) {
	for i := range to {
		colour := le.Uint32(row[4*i:])
		if slot := hash(colour); p.slots[slot] == colour {
			to[i] = p.index[slot]
		} else if to[i], ok = p.add(colour, limit); !ok {
			return false
		}
	}
	return true
}

func hash(colour uint32) uint32 { return colour * 0x9e3779b1 >> (32 - hashBits) }

// add returns the index of a colour, which may be new.
func (p *palette) add(colour uint32, limit int) (index byte, ok bool) {
	slot := hash(colour)
	for ; p.slots[slot] != 0; slot = (slot + 1) % uint32(len(p.slots)) {
		if p.slots[slot] == colour {
			return p.index[slot], true
		}
	}
	if len(p.colours) == limit {
		return 0, false
	}
	p.slots[slot], p.index[slot] = colour, byte(len(p.colours))
	p.colours, p.taken = append(p.colours, colour), append(p.taken, uint16(slot))
	return p.index[slot], true
}

// packIndices appends the indices in so many bits each, the first in the highest.
// Each row starts a new byte.
func (p *palette) packIndices(out []byte, width, bits int) []byte {
	for row := range slices.Chunk(p.indices, width) {
		for group := range slices.Chunk(row, 8/bits) {
			var packed byte
			for _, index := range group {
				packed = packed<<bits | index
			}
			out = append(out, packed<<(8-bits*len(group)))
		}
	}
	return out
}
