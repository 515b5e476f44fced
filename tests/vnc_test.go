package tests_test

import (
	"bytes"
	_ "embed"
	"image"
	"image/png"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"usher/internal/input"
	"usher/internal/rfbtest"
	"usher/protocols"
)

//go:embed testdata/pad.py
var padSource string

// pad is a seat that is open to viewers, and shows a window that stands still.
type pad struct {
	seat
	watch protocols.Watch
	id    string
}

var padSize = image.Pt(640, 400)

func openPad(t *testing.T, r protocols.WatchRequest) pad {
	t.Helper()
	d := newDaemon(t)
	info, err := d.NewSeat(t.Context(), protocols.SeatRequest{Name: "a", Size: [2]int{padSize.X, padSize.Y}})
	check(t, err)
	p := pad{seat: d.existing("a"), id: info.ID}
	p.sh("touch text events; cat > pad.py <<'END'\n" + padSource + "END")
	p.act(open("/usr/bin/python3", "pad.py"))
	p.watch, err = p.Watch(t.Context(), r)
	check(t, err)
	return p
}

// soon waits for something that no event tells of. The check says what is wrong yet.
func (p pad) soon(wrong func() string) {
	p.t.Helper()
	tick, deadline := time.Tick(20*time.Millisecond), time.After(rfbtest.Patience)
	for what := wrong(); what != ""; what = wrong() {
		select {
		case <-tick:
		case <-deadline:
			p.t.Fatal(what)
		}
	}
}

// wrote waits for a file of the pad's, which can be read while the seat is held.
func (p pad) wrote(file, want string) {
	p.t.Helper()
	p.soon(func() string {
		got := must(os.ReadFile(filepath.Join(p.daemon.dir, "state", "seats", p.id, "workspace", file)))
		if strings.Join(strings.Fields(string(got)), " ") == want {
			return ""
		}
		return file + " has " + string(got) + ", not " + want
	})
}

func (p pad) screenshot() image.Image {
	p.t.Helper()
	return must(png.Decode(bytes.NewReader(p.see(protocols.SeeRequest{Image: true, Tree: new(false)}).Image.Data)))
}

func (p pad) info() protocols.Seat { return must(p.daemon.Client.Seats(p.t.Context()))[0] }

func (p pad) dial(password string) *rfbtest.Client {
	p.t.Helper()
	conn, err := net.Dial("tcp", p.watch.VNC)
	check(p.t, err)
	p.t.Cleanup(func() { _ = conn.Close() })
	return rfbtest.Connect(conn, rfbtest.Options{Password: password})
}

func (p pad) viewer(password string, encodings ...int32) *rfbtest.Client {
	p.t.Helper()
	c := p.dial(password)
	c.SetEncodings(encodings...)
	check(p.t, c.Sync())
	return c
}

// shownBy waits until a viewer has the compositor's pixels.
func (p pad) shownBy(c *rfbtest.Client) {
	p.t.Helper()
	check(p.t, c.Until(func() bool { return c.Shows(p.screenshot()) }))
}

func (p pad) seatClipboard() string { return p.act(protocols.Step{Do: "clipboard"}).Text }

const control = uint32(input.ControlL)

func TestAViewerTakesASeatByAPressAndLeavesNothingDown(t *testing.T) {
	p := openPad(t, protocols.WatchRequest{})
	watcher, driver := p.viewer(p.watch.Password, rfbtest.ExtendedDesktopSize), p.viewer(p.watch.ControlPassword, rfbtest.Cursor)

	watcher.Type('w')
	watcher.Pointer(100, 200, 1)
	watcher.CutText("watcher's")
	watcher.SetDesktopSize(500, 300)
	driver.Pointer(100, 200, 0)
	driver.Key('u', false)
	driver.CutText("hunter2")
	driver.SetDesktopSize(500, 300)
	check(t, watcher.Sync())
	check(t, driver.Sync())
	equal(t, p.info().Held, nil)
	equal(t, p.info().Size, [2]int{padSize.X, padSize.Y})
	contains(t, p.seatClipboard(), `holds: ""`)

	// The first key takes the seat and is delivered, with the clipboard that waited.
	driver.Key(control, true)
	driver.Type('v')
	p.wrote("text", "hunter2")
	equal(t, p.info().Held.Via, "vnc")
	check(t, driver.Until(func() bool { return driver.Shape.Size.X > 0 }))
	arrow := driver.Shape.Hotspot
	driver.Pointer(100, 200, 1)
	check(t, driver.Until(func() bool { return driver.Shape.Hotspot != arrow }))

	driver.Close()
	p.wrote("events", "+Control_L +v -v +1 -Control_L -1")
	p.refused(protocols.SeatHeld, key("a"))
	check(t, p.Release(t.Context(), ""))
	contains(t, p.seatClipboard(), `holds: ""`)
	p.shownBy(watcher)
	equal(t, len(watcher.Cuts), 0)

	check(t, filepath.WalkDir(filepath.Join(p.daemon.dir, "state"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && !strings.Contains(path, "workspace") {
			data, _ := os.ReadFile(path) // it may be gone
			lacks(t, string(data), p.watch.Password, p.watch.ControlPassword)
		}
		return err
	}))
}

