package compositor

import (
	"context"
	"image"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"usher/compositor/internal/wltest"
	"usher/internal/input"
)

const pointerEvents = "wl_pointer.enter wl_pointer.leave wl_pointer.motion wl_pointer.button"

func TestThePointerIsNowhereUntilItMovesAndThenFollowsTheScene(t *testing.T) {
	f := newFixture(t)
	a := f.connect()
	w := a.main("w", red)
	f.input(leftDown, leftUp, input.Scroll{DY: 1})
	a.expect("wl_pointer")
	f.input(move(100, 50))
	a.expect(pointerEvents, "wl_pointer.enter w 100 50", "wl_pointer.motion 100 50")
	dialog := w.dialog("dialog", 20, 20)
	a.expect(pointerEvents, "wl_pointer.leave w", "wl_pointer.enter dialog 10 10")
	dialog.draw(40, 20, green)
	a.expect(pointerEvents, "wl_pointer.motion 20 10")
	dialog.destroy()
	a.expect("wl_pointer.enter", "wl_pointer.enter w 100 50")
	f.input(move(-7, 900))
	equal(t, f.Scene().Pointer, image.Pt(0, 99))
}

func TestClicksFallThroughWhereASurfaceTakesNoInput(t *testing.T) {
	f := newFixture(t)
	a := f.connect()
	dialog := a.main("w", red).dialog("dialog", 20, 20) // at 90,40
	region := a.compositor.Do("create_region")
	region.Do("add", -100, -100, 500, 500)
	region.Do("subtract", 0, 0, 10, 20)
	dialog.surface.Do("set_input_region", region)
	region.Do("destroy")
	dialog.surface.Do("commit")
	a.Take()
	for _, c := range []struct {
		x            int
		title, enter string
	}{{99, "w", "w 99 45"}, {100, "dialog", "dialog 10 5"}, {110, "w", "w 110 45"}} {
		window, _ := f.Scene().At(image.Pt(c.x, 45))
		equal(t, window, f.window(c.title).ID)
		f.input(move(c.x, 45))
		a.expect("wl_pointer.enter", "wl_pointer.enter "+c.enter)
	}
}

func TestAHeldButtonKeepsThePointerUntilAMenuOpens(t *testing.T) {
	f := newFixture(t)
	a := f.connect()
	dialog := a.main("w", red).dialog("dialog", 20, 20)
	f.input(move(90, 40))
	a.Take()
	f.input(leftDown, leftDown, move(80, 40), leftUp, leftUp)
	a.expect(pointerEvents, "wl_pointer.button 272 1", "wl_pointer.motion -10 0", "wl_pointer.button 272 0",
		"wl_pointer.leave dialog", "wl_pointer.enter w 80 40")

	f.input(move(90, 40), leftDown)
	dialog.menu("menu", 30, 0)
	a.Take()
	f.input(move(121, 41))
	f.ReleaseAll(true)
	a.expect("wl_pointer.enter wl_pointer.button", "wl_pointer.enter menu 1 1", "wl_pointer.button 272 0")
}

func TestEachVersionOfThePointerGetsWholeWheelClicks(t *testing.T) {
	for version, want := range map[int]string{
		4: "axis 0 10, axis 0 10, axis 1 -10",
		5: strings.Repeat("axis_source 0, axis_discrete 0 1, axis 0 10, frame, ", 2) + "axis_source 0, axis_discrete 1 -1, axis 1 -10, frame",
		8: strings.Repeat("axis_source 0, axis_value120 0 120, axis 0 10, frame, ", 2) + "axis_source 0, axis_value120 1 -120, axis 1 -10, frame",
	} {
		f := newFixture(t)
		a := f.connect()
		a.main("w", red)
		f.input(move(1, 1))
		a.BindVersion("wl_seat", version).Do("get_pointer").Label = "p"
		a.expect("p.enter", "p.enter w 1 1")
		f.input(input.Scroll{DX: -1, DY: 2})
		equal(t, strings.ReplaceAll(strings.Join(a.Take("p."), ", "), "p.", ""), want)
	}
}

// keyEvents returns keys as +CODE and -CODE, modifiers as HELD/LOCKED, and "map" for a keymap.
func keyEvents(a *app) string {
	var short []string
	for _, text := range a.Take("wl_keyboard.key", "wl_keyboard.modifiers") {
		switch words := strings.Fields(text); words[0] {
		case "wl_keyboard.key":
			short = append(short, map[string]string{"1": "+", "0": "-"}[words[2]]+words[1])
		case "wl_keyboard.modifiers":
			short = append(short, words[1]+"/"+words[3])
		default:
			short = append(short, "map")
		}
	}
	return strings.Join(short, " ")
}

func TestKeysComeWithTheRightModifiers(t *testing.T) {
	for keys, want := range map[string]string{
		"a":                     "+30 -30",
		"A":                     "+42 1/0 +30 -30 -42 0/0",
		"ctrl+s":                "+29 4/0 +31 -31 -29 0/0",
		"ctrl+plus":             "+29 4/0 +42 5/0 +13 -13 -42 4/0 -29 0/0",
		"Shift_R+exclam":        "+54 1/0 +2 -2 -54 0/0",
		"alt+super+F1":          "+56 8/0 +125 72/0 +59 -59 -125 8/0 -56 0/0",
		"Caps_Lock a Caps_Lock": "+58 0/2 -58 0/0 +30 -30 0/2 +58 0/0 -58",
		"é é 1":                 "map 0/0 +2 -2 +2 -2 map 0/0 +2 -2",
		"ctrl+é":                "+29 4/0 map 4/0 +2 -2 -29 0/0",
	} {
		t.Run(keys, func(t *testing.T) {
			f := newFixture(t)
			a := f.connect()
			a.main("w", red)
			a.expect("wl_keyboard.repeat_info", "wl_keyboard.repeat_info 25 600")
			events := chords(t, keys)
			must(t, a.While(func() error { return f.Input(f.ctx, events...) }))
			equal(t, keyEvents(a), want)
		})
	}
}

