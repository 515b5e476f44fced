package compositor

import (
	"image"
	"os"
	"strings"
	"testing"

	"usher/internal/geom"
)

func TestAMainWindowFillsTheScreen(t *testing.T) {
	f := newFixture(t)
	a := f.connect()
	w := a.toplevel("editor")
	w.role.Do("set_app_id", "org.example.Editor")
	w.surface.Do("commit")
	a.expect("xdg_toplevel",
		"xdg_toplevel.wm_capabilities [2 3]", "xdg_toplevel.configure_bounds 200 100", "xdg_toplevel.configure 200 100 [1 4]")
	w.draw(200, 100, red)
	screen := image.Rect(0, 0, 200, 100)
	equal(t, f.Scene().Windows, []Window{{
		ID: 1, Title: "editor", AppID: "org.example.Editor", PID: os.Getpid(), Box: screen, Focused: true, Maximized: true,
		Layers: []Layer{{ID: 1, Kind: LayerMain, Box: screen, Surface: screen, Input: geom.Region{screen}}},
	}})
	a.expect("xdg_toplevel wl_buffer", "wl_buffer.release")
	equal(t, f.Screenshot(image.Rect(190, -5, 500, 5)).Bounds(), image.Rect(190, 0, 200, 5))
	equal(t, f.Screenshot(image.Rect(300, 0, 500, 5)).Bounds(), image.Rectangle{})
}

func TestAWindowThatTurnsOutToBeFixedOrADialogIsCentred(t *testing.T) {
	for name, reveal := range map[string]func(w, other *shellSurface){
		"fixed":  func(w, _ *shellSurface) { w.role.Do("set_max_size", 40, 20) },
		"dialog": func(w, other *shellSurface) { w.role.Do("set_parent", other.role) },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			a := f.connect()
			other, late := a.main("other", red), a.main("late", green)
			a.Take()
			reveal(late, other)
			late.surface.Do("commit")
			a.expect("xdg_toplevel", "xdg_toplevel.configure 0 0 [4]")
			equal(t, f.window("late").Resizing, true)
			late.draw(40, 20, green)
			w := f.window("late")
			equal(t, []any{w.Box, w.Maximized, w.Resizing}, []any{geom.XYWH(80, 40, 40, 20), false, false})
		})
	}
}

func TestADialogThatIsTooLargeIsAskedOnceToShrink(t *testing.T) {
	f := newFixture(t)
	a := f.connect()
	d := a.main("main", red).dialog("dialog", 50, 50)
	for range 2 {
		a.Take()
		d.draw(50, 300, green)
		a.expect("xdg_toplevel", "xdg_toplevel.configure 50 100 [4]")
		equal(t, f.window("dialog").Resizing, true)
		d.draw(50, 300, green) // it refuses
		a.expect("xdg_toplevel")
		d.draw(50, 100, green)
		equal(t, f.window("dialog").Box, geom.XYWH(75, 0, 50, 100))
		equal(t, f.window("dialog").Resizing, false)
	}
}

func TestTheShadowIsNoPartOfAWindowsBox(t *testing.T) {
	f := newFixture(t)
	a := f.connect()
	d := a.main("main", red).dialog("dialog", 60, 40)
	d.xdg.Do("set_window_geometry", 5, 3, 40, 20)
	d.draw(60, 40, green)
	l := f.window("dialog").Layers[0]
	equal(t, []geom.Rect{l.Box, l.Surface}, []geom.Rect{geom.XYWH(80, 40, 40, 20), geom.XYWH(75, 37, 60, 40)})
	a.Take()
	f.input(move(80, 40))
	a.expect("wl_pointer.enter", "wl_pointer.enter dialog 5 3")
}

