package vnc

import (
	"image"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"

	"usher/internal/rfbtest"
)

var encodings = map[string]int32{
	"Raw": rfbtest.Raw, "Zlib": rfbtest.Zlib, "ZRLE": rfbtest.ZRLE, "Tight": rfbtest.Tight, "TightPNG": rfbtest.TightPNG,
}

// drawFormat makes any true-colour format, and often one with a byte for each colour.
func drawFormat(t *rapid.T) rfbtest.Format {
	f := rfbtest.Format{TrueColour: true, BigEndian: rapid.Bool().Draw(t, "big-endian")}
	order := rapid.Permutation([]int{0, 1, 2}).Draw(t, "order")
	if rapid.Bool().Draw(t, "bytes") {
		f.Bits, f.Depth, f.Max = 32, rapid.SampledFrom([]uint8{24, 32}).Draw(t, "depth"), [3]uint16{255, 255, 255}
		for i, shift := range rapid.SampledFrom([][]uint8{{0, 8, 16}, {8, 16, 24}, {0, 8, 24}}).Draw(t, "shifts") {
			f.Shift[order[i]] = shift
		}
		return f
	}
	f.Bits = rapid.SampledFrom([]uint8{8, 16, 32}).Draw(t, "bits")
	var used uint8
	for i, colour := range order {
		room := f.Bits - used - uint8(2-i)
		width := rapid.Uint8Range(1, min(room, 16)).Draw(t, "width")
		used += rapid.Uint8Range(0, room-width).Draw(t, "gap")
		f.Max[colour], f.Shift[colour], f.Depth = 1<<width-1, used, f.Depth+width
		used += width
	}
	return f
}

// drawContents makes runs of colours, in numbers around those at which encodings change their ways.
func drawContents(t *rapid.T) func(x, y int) uint32 {
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	colours := make([]uint32, rapid.SampledFrom([]int{1, 2, 3, 4, 5, 16, 17, 127, 128, 256, 257, 5000}).Draw(t, "colours"))
	for i := range colours {
		colours[i] = random.Uint32()
	}
	run, colour := rapid.SampledFrom([]int{1, 3, 20, 600}).Draw(t, "run"), colours[0]
	return func(_, _ int) uint32 {
		if random.IntN(run) == 0 {
			colour = colours[random.IntN(len(colours))]
		}
		return colour
	}
}

func drawRect(t *rapid.T, size image.Point) image.Rectangle {
	if rapid.IntRange(0, 3).Draw(t, "whole") == 0 {
		return image.Rectangle{Max: size}
	}
	x, y := rapid.IntRange(0, size.X-1).Draw(t, "x"), rapid.IntRange(0, size.Y-1).Draw(t, "y")
	return image.Rect(x, y, rapid.IntRange(x+1, size.X).Draw(t, "right"), rapid.IntRange(y+1, size.Y).Draw(t, "bottom"))
}

func TestEachEncodingRoundTripsRandomDamageInRandomFormats(t *testing.T) {
	for name, encoding := range encodings {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			size := rapid.SampledFrom([]image.Point{{1, 1}, {7, 5}, {70, 66}, {130, 20}, {2051, 2}}).Draw(t, "size")
			f := newFixture(t, size)
			c := f.connect()
			c.SetFormat(drawFormat(t))
			for range rapid.IntRange(1, 3).Draw(t, "updates") {
				c.SetEncodings(encoding, rfbtest.CompressionLevel0+rapid.SampledFrom([]int32{0, 2, 2, 2, 6}).Draw(t, "level"))
				for range rapid.IntRange(1, 3).Draw(t, "rects") {
					f.paint(drawRect(t, size), drawContents(t))
				}
				updates := c.Updates
				must(t, c.Until(func() bool { return c.Updates > updates }))
				equal(t, c.Shows(f.picture), true)
				equal(t, c.Encoding, int(encoding))
			}
		}))
	}
}

func TestStreamsLastAcrossChangesOfEncodingOnALargeScreen(t *testing.T) {
	f := newFixture(t, image.Pt(1100, 70))
	c, random := f.connect(), rand.New(rand.NewPCG(1, 1))
	for _, mask := range []uint32{0xffffff, 0x3f} {
		for _, encoding := range encodings {
			c.SetEncodings(encoding)
			f.paint(f.picture.Rect, func(_, _ int) uint32 { return random.Uint32() & mask })
			f.catchUp(c)
			equal(t, c.Encoding, int(encoding))
		}
	}
}
