//go:build !race

package vnc

import (
	"bytes"
	"errors"
	"image"
	"math/rand/v2"
	"net"
	"testing"
	"time"

	"usher/vnc/internal/encode"
	"usher/vnc/internal/message"
)

// sink is a connection that counts what is written to it.
type sink struct {
	net.Conn
	writes int
}

func (*sink) SetWriteDeadline(time.Time) error { return nil }

func (s *sink) Write(data []byte) (int, error) {
	s.writes++
	return len(data), nil
}

// still is a desktop with a flat part, a part of few colours and a part of many.
type still struct{ Desktop }

func (still) Paint(picture *image.RGBA, parts []image.Rectangle) {
	var noise rand.PCG
	for i, r := range parts {
		mask := [...]uint64{0, 3, 0xffffff}[i]
		for y := r.Min.Y; y < r.Max.Y; y++ {
			for x := r.Min.X; x < r.Max.X; x++ {
				be.PutUint32(picture.Pix[picture.PixOffset(x, y):], uint32(noise.Uint64()&mask)<<8|0xff)
			}
		}
	}
}

func TestAnUpdateAllocatesNothing(t *testing.T) {
	change := Change{Damage: []image.Rectangle{image.Rect(0, 0, 50, 50), image.Rect(60, 0, 110, 50), image.Rect(0, 60, 50, 110)}}
	for _, encoding := range []encode.Encoding{encode.Raw, encode.Zlib, encode.ZRLE, encode.Tight, encode.TightPNG} {
		conn := new(sink)
		v := newViewer(nil, conn, false)
		v.desktop, v.size, v.encoder.Encoding = still{}, image.Pt(200, 200), encoding
		const runs = 20
		requests := message.NewReader(bytes.NewReader(bytes.Repeat([]byte{3, 1, 0, 0, 0, 0, 0, 200, 0, 200}, runs+1)))
		allocations := testing.AllocsPerRun(runs, func() {
			v.changed(change)
			request, err := requests.Read()
			if err := errors.Join(err, v.handle(request, nil), v.update()); err != nil {
				t.Fatal(err)
			}
		})
		if allocations != 0 || conn.writes != runs+1 {
			t.Errorf("encoding %d: %v allocations an update, and %d writes", encoding, allocations, conn.writes)
		}
	}
}
