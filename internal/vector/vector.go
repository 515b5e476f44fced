// Package vector has the loops over pixels, in AVX2 and NEON.
//
// A pixel is four bytes with its alpha last. Each function gives whole blocks to
// the processor's kernel, and the rest to its twin in plain.go, which says what
// it does and which the kernel is tested against.
package vector

// block is how many bytes a kernel takes at a time.
const block = 64

// blocks returns how many of some bytes a kernel can take.
func blocks(b []byte) int {
	if !available {
		return 0
	}
	return len(b) &^ (block - 1)
}

// Swap copies pixels, exchanging red and blue.
func Swap(dst, src []byte) {
	n := blocks(src)
	swap(dst[:n], src[:n])
	plainSwap(dst[n:], src[n:])
}

// Solid copies pixels, making them opaque.
func Solid(dst, src []byte) {
	n := blocks(src)
	solid(dst[:n], src[:n])
	plainSolid(dst[n:], src[n:])
}

// Blend puts premultiplied pixels over opaque ones, exchanging red and blue.
func Blend(dst, src []byte) {
	n := blocks(src)
	blend(dst[:n], src[:n])
	plainBlend(dst[n:], src[n:])
}

// Pack copies the first three bytes of each pixel.
func Pack(dst, src []byte) {
	n := blocks(src)
	pack(dst[:n/4*3], src[:n])
	plainPack(dst[n/4*3:], src[n:])
}

// Opaque returns the length of the opaque pixels that a row starts with.
func Opaque(row []byte) int {
	n := opaque(row[:blocks(row)])
	return n + plainOpaque(row[n:])
}

// Adler carries an Adler-32 checksum (RFC 1950) on over more data. One starts at 1.
func Adler(sum uint32, data []byte) uint32 {
	const (
		modulus = 65521
		piece   = 4096 // so that the sums fit 32 bits
	)
	low, high := uint64(sum&0xffff), uint64(sum>>16)
	for len(data) > 0 {
		n, add := min(blocks(data), piece), sums
		if n == 0 {
			n, add = min(len(data), piece), plainSums
		}
		total, weighted := add(data[:n])
		high = (high + low*uint64(n) + uint64(weighted)) % modulus
		low = (low + uint64(total)) % modulus
		data = data[n:]
	}
	return uint32(high<<16 | low)
}
