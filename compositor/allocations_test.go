//go:build !race

package compositor

import (
	"encoding/binary"
	"image"
	"io"
	"net"
	"path/filepath"
	"testing"

	"usher/internal/input"
)

// requests lays out messages whose arguments are all words: the object, the opcode, and those.
func requests(messages ...[]uint32) (data []byte) {
	for _, m := range messages {
		m[1] |= uint32(4*len(m)) << 16
		data, _ = binary.Append(data, binary.NativeEndian, m)
	}
	return data
}

// unwatched returns a fixture that keeps no record of changes.
func unwatched(t *testing.T) *fixture {
	t.Helper()
	f := &fixture{Seat: New(Options{Size: image.Pt(200, 100)}), t: t, ctx: t.Context(), dir: t.TempDir()}
	t.Cleanup(f.Close)
	l, err := net.ListenUnix("unix", &net.UnixAddr{Name: filepath.Join(f.dir, "wayland-0")})
	must(t, err)
	f.Serve(l)
	return f
}

func TestMovingScrollingOrTypingAllocatesNothing(t *testing.T) {
	f := unwatched(t)
	a := f.connect()
	a.main("w", red)
	events := append(chords(t, "a A ctrl+s"), move(10, 10), move(20, 20), input.Scroll{DX: 1, DY: 2})
	equal(t, testing.AllocsPerRun(20, func() { f.input(events...) }), 0)
}

func TestAFrameAllocatesNothing(t *testing.T) {
	const attach, damage, frame, commit, sync = 1, 2, 3, 6, 0
	const callback, roundTrip = 1000, 1001
	// A buffer's release, and done and delete_id for each of the two callbacks.
	const answerSize = 8 + 4*12

	f := unwatched(t)
	a := f.connect()
	w := a.main("w", red)
	w.menu("menu", 10, 10)
	f.input(move(100, 50))
	changes := 0
	f.Observe(func(Change) { changes++ })

	var frames [2][]byte
	for i, colour := range []uint32{green, blue} {
		id := w.surface.ID
		frames[i] = requests(
			[]uint32{id, attach, a.buffer(200, 100, solid(colour)).ID, 0, 0}, []uint32{id, damage, 0, 0, 200, 100},
			[]uint32{id, frame, callback}, []uint32{id, commit}, []uint32{a.Display.ID, sync, roundTrip},
		)
	}
	a.Sync()
	defer f.Wake()()
	picture, answer := image.NewRGBA(image.Rect(0, 0, 200, 100)), make([]byte, answerSize)
	const runs = 20
	allocations := testing.AllocsPerRun(runs, func() {
		for _, frame := range frames {
			_, err := a.Socket.Write(frame)
			if _, failed := io.ReadFull(a.Socket, answer); err != nil || failed != nil {
				t.Fatal(err, failed)
			}
			f.Paint(picture, []image.Rectangle{picture.Rect})
		}
	})
	equal(t, allocations, 0)
	equal(t, changes, 2*(runs+1))
	equal(t, f.pixel(100, 50), blue)
}
