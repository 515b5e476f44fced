// Package picture makes the screenshots that replies carry.
package picture

import (
	"bytes"
	"encoding/binary"
	"hash/adler32"
	"hash/crc32"
	"image"
	"runtime"
	"sync"

	"github.com/klauspost/compress/flate"
)

// PNG encodes an opaque image. Screens are mostly flat colour, so unfiltered
// rows at the lowest level come out as small as image/png's, several times sooner.
func PNG(m *image.RGBA) []byte {
	size := m.Rect.Size()
	pixels := deflate(m)

	const bitDepth, trueColour = 8, 2
	header := binary.BigEndian.AppendUint32(nil, uint32(size.X))
	header = binary.BigEndian.AppendUint32(header, uint32(size.Y))
	header = append(header, bitDepth, trueColour, 0, 0, 0)

	file := append(make([]byte, 0, len(pixels)+64), "\x89PNG\r\n\x1a\n"...)
	file = appendChunk(file, "IHDR", header)
	file = appendChunk(file, "IDAT", pixels)
	return appendChunk(file, "IEND", nil)
}

func appendChunk(file []byte, kind string, data []byte) []byte {
	file = binary.BigEndian.AppendUint32(file, uint32(len(data)))
	start := len(file)
	file = append(append(file, kind...), data...)
	return binary.BigEndian.AppendUint32(file, crc32.ChecksumIEEE(file[start:]))
}

// strip is some rows, compressed by themselves. Flushed strips can be joined.
type strip struct {
	data   bytes.Buffer
	length int // before compression
	sum    uint32
}

// deflate returns the zlib stream of m's rows, from one strip for each core.
func deflate(m *image.RGBA) []byte {
	const minRows = 64
	height := m.Rect.Dy()
	strips := make([]strip, max(min(runtime.GOMAXPROCS(0), height/minRows), 1))
	var wg sync.WaitGroup
	for i := range strips {
		wg.Go(func() { strips[i].fill(m, height*i/len(strips), height*(i+1)/len(strips)) })
	}
	wg.Wait()

	stream, sum := []byte{0x78, 0x01}, uint32(1)
	for i := range strips {
		stream, sum = append(stream, strips[i].data.Bytes()...), joinSums(sum, strips[i].sum, strips[i].length)
	}
	stream = append(stream, 0x03, 0x00) // an empty last block
	return binary.BigEndian.AppendUint32(stream, sum)
}

var compressors = sync.Pool{New: func() any {
	z, _ := flate.NewWriter(nil, flate.BestSpeed) // the level is valid
	return z
}}

func (s *strip) fill(m *image.RGBA, from, to int) {
	z := compressors.Get().(*flate.Writer)
	defer compressors.Put(z)
	z.Reset(&s.data)
	width := m.Rect.Dx()
	scratch := make([]byte, 1+3*width+1) // a filter byte, and room to copy four bytes at a time
	row := scratch[:len(scratch)-1]
	sum := adler32.New()
	for y := from; y < to; y++ {
		source := m.Pix[y*m.Stride:][:4*width]
		for x := range width {
			binary.LittleEndian.PutUint32(scratch[1+3*x:], binary.LittleEndian.Uint32(source[4*x:]))
		}
		_, _ = z.Write(row) // a buffer takes everything
		_, _ = sum.Write(row)
	}
	_ = z.Flush()
	s.length, s.sum = (to-from)*len(row), sum.Sum32()
}

// joinSums returns the Adler-32 of two pieces of data in a row, from the sum of
// each and the length of the second. Its low half is one plus the sum of the
// bytes, and its high half the sum of all low halves on the way (RFC 1950).
func joinSums(first, second uint32, length int) uint32 {
	const modulus = 65521
	carried := uint64(first&0xffff) + modulus - 1
	low := (carried + uint64(second&0xffff)) % modulus
	high := (uint64(first>>16) + uint64(second>>16) + carried*uint64(length)) % modulus
	return uint32(high<<16 | low)
}