func TestAReleaseFromAnEarlierHoldDoesNoHarm(t *testing.T) {
	p := openPad(t, protocols.WatchRequest{})
	first, second := p.viewer(p.watch.ControlPassword), p.viewer(p.watch.ControlPassword, rfbtest.ExtendedDesktopSize)
	first.Key(control, true)
	first.Pointer(100, 200, 1)
	check(t, first.Sync())
	check(t, p.Release(t.Context(), ""))
	first.Pointer(101, 200, 1)
	check(t, first.Sync())
	equal(t, p.info().Held, nil)

	second.Key(control, true)
	check(t, second.Sync())
	first.Key(control, false)
	first.Pointer(101, 200, 0)
	check(t, first.Sync())
	second.Type('e')
	p.wrote("events", "+Control_L +1 -Control_L -1 +Control_L +e -e")

	second.SetDesktopSize(800, 500)
	check(t, second.Sync())
	check(t, p.Release(t.Context(), ""))
	equal(t, p.info().Size, [2]int{800, 500})
	p.soon(func() string {
		if box := p.see(protocols.SeeRequest{}).Windows[0].Box; box != (protocols.Box{0, 0, 800, 500}) {
			return "the window does not fill the new screen"
		}
		return ""
	})
	p.shownBy(second)
}

func TestAStuckViewerHoldsUpNobody(t *testing.T) {
	p := openPad(t, protocols.WatchRequest{VNC: "unix"})
	connect := func(encodings ...int32) *rfbtest.Client {
		c := rfbtest.Connect(must(net.Dial("unix", p.watch.VNC)), rfbtest.Options{Password: p.watch.Password})
		t.Cleanup(c.Close)
		c.SetEncodings(encodings...)
		return c
	}
	stuck, other := connect(rfbtest.Raw), connect(rfbtest.Tight)
	stuck.Continue(true) // one frame is more than its socket holds
	p.shownBy(other)

	p.gives(protocols.Changed, typeText("", "still here"))
	p.shownBy(other)

	// The agent's pointer shows where it went, and is gone once it rests.
	at := 300*padSize.X + 200 + 5*padSize.X + 2
	before := other.Pixels[at]
	other.Request(true, image.Rectangle{Max: padSize})
	p.act(protocols.Step{Do: "move", On: "200,300"})
	check(t, other.Until(func() bool { return other.Pixels[at] != before }))
	p.shownBy(other)
	p.shownBy(stuck)
}

func TestAPortLastsUntilItIsClosedAndItsPasswordsWithIt(t *testing.T) {
	p := pad{seat: newSeat(t)}
	_, err := p.Watch(t.Context(), protocols.WatchRequest{TLSCert: "nonsense"})
	contains(t, hasCode(t, err, protocols.BadRequest), "PEM")
	p.watch = must(p.Watch(t.Context(), protocols.WatchRequest{}))
	contains(t, p.watch.VNC, "127.0.0.1:")
	equal(t, must(p.Watch(t.Context(), protocols.WatchRequest{VNC: p.watch.VNC})), p.watch)
	viewer, old := p.viewer(p.watch.Password), p.watch.Password
	console := rfbtest.Connect(must(p.RFB(t.Context(), "watch")), rfbtest.Options{})
	defer console.Close()

	check(t, p.Unwatch(t.Context()))
	equal(t, viewer.Sync() != nil, true)
	check(t, console.Sync())
	p.watch = must(p.Watch(t.Context(), protocols.WatchRequest{}))
	contains(t, p.dial(old).Err.Error(), "wrong password")
}
