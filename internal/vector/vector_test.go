package vector

import (
	"bytes"
	"hash/adler32"
	"math/rand/v2"
	"slices"
	"testing"
)

var copies = map[string]struct{ fast, plain func(dst, src []byte) }{
	"Swap": {Swap, plainSwap}, "Solid": {Solid, plainSolid}, "Blend": {Blend, plainBlend}, "Pack": {Pack, plainPack},
}

func noise(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{byte(n)}).Read(data)
	return data
}

func TestTwinsAgreeAtEveryLengthAndWriteNothingBeyond(t *testing.T) {
	for name, twins := range copies {
		for pixels := range 70 {
			src := noise(4*pixels + 1)[1:] // off its alignment
			got, want := noise(4*pixels+block), noise(4*pixels+block)
			twins.fast(got[3:], src)
			twins.plain(want[3:], src)
			if !bytes.Equal(got, want) {
				t.Fatalf("%s of %d pixels:\n%x, not\n%x", name, pixels, got, want)
			}
		}
	}
}

func TestTwinsBlendEveryLevelAlikeUnderEveryAlpha(t *testing.T) {
	var got, src []byte
	for i := range 1 << 16 {
		got, src = append(got, byte(i), byte(i), byte(i), 0xff), append(src, 0, byte(i>>8), 0xff, byte(i>>8))
	}
	want := slices.Clone(got)
	Blend(got, src)
	if plainBlend(want, src); !bytes.Equal(got, want) {
		t.Error("they differ")
	}
}

func TestTwinsFindTheFirstPixelThatIsNotOpaque(t *testing.T) {
	for pixels := range 50 {
		for first := range pixels + 1 {
			row := noise(4*pixels + 4)
			plainSolid(row, row)
			row[4*first+3] = 0xfe
			if got := Opaque(row[:4*pixels]); got != 4*first {
				t.Fatalf("%d of %d pixels: %d", first, pixels, got/4)
			}
		}
	}
}

func TestTwinsOfAdlerAgreeWithTheStandardLibrary(t *testing.T) {
	for _, data := range [][]byte{nil, noise(63), noise(64), noise(3841), noise(100_003), bytes.Repeat([]byte{0xff}, 100_000)} {
		cut := len(data) / 3
		if got, want := Adler(Adler(1, data[:cut]), data[cut:]), adler32.Checksum(data); got != want {
			t.Errorf("%d bytes: %x, not %x", len(data), got, want)
		}
	}
}

func BenchmarkARow(b *testing.B) {
	dst, src := noise(4*1280), noise(4*1280)
	for name, twins := range copies {
		for kind, f := range map[string]func(dst, src []byte){"fast": twins.fast, "plain": twins.plain} {
			b.Run(name+"/"+kind, func(b *testing.B) {
				b.SetBytes(int64(len(src)))
				for b.Loop() {
					f(dst, src)
				}
			})
		}
	}
}
