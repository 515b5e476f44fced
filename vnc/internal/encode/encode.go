// Package encode writes rectangles of a picture in RFB's encodings, all lossless.
//
// Screens are mostly flat colour and text. So each piece is first reduced to a
// palette and a byte for each pixel, and only a piece with too many colours for
// that has its pixels converted one by one.
package encode

import (
	"bytes"
	"image"

	"github.com/klauspost/compress/flate"
)

// Encoding is the number of an encoding.
type Encoding int32

// The encodings of pixels.
const (
	Raw      Encoding = 0
	Zlib     Encoding = 6
	Tight    Encoding = 7
	ZRLE     Encoding = 16
	TightPNG Encoding = -260
)

// Known reports whether an Encoder can write e.
func (e Encoding) Known() bool {
	return e == Raw || e == Zlib || e == Tight || e == ZRLE || e == TightPNG
}

const (
	maxWidth = 2048 // of a piece, as Tight demands
	maxRows  = 64   // of a piece that is wider than maxArea allows for more
	maxArea  = 1 << 16
)

// Encoder has the state of one connection.
type Encoder struct {
	// Encoding and Level, which is deflate's, may change between rectangles.
	Encoding Encoding
	Level    int

	pixels, compact, tight        *packer
	zlibData, zrleData, tightData stream
	png                           pngWriter
	palette                       palette
	scratch                       []byte
}

// New returns an encoder of Raw in the native format.
func New() *Encoder {
	e := &Encoder{Level: flate.BestSpeed}
	e.SetFormat(Native)
	return e
}

// SetFormat takes a format that has passed its Check.
func (e *Encoder) SetFormat(f Format) {
	e.pixels, e.compact, e.tight = pixelsOf(f), compactPixelsOf(f), tightPixelsOf(f)
}

// Split cuts rectangles into pieces that every encoding can carry, and that fit
// the processor's cache. It appends them to pieces.
func Split(pieces, rects []image.Rectangle) []image.Rectangle {
	for _, r := range rects {
		for x := r.Min.X; x < r.Max.X; x += maxWidth {
			width := min(r.Max.X-x, maxWidth)
			rows := max(maxArea/width/maxRows, 1) * maxRows
			for y := r.Min.Y; y < r.Max.Y; y += rows {
				pieces = append(pieces, image.Rect(x, y, x+width, min(y+rows, r.Max.Y)))
			}
		}
	}
	return pieces
}

// Header appends the start of a rectangle.
func Header(out []byte, at, size image.Point, e Encoding) []byte {
	for _, n := range [...]int{at.X, at.Y, size.X, size.Y} {
		out = be.AppendUint16(out, uint16(n))
	}
	return be.AppendUint32(out, uint32(e))
}

// Append appends a piece of an opaque picture, with its header.
func (e *Encoder) Append(out []byte, picture *image.RGBA, piece image.Rectangle) []byte {
	out = Header(out, piece.Min, piece.Size(), e.Encoding)
	b := block{picture.Pix[picture.PixOffset(piece.Min.X, piece.Min.Y):], picture.Stride, piece.Dx(), piece.Dy()}
	switch e.Encoding {
	case Zlib:
		e.scratch = b.pack(e.scratch[:0], e.pixels)
		return appendCounted(out, e.zlibData.compress(e.scratch, e.Level))
	case ZRLE:
		return appendCounted(out, e.zrleData.compress(e.tiles(b), e.Level))
	case Tight, TightPNG:
		return e.appendTight(out, b)
	}
	return b.pack(out, e.pixels)
}

func appendCounted(out, data []byte) []byte {
	return append(be.AppendUint32(out, uint32(len(data))), data...)
}

// block is a part of an image.RGBA.
type block struct {
	pix                   []byte
	stride, width, height int
}

func (b block) row(y int) []byte { return b.pix[y*b.stride:][:4*b.width] }

func (b block) pack(out []byte, p *packer) []byte {
	for y := range b.height {
		out = p.row(out, b.row(y))
	}
	return out
}

// stream is a zlib stream that lasts as long as its connection. It never ends,
// so it needs no checksum, and a new compressor can carry it on at another level.
type stream struct {
	z     *flate.Writer
	level int
	out   bytes.Buffer
}

// compress returns the next part of the stream, which is good until the next call.
func (s *stream) compress(data []byte, level int) []byte {
	s.out.Reset()
	if s.z == nil {
		s.out.WriteString("\x78\x01")
	}
	if s.z == nil || level != s.level {
		s.z, _ = flate.NewWriter(&s.out, level) // the level is valid
		s.level = level
	}
	_, _ = s.z.Write(data) // a buffer takes everything
	_ = s.z.Flush()
	return s.out.Bytes()
}