func TestDialogsStayAboveTheirWindowAndGiveTheFocusBack(t *testing.T) {
	f := newFixture(t)
	a, b := f.connect(), f.connect()
	editor := a.main("editor", red)
	dialog := editor.dialog("dialog", 50, 50)
	b.main("shell", blue)
	equal(t, f.titles(), "editor dialog shell*")
	equal(t, f.window("dialog").Parent, f.window("editor").ID)

	must(t, f.Focus(f.window("editor").ID))
	equal(t, f.titles(), "shell editor* dialog")
	f.click(100, 50)
	equal(t, f.titles(), "shell editor dialog*")
	a.Take()
	dialog.destroy()
	equal(t, f.titles(), "shell editor*")
	a.expect("wl_keyboard.enter wl_keyboard.leave", "wl_keyboard.leave dialog", "wl_keyboard.enter editor []")
	a.Close()
	f.awaitWindows(1)
	equal(t, f.titles(), "shell*")
}

func TestAWindowGivenAParentAboveItRisesOverIt(t *testing.T) {
	f := newFixture(t)
	a := f.connect()
	child, parent := a.main("child", red), a.main("parent", blue)
	a.main("other", green)
	child.role.Do("set_parent", parent.role)
	a.Sync()
	equal(t, f.titles(), "parent child other*")
}

func TestAWindowIsPlacedMaximizedAndAskedToClose(t *testing.T) {
	f := newFixture(t)
	a := f.connect()
	w := a.main("w", red)
	id := f.window("w").ID
	a.Take()

	must(t, f.Place(id, geom.XYWH(180, 10, 50, 30)))
	a.expect("xdg_toplevel", "xdg_toplevel.configure 50 30 [4]")
	w.draw(50, 30, red)
	equal(t, f.window("w").Box, geom.XYWH(150, 10, 50, 30))

	must(t, f.Place(id, geom.XYWH(0, 0, 50, 30)))
	equal(t, []any{f.window("w").Box, f.window("w").Resizing}, []any{geom.XYWH(0, 0, 50, 30), false})

	must(t, f.Maximize(id, true))
	must(t, f.CloseWindow(id))
	a.expect("xdg_toplevel", "xdg_toplevel.configure 200 100 [1 4]", "xdg_toplevel.close")
	w.role.Do("unset_maximized")
	w.role.Do("set_fullscreen", nil)
	a.expect("xdg_toplevel", "xdg_toplevel.configure 50 30 [4]", "xdg_toplevel.configure 200 100 [2 4]")
}

func TestAWindowThatIsMappedAgainIsANewOne(t *testing.T) {
	f := newFixture(t)
	a := f.connect()
	w := a.main("w", red)
	old := f.window("w").ID
	w.surface.Do("attach", nil, 0, 0)
	w.surface.Do("commit")
	a.Sync()
	equal(t, f.pixel(0, 0), background)
	w.surface.Do("commit")
	w.draw(200, 100, red)
	equal(t, f.window("w").ID > old, true)
	for _, err := range []error{f.Focus(old), f.CloseWindow(old), f.Maximize(old, true), f.Place(old, geom.Rect{})} {
		equal(t, err, ErrNoWindow)
	}
	must(t, f.Ping(f.ctx, old))
}

func TestATitleIsMadeValidAndShort(t *testing.T) {
	f := newFixture(t)
	f.connect().main("\xff"+strings.Repeat("é", 1500), red)
	equal(t, f.Scene().Windows[0].Title, "\uFFFD"+strings.Repeat("é", (maxTitle-3)/2))
}

func TestDecorationIsAlwaysTheServers(t *testing.T) {
	a := newFixture(t).connect()
	w := a.main("w", red)
	a.Take()
	a.Bind("zxdg_decoration_manager_v1").Do("get_toplevel_decoration", w.role).Do("set_mode", 1)
	kde := a.Bind("org_kde_kwin_server_decoration_manager").Do("create", w.surface)
	kde.Do("request_mode", 1)
	kde.Do("request_mode", 1)
	a.expect("zxdg org_kde xdg_surface",
		"zxdg_toplevel_decoration_v1.configure 2", "xdg_surface.configure",
		"zxdg_toplevel_decoration_v1.configure 2", "xdg_surface.configure",
		"org_kde_kwin_server_decoration_manager.default_mode 2",
		"org_kde_kwin_server_decoration.mode 2", "org_kde_kwin_server_decoration.mode 2")
}

