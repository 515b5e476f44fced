package encode

const (
	// The control bytes. All data goes in the first of Tight's four streams.
	tightCopy   = 0x00
	tightFilter = 0x40
	tightFill   = 0x80
	tightPNG    = 0xa0

	filterPalette = 1
	// minCompressed is the length below which data goes as it is.
	minCompressed = 12
)

func (e *Encoder) appendTight(out []byte, b block) []byte {
	p, area := &e.palette, b.width*b.height
	limit := min(max(area/4, 2), 256) // more colours would cost more than they save
	if e.tight.size == 1 {
		limit = 2 // an index would be as long as a pixel
	}
	indexed := p.scan(b, limit)
	switch {
	case indexed && len(p.colours) == 1:
		return e.tight.colours(append(out, tightFill), p.colours...)
	case e.Encoding == TightPNG:
		return appendCompact(append(out, tightPNG), e.pngOf(b, indexed))
	case !indexed:
		e.scratch = b.pack(e.scratch[:0], e.tight)
		return e.appendTightData(append(out, tightCopy), e.scratch)
	}
	out = e.tight.colours(append(out, tightFilter, filterPalette, byte(len(p.colours)-1)), p.colours...)
	if len(p.colours) > 2 {
		return e.appendTightData(out, p.indices)
	}
	e.scratch = p.packIndices(e.scratch[:0], b.width, 1)
	return e.appendTightData(out, e.scratch)
}

func (e *Encoder) appendTightData(out, data []byte) []byte {
	if len(data) < minCompressed {
		return append(out, data...)
	}
	return appendCompact(out, e.tightData.compress(data, e.Level))
}

// appendCompact puts the length before data, in up to 7, 7 and 8 bits.
func appendCompact(out, data []byte) []byte {
	n := len(data)
	for i := 0; i < 2 && n > 0x7f; i++ {
		out, n = append(out, byte(n)|0x80), n>>7
	}
	return append(append(out, byte(n)), data...)
}
