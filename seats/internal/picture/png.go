// Package picture makes the screenshots that replies carry.
//
// A PNG is made of strips of rows, each compressed by itself. So the cores share
// the work, and a Camera redoes only the strips that changed. Screens are mostly
// flat colour, so unfiltered rows at the lowest level come out as small as
// image/png's, several times sooner.
package picture

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/klauspost/compress/flate"

	"usher/internal/vector"
)

const stripRows = 32

var be = binary.BigEndian

// strip is a flushed piece of a deflate stream. Such pieces can be joined.
type strip struct {
	data   []byte
	length int // before compression
	sum    uint32
}

func stripsIn(r image.Rectangle) int { return (r.Dy() + stripRows - 1) / stripRows }

// stripOf returns the rows of r that a strip has.
func stripOf(r image.Rectangle, i int) image.Rectangle {
	return image.Rect(r.Min.X, r.Min.Y+i*stripRows, r.Max.X, r.Min.Y+(i+1)*stripRows).Intersect(r)
}

// PNG encodes an opaque image.
func PNG(m *image.RGBA) []byte {
	strips := make([]strip, stripsIn(m.Rect))
	all := make([]int, len(strips))
	for i := range all {
		all[i] = i
	}
	compress(strips, m, all)
	return join(strips, m.Rect.Size())
}

// compress makes some of m's strips, on as many cores as there are.
func compress(strips []strip, m *image.RGBA, which []int) {
	var next atomic.Int64
	work := func() {
		p := presses.Get().(*press)
		defer presses.Put(p)
		p.last = strip{}
		for n := next.Add(1); n <= int64(len(which)); n = next.Add(1) {
			strips[which[n-1]] = p.press(m, stripOf(m.Rect, which[n-1]))
		}
	}
	var others sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(which)/2) - 1 {
		others.Go(work)
	}
	work()
	others.Wait()
}

// press has what making a strip takes.
type press struct {
	z              *flate.Writer
	out            bytes.Buffer
	rows, lastRows []byte
	last           strip // of lastRows
}

var presses = sync.Pool{New: func() any {
	z, _ := flate.NewWriter(nil, flate.BestSpeed) // the level is valid
	return &press{z: z}
}}

func (p *press) press(m *image.RGBA, r image.Rectangle) strip {
	const noFilter = 0
	stride := 1 + 3*r.Dx()
	p.rows, p.lastRows = slices.Grow(p.lastRows[:0], stride*r.Dy())[:stride*r.Dy()], p.rows
	for y := range r.Dy() {
		p.rows[y*stride] = noFilter
		vector.Pack(p.rows[y*stride+1:], m.Pix[m.PixOffset(r.Min.X, r.Min.Y+y):][:4*r.Dx()])
	}
	if p.last.data == nil || !bytes.Equal(p.rows, p.lastRows) { // blank strips come in runs
		p.out.Reset()
		p.z.Reset(&p.out)
		_, _ = p.z.Write(p.rows) // a buffer takes everything
		_ = p.z.Flush()
		p.last = strip{bytes.Clone(p.out.Bytes()), len(p.rows), vector.Adler(1, p.rows)}
	}
	return p.last
}

// join returns the file of an image's strips.
func join(strips []strip, size image.Point) []byte {
	const bitDepth, trueColour, framing = 8, 2, 65
	length := framing
	for _, s := range strips {
		length += len(s.data)
	}
	file := append(make([]byte, 0, length), "\x89PNG\r\n\x1a\n"...)
	chunk := func(kind string, fill func()) {
		start := len(file)
		file = append(be.AppendUint32(file, 0), kind...)
		fill()
		be.PutUint32(file[start:], uint32(len(file)-start-8))
		file = be.AppendUint32(file, crc32.ChecksumIEEE(file[start+4:]))
	}
	chunk("IHDR", func() {
		file = append(be.AppendUint32(be.AppendUint32(file, uint32(size.X)), uint32(size.Y)), bitDepth, trueColour, 0, 0, 0)
	})
	chunk("IDAT", func() {
		sum := uint32(1)
		file = append(file, 0x78, 0x01) // zlib's header
		for _, s := range strips {
			file, sum = append(file, s.data...), joinSums(sum, s.sum, s.length)
		}
		file = be.AppendUint32(append(file, 0x03, 0x00), sum) // after an empty last block
	})
	chunk("IEND", func() {})
	return file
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