func TestTheOutputIsTheScreen(t *testing.T) {
	a := newFixture(t).connect()
	a.main("w", red)
	a.Bind("zxdg_output_manager_v1").Do("get_xdg_output", a.Bind("wl_output"))
	a.expect("wl_output.mode wl_output.scale wl_output.done zxdg_output_v1.logical w.enter",
		"wl_output.mode 3 200 100 240000", "wl_output.scale 1", "wl_output.done", "w.enter wl_output",
		"zxdg_output_v1.logical_position 0 0", "zxdg_output_v1.logical_size 200 100", "wl_output.done")
}

func TestAPopupIsKeptOnScreenAndMovesOnceItHasAnswered(t *testing.T) {
	f := newFixture(t)
	a := f.connect()
	dialog := a.main("main", red).dialog("dialog", 100, 50) // at 50,25
	p := dialog.popup("p", a.positioner(90, 10, 80, 20)).draw(80, 20, blue)
	a.expect("p-popup", "p-popup.configure 70 10 80 20")
	l := f.window("dialog").Layers[1]
	equal(t, []any{l.Kind, l.Box, l.Grab}, []any{LayerPopup, geom.XYWH(120, 35, 80, 20), false})

	p.role.Do("reposition", a.positioner(0, 0, 80, 20), 7)
	a.expect("p-popup", "p-popup.repositioned 7", "p-popup.configure 0 0 80 20")
	equal(t, f.window("dialog").Layers[1].Box.Min, image.Pt(120, 35))
	p.draw(80, 20, blue)
	equal(t, f.window("dialog").Layers[1].Box.Min, image.Pt(50, 25))
}

func TestAReactivePopupIsPlacedAgainWhenItsParentMoves(t *testing.T) {
	f := newFixture(t)
	a := f.connect()
	dialog := a.main("main", red).dialog("dialog", 100, 50)
	positioner := a.positioner(90, 10, 80, 20)
	dialog.popup("still", positioner).draw(80, 20, blue)
	positioner.Do("set_reactive")
	dialog.popup("reactive", positioner).draw(80, 20, blue)
	a.Take()
	must(t, f.Place(f.window("dialog").ID, geom.XYWH(0, 0, 100, 50)))
	a.expect("still-popup reactive-popup", "reactive-popup.configure 90 10 80 20")
}

func TestMenusHoldTheKeyboardUntilSomethingElseIsClicked(t *testing.T) {
	f := newFixture(t)
	f.connect().main("other", red)
	a := f.connect()
	w := a.toplevel("w")
	w.role.Do("set_max_size", 100, 50)
	w.draw(100, 50, green)
	a.Take()
	menu := w.menu("menu", 0, 0)
	menu.menu("submenu", 20, 0)
	a.expect("wl_keyboard.enter", "wl_keyboard.enter menu []", "wl_keyboard.enter submenu []")
	equal(t, f.window("w").Layers[2].Box, geom.XYWH(70, 25, 20, 20))

	f.click(140, 70) // its own window: the client decides
	a.expect("menu-popup submenu-popup wl_pointer.button", "wl_pointer.button 272 1", "wl_pointer.button 272 0")
	f.click(1, 1)
	a.expect("menu-popup submenu-popup", "submenu-popup.popup_done", "menu-popup.popup_done")
	equal(t, f.titles(), "w other*")
	equal(t, len(f.window("w").Layers), 1)

	menu.menu("late", 0, 0)
	a.expect("late-popup.popup_done", "late-popup.popup_done")
}

func TestAMenuEndsWithItsWindowOrWhenAnotherOpens(t *testing.T) {
	f := newFixture(t)
	a := f.connect()
	w := a.main("w", red)
	w.menu("first", 0, 0)
	w.menu("second", 0, 0)
	a.expect("first-popup.popup_done second-popup.popup_done", "first-popup.popup_done")
	d := w.dialog("dialog", 50, 50)
	a.expect("second-popup", "second-popup.popup_done")
	d.menu("third", 0, 0)
	d.destroy()
	a.expect("third-popup.popup_done", "third-popup.popup_done")
}
