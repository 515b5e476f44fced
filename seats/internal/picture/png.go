// Package picture makes the screenshots that replies carry.
package picture

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"sync"

	"github.com/klauspost/compress/zlib"
)

var compressors = sync.Pool{New: func() any {
	z, _ := zlib.NewWriterLevel(nil, zlib.BestSpeed) // the level is valid
	return z
}}

// PNG encodes an opaque image. Screens are mostly flat colour, so unfiltered
// rows at the lowest level come out as small as image/png's, several times sooner.
func PNG(m *image.RGBA) []byte {
	size := m.Rect.Size()
	var pixels bytes.Buffer
	z := compressors.Get().(*zlib.Writer)
	defer compressors.Put(z)
	z.Reset(&pixels)
	row := make([]byte, 1+3*size.X+1) // a filter byte, and room to copy four bytes at a time
	for y := range size.Y {
		source := m.Pix[y*m.Stride:][:4*size.X]
		for x := range size.X {
			binary.LittleEndian.PutUint32(row[1+3*x:], binary.LittleEndian.Uint32(source[4*x:]))
		}
		_, _ = z.Write(row[:len(row)-1]) // a buffer takes everything
	}
	_ = z.Close()

	const bitDepth, trueColour = 8, 2
	header := binary.BigEndian.AppendUint32(nil, uint32(size.X))
	header = binary.BigEndian.AppendUint32(header, uint32(size.Y))
	header = append(header, bitDepth, trueColour, 0, 0, 0)

	file := append(make([]byte, 0, pixels.Len()+64), "\x89PNG\r\n\x1a\n"...)
	file = appendChunk(file, "IHDR", header)
	file = appendChunk(file, "IDAT", pixels.Bytes())
	return appendChunk(file, "IEND", nil)
}

func appendChunk(file []byte, kind string, data []byte) []byte {
	file = binary.BigEndian.AppendUint32(file, uint32(len(data)))
	start := len(file)
	file = append(append(file, kind...), data...)
	return binary.BigEndian.AppendUint32(file, crc32.ChecksumIEEE(file[start:]))
}
