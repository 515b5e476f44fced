package compositor

import (
	"image"
	"testing"

	"usher/internal/geom"
)

// follow returns a function that takes the news since its last call.
func (f *fixture) follow() func() News {
	var heard News
	f.Follow(func(n News) { heard |= n })
	return func() (news News) {
		must(f.t, f.do(func() { news, heard = heard, 0 }))
		return news
	}
}

func TestWindowsAndOutputsFollowANewSize(t *testing.T) {
	f := newFixture(t)
	a := f.connect()
	a.Bind("zxdg_output_manager_v1").Do("get_xdg_output", a.Bind("wl_output"))
	main := a.main("main", red)
	dialog := main.dialog("dialog", 150, 40)
	f.input(move(199, 99))
	news := f.follow()
	f.takeChanges()
	a.Sync()
	a.Take("")

	must(t, f.Resize(image.Pt(120, 60)))
	equal(t, news(), NewSize)
	equal(t, f.takeChanges(), []Change{{Damage: geom.Region{image.Rect(0, 0, 120, 60)}, Layout: true}})
	a.Sync()
	equal(t, len(a.Take("wl_output.mode", "wl_output.done", "zxdg_output_v1.logical_size")), 3)
	equal(t, []bool{f.window("main").Resizing, f.window("dialog").Resizing}, []bool{true, true})
	main.draw(120, 60, red)
	dialog.draw(120, 40, green)
	equal(t, f.awaitWindows(2)[1].Box, image.Rect(0, 10, 120, 50))
	equal(t, f.Scene().Pointer, image.Pt(119, 59))
	equal(t, f.Resize(image.Pt(0, 60)) != nil, true)
}

func TestTheCursorIsThatOfTheClientUnderThePointer(t *testing.T) {
	f := newFixture(t)
	a, other := f.connect(), f.connect()
	a.toplevel("small").draw(50, 50, red)
	pointer, shape := a.wlSeat.Do("get_pointer"), a.compositor.Do("create_surface")
	news := f.follow()
	f.input(move(100, 50))
	equal(t, news(), NewPointer)

	pointer.Do("set_cursor", 0, shape, 3, 2)
	a.paint(shape, 4, 300, solid(0x80800000))
	other.wlSeat.Do("get_pointer").Do("set_cursor", 0, other.compositor.Do("create_surface"), 0, 0)
	other.Sync()
	equal(t, news(), NewCursor)
	c := f.Cursor()
	equal(t, []image.Point{c.Image.Rect.Max, c.Hotspot}, []image.Point{{4, maxCursorSide}, {3, 2}})
	equal(t, c.Image.Pix[:4], []byte{0x80, 0, 0, 0x80})

	shape.Do("offset", 1, -1)
	shape.Do("commit")
	a.Sync()
	equal(t, f.Cursor().Hotspot, image.Pt(2, 3))

	pointer.Do("set_cursor", 0, nil, 0, 0)
	a.Sync()
	equal(t, f.Cursor().Image.Rect.Empty(), true)
	f.input(move(0, 0))
	equal(t, f.Cursor(), Cursor{})
}

func TestEachSelectionIsNewsAndHasASerialOfItsOwn(t *testing.T) {
	f := newFixture(t)
	owner, news, before := f.connectClipper("owner"), f.follow(), f.ClipboardSerial()
	owner.copy("text/plain", "a")
	equal(t, news(), NewClipboard)
	must(t, f.SetClipboard(""))
	equal(t, news(), NewClipboard)
	equal(t, f.ClipboardSerial(), before+2)
}