func TestHeldKeysGoWithTheFocusUntilTheyAreReleased(t *testing.T) {
	f := newFixture(t)
	a, b := f.connect(), f.connect()
	a.main("a", red)
	f.input(input.Key{Sym: input.ControlL, Down: true})
	b.main("b", blue)
	b.expect("wl_keyboard.enter wl_keyboard.modifiers", "wl_keyboard.enter b [29]", "wl_keyboard.modifiers 4 0 0 0")
	a.Take()
	f.ReleaseAll(false)
	equal(t, []string{keyEvents(a), keyEvents(b)}, []string{"", "-29 0/0"})
}

func TestTheKeymapIsSealed(t *testing.T) {
	a := newFixture(t).connect()
	var err error
	a.OnEvent = func(e wltest.Event) {
		if e.Name == "keymap" {
			_, err = unix.Write(int(e.Args[1].(wltest.FD)), []byte("x"))
		}
	}
	a.Sync()
	equal[error](t, err, unix.EPERM)
}

func TestTextIsCommittedInWholeCharacters(t *testing.T) {
	f := newFixture(t)
	equal(t, f.Type(f.ctx, "x"), ErrNoFocus)
	a := f.connect()
	w := a.main("w", red)
	field := a.Bind("zwp_text_input_manager_v3").Do("get_text_input", a.wlSeat)
	field.Do("enable")
	field.Do("set_content_type", 0, 8)
	a.expect("zwp", "zwp_text_input_v3.enter w")
	equal(t, f.Scene().TextInput, false)
	field.Do("commit")
	a.Sync()
	equal(t, []bool{f.Scene().TextInput, f.Scene().Sensitive}, []bool{true, true})

	text, got := "a\n\t"+strings.Repeat("😀", 3000), ""
	a.OnEvent = func(e wltest.Event) {
		if e.Name == "commit_string" {
			part := e.Args[0].(string)
			equal(t, utf8.ValidString(part) && len(part) <= 4000, true)
			got += part
		}
	}
	must(t, a.While(func() error { return f.Type(f.ctx, text) }))
	a.expect("wl_keyboard.key")
	equal(t, []any{got, field.Serial}, []any{text, uint32(1)})

	w.dialog("dialog", 20, 20)
	equal(t, []bool{f.Scene().TextInput, f.Scene().Sensitive}, []bool{false, false})
	a.Take()
	must(t, a.While(func() error { return f.Type(f.ctx, "a\r\n\t") }))
	equal(t, keyEvents(a), "+30 -30 +28 -28 +15 -15")
	equal(t, f.Type(f.ctx, "\xff") != nil && f.Type(f.ctx, "\x00") != nil, true)
}

// stall fills the socket of a focused client that is not reading, and returns
// the number of keys that went into it.
func (f *fixture) stall() (sent int) {
	must(f.t, f.do(func() { f.patience = time.Millisecond }))
	key := chords(f.t, "a")
	for ; f.Input(f.ctx, key...) == nil; sent++ {
		continue
	}
	return sent
}

func TestAClientThatIsStoppedLosesNothingAndStaysConnected(t *testing.T) {
	f := newFixture(t)
	other, a := f.connect(), f.connect()
	other.main("other", blue)
	a.Bind("wl_data_device_manager").Do("get_data_device", a.wlSeat)
	a.main("stopped", red)
	a.Take()
	sent := f.stall()
	stopped, running := f.window("stopped").ID, f.window("other").ID
	equal(t, f.Input(f.ctx, move(1, 1)), ErrStalled)
	equal(t, f.Type(f.ctx, "a"), ErrStalled)

	cancelled, cancel := context.WithCancel(f.ctx)
	cancel()
	equal(t, f.Input(cancelled, move(1, 1)), context.Canceled)
	for range 100 {
		equal(t, f.Ping(cancelled, stopped), context.Canceled)
		must(t, f.Focus(running))
		must(t, f.SetClipboard("text"))
		must(t, f.Focus(stopped))
		must(t, f.Maximize(stopped, false))
		must(t, f.Maximize(stopped, true))
	}
	a.Sync() // it runs again
	events := a.Take("")
	presses := len(slices.DeleteFunc(slices.Clone(events), func(e string) bool { return e != "wl_keyboard.key 30 1" }))
	equal(t, presses, sent)
	if rest := len(events) - 2*sent; rest > 20 {
		t.Errorf("%d more events piled up while it was stopped", rest)
	}
	f.keys("b")
	equal(t, keyEvents(a), "+48 -48")
}

func TestABurstLargerThanEveryQueueArrivesWhole(t *testing.T) {
	f := newFixture(t)
	a := f.connect()
	a.main("w", red)
	f.input(move(1, 1))
	const clicks = maxQueue / 32
	must(t, a.While(func() error { return f.Input(f.ctx, input.Scroll{DY: clicks}) }))
	got := 0
	for got < clicks {
		got += len(a.Take("wl_pointer.axis "))
	}
	equal(t, got, clicks)
}
