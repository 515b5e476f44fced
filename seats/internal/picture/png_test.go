package picture

import (
	"bytes"
	"image"
	"image/png"
	"math/rand/v2"
	"runtime"
	"testing"

	"pgregory.net/rapid"

	"usher/internal/geom"
)

func TestTheStandardDecoderReadsBackEveryPixel(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5)) // as many presses
	rapid.Check(t, func(t *rapid.T) {
		m := image.NewRGBA(geom.XYWH(3, 5, rapid.IntRange(1, 40).Draw(t, "width"), rapid.IntRange(1, 400).Draw(t, "height")))
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		colours := rapid.IntRange(1, 256).Draw(t, "colours")
		for i := range m.Pix {
			if m.Pix[i] = 255; i%4 != 3 {
				m.Pix[i] -= byte(random.IntN(colours))
			}
		}
		decoded, err := png.Decode(bytes.NewReader(PNG(m)))
		if err != nil || !bytes.Equal(decoded.(*image.RGBA).Pix, m.Pix) {
			t.Fatalf("the picture differs: %v", err)
		}
	})
}
