package replay

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"log/slog"
	"os"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"usher/internal/geom"
	"usher/protocols"
)

type canvas struct{ *image.RGBA }

func (c canvas) Size() image.Point { return c.Rect.Size() }

func (c canvas) Screenshots(boxes ...image.Rectangle) (parts []*image.RGBA) {
	for _, r := range boxes {
		part := image.NewRGBA(r)
		draw.Draw(part, r, c, r.Min, draw.Src)
		parts = append(parts, part)
	}
	return parts
}

func framesOf(t rapid.TB, f Folder, run string) (frames []protocols.Frame) {
	for frame, err := range f.Frames(run) {
		if err != nil {
			t.Fatal(err)
		}
		frames = append(frames, frame)
	}
	return frames
}

func TestPatchesAddUpToTheScreenAfterEachCall(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		path, _ := os.MkdirTemp(dir, "")
		screen := canvas{image.NewRGBA(image.Rect(0, 0, 40, 30))}
		draw.Draw(screen, screen.Rect, image.Black, image.Point{}, draw.Src)
		r := NewRecorder(In(path), screen, slog.Default())
		want := map[string][][]byte{}
		for i := range rapid.IntRange(1, 8).Draw(t, "calls") {
			n := rapid.IntRange(0, 25)
			box := geom.XYWH(n.Draw(t, "x"), n.Draw(t, "y"), n.Draw(t, "w"), n.Draw(t, "h"))
			draw.Draw(screen, box, image.NewUniform(color.Gray{Y: uint8(30 * i)}), image.Point{}, draw.Src)
			r.Note(geom.RegionOf(box))
			run, copied := rapid.SampledFrom([]string{"a", "a", "../b"}).Draw(t, "run"), make(chan struct{})
			r.Record(run, fmt.Sprint(i), func() { close(copied) })
			<-copied
			want[run] = append(want[run], bytes.Clone(screen.Pix))
		}
		r.Flush()
		for run, screens := range want {
			shown, frames := image.NewRGBA(screen.Rect), framesOf(t, In(path), run)
			for i, pixels := range screens {
				for _, patch := range frames[i].Patches {
					part, err := png.Decode(bytes.NewReader(patch.PNG))
					if err != nil {
						t.Fatal(err)
					}
					draw.Draw(shown, part.Bounds().Add(image.Pt(patch.Box[0], patch.Box[1])), part, image.Point{}, draw.Src)
				}
				if !bytes.Equal(shown.Pix, pixels) {
					t.Fatalf("frame %d of %s differs", i, run)
				}
			}
		}
	})
}

func TestARunStopsAtItsCapAndTheOldestRunsMakeRoom(t *testing.T) {
	f := Folder{Path: t.TempDir(), MaxRun: 1000, MaxAll: 4000}
	for i, run := range []string{"first", "second", "third", "fourth"} {
		for range 10 {
			if err := f.append(run, protocols.Frame{Call: strings.Repeat("x", 300)}); err != nil {
				t.Fatal(err)
			}
		}
		_ = os.Chtimes(f.file(run), time.Time{}, time.Unix(int64(i), 0))
	}
	for run, want := range map[string]int{"first": 0, "second": 3, "fourth": 3} {
		if got := len(framesOf(t, f, run)); got != want {
			t.Errorf("%s has %d frames, want %d", run, got, want)
		}
	}
}

func TestFormat1OpensEvenWithATornLineAndANewerOneIsRefused(t *testing.T) {
	f := In(t.TempDir())
	file := `{"version":1,"run":"a"}
{"call":"1","time":"2026-12-25T09:00:00Z","size":[4,3],"patc
{"call":"2","time":"2026-12-25T09:00:00Z","size":[4,3],"patches":[{"box":[0,0,4,3],"png":"UE5H"}]}`
	_ = os.WriteFile(f.file("a"), []byte(file), 0o600)
	if got := framesOf(t, f, "a"); len(got) != 1 || got[0].Call != "2" || string(got[0].Patches[0].PNG) != "PNG" {
		t.Error(got)
	}
	_ = os.WriteFile(f.file("b"), []byte(`{"version":2}`), 0o600)
	if err := f.read("b", nil); err == nil || !strings.Contains(err.Error(), "newer Usher") {
		t.Error(err)
	}
}
