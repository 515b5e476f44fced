package vector

func plainSwap(dst, src []byte) {
	for ; len(src) >= 4; dst, src = dst[4:], src[4:] {
		dst[0], dst[1], dst[2], dst[3] = src[2], src[1], src[0], src[3]
	}
}

func plainSolid(dst, src []byte) {
	for ; len(src) >= 4; dst, src = dst[4:], src[4:] {
		dst[0], dst[1], dst[2], dst[3] = src[0], src[1], src[2], 0xff
	}
}

func plainBlend(dst, src []byte) {
	for ; len(src) >= 4; dst, src = dst[4:], src[4:] {
		rest := 0xff - uint32(src[3])
		over := func(top, below byte) byte { return byte(min(uint32(top)+(uint32(below)*rest+127)/0xff, 0xff)) }
		dst[0], dst[1], dst[2], dst[3] = over(src[2], dst[0]), over(src[1], dst[1]), over(src[0], dst[2]), 0xff
	}
}

func plainPack(dst, src []byte) {
	for ; len(src) >= 4; dst, src = dst[3:], src[4:] {
		dst[0], dst[1], dst[2] = src[0], src[1], src[2]
	}
}

func plainOpaque(row []byte) (n int) {
	for n+4 <= len(row) && row[n+3] == 0xff {
		n += 4
	}
	return n
}

// plainSums returns the sum of the bytes, and the sum of all sums on the way.
func plainSums(data []byte) (total, weighted uint32) {
	for _, b := range data {
		total += uint32(b)
		weighted += total
	}
	return total, weighted
}
