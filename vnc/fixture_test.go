package vnc

import (
	"context"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"log/slog"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"go.uber.org/goleak"
	"golang.org/x/sys/unix"

	"usher/internal/rfbtest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// tester is a *testing.T or a *rapid.T.
type tester interface {
	Helper()
	Fatalf(string, ...any)
	Cleanup(func())
}

// fixture is a server, and a screen that a test draws on. A fault of the server fails the test.
type fixture struct {
	t       tester
	ctx     context.Context
	server  Server
	door    Door
	serving sync.WaitGroup

	mu        sync.Mutex
	picture   *image.RGBA
	shape     *image.RGBA
	clipboard string
	viewers   []*fakeDesktop
	opened    int
	input     []string
	logged    strings.Builder
}

func newFixture(t tester, size image.Point) *fixture {
	ctx, cancel := context.WithCancel(context.Background())
	f := &fixture{t: t, ctx: ctx, picture: flat(size), shape: new(image.RGBA)}
	f.door = Door{Name: "a", Control: true, Open: f.open, Log: slog.New(slog.NewTextHandler(&f.logged, nil))}
	t.Cleanup(func() {
		cancel()
		f.serving.Wait()
		equal(t, len(f.viewers), 0)
		if strings.Contains(f.logged.String(), errFault.Error()) {
			t.Fatalf("%s", &f.logged)
		}
	})
	return f
}

var small = image.Pt(64, 48)

func flat(size image.Point) *image.RGBA {
	m := image.NewRGBA(image.Rectangle{Max: size})
	draw.Draw(m, m.Rect, image.NewUniform(color.RGBA{10, 120, 240, 255}), image.Point{}, draw.Src)
	return m
}

func (f *fixture) serve(conn net.Conn) {
	door := f.door
	f.serving.Go(func() { f.server.Serve(f.ctx, conn, door) })
}

// dial returns a viewer's end of a real socket.
func (f *fixture) dial() net.Conn {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	must(f.t, err)
	var ends [2]net.Conn
	for i, fd := range fds {
		file := os.NewFile(uintptr(fd), "socket")
		ends[i], err = net.FileConn(file)
		must(f.t, err)
		must(f.t, file.Close())
	}
	f.serve(ends[0])
	f.t.Cleanup(func() { _ = ends[1].Close() })
	return ends[1]
}

func (f *fixture) connect(encodings ...int32) *rfbtest.Client {
	f.t.Helper()
	c := rfbtest.Connect(f.dial(), rfbtest.Options{})
	c.SetEncodings(encodings...)
	must(f.t, c.Sync())
	return c
}

// change runs edit, and tells every viewer.
func (f *fixture) change(c Change, edit func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	edit()
	for _, v := range f.viewers {
		v.changed(c)
	}
}

func (f *fixture) paint(r image.Rectangle, colour func(x, y int) uint32) {
	f.change(Change{Damage: []image.Rectangle{r}}, func() {
		for y := r.Min.Y; y < r.Max.Y; y++ {
			for x := r.Min.X; x < r.Max.X; x++ {
				c := colour(x, y)
				f.picture.SetRGBA(x, y, color.RGBA{byte(c >> 16), byte(c >> 8), byte(c), 0xff})
			}
		}
	})
}

func solid(colour uint32) func(x, y int) uint32 { return func(_, _ int) uint32 { return colour } }

func (f *fixture) resize(size image.Point) {
	f.change(Change{Size: true, Damage: []image.Rectangle{{Max: size}}}, func() { f.picture = flat(size) })
}

func (f *fixture) copy(text string) { f.change(Change{Clipboard: true}, func() { f.clipboard = text }) }

// catchUp has a viewer take updates until it shows the screen.
func (f *fixture) catchUp(c *rfbtest.Client) {
	f.t.Helper()
	must(f.t, c.Until(func() bool {
		f.mu.Lock()
		defer f.mu.Unlock()
		return c.Shows(f.picture)
	}))
}

// got checks the input since the last check.
func (f *fixture) got(want ...string) {
	f.t.Helper()
	f.mu.Lock()
	input := f.input
	f.input = nil
	f.mu.Unlock()
	equal(f.t, input, want)
}

type fakeDesktop struct {
	*fixture
	changed func(Change)
}

func (f *fixture) open(_ context.Context, _ bool, changed func(Change)) Desktop {
	d := &fakeDesktop{f, changed}
	f.change(Change{}, func() { f.viewers, f.opened = append(f.viewers, d), f.opened+1 })
	return d
}

func (d *fakeDesktop) locked(f func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	f()
}

func (d *fakeDesktop) note(format string, args ...any) {
	d.locked(func() { d.input = append(d.input, fmt.Sprintf(format, args...)) })
}

func (d *fakeDesktop) Close() {
	d.locked(func() { d.viewers = slices.DeleteFunc(d.viewers, func(v *fakeDesktop) bool { return v == d }) })
}

func (d *fakeDesktop) Size() (size image.Point) {
	d.locked(func() { size = d.picture.Rect.Size() })
	return size
}

func (d *fakeDesktop) Paint(picture *image.RGBA, parts []image.Rectangle) {
	d.locked(func() {
		for _, r := range parts {
			draw.Draw(picture, r, image.Black, r.Min, draw.Src)
			draw.Draw(picture, r, d.picture, r.Min, draw.Src)
		}
	})
}

func (d *fakeDesktop) Cursor() (shape *image.RGBA, hotspot image.Point) {
	d.locked(func() { shape = d.shape })
	return shape, shape.Rect.Size().Div(2)
}

func (d *fakeDesktop) Clipboard(context.Context) (text string) {
	d.locked(func() { text = d.clipboard })
	return text
}

func (d *fakeDesktop) Key(keysym uint32, down bool) { d.note("key %c %v", keysym, down) }

func (d *fakeDesktop) Pointer(at image.Point, buttons uint8) { d.note("pointer %v %d", at, buttons) }

func (d *fakeDesktop) SetClipboard(text string) {
	d.note("clipboard %s", text)
	d.copy(text)
}

func (d *fakeDesktop) Resize(size image.Point) error {
	if max(size.X, size.Y) > 500 {
		return fmt.Errorf("%v is too large", size)
	}
	d.resize(size)
	return nil
}

func must(t tester, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func equal[V any](t tester, got, want V) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("-want +got:\n%s", diff)
	}
}

func refused(t tester, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Fatalf("got %v, want %q", err, words)
	}
}
