package compositor

import (
	"image"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"usher/compositor/internal/wltest"
	"usher/internal/geom"
	"usher/internal/input"
)

var screen = geom.XYWH(0, 0, 200, 100)

// player does random things in a seat, all of them within the protocol.
type player struct {
	*fixture
	app      *clipper
	windows  []*shellSurface
	children []*object
}

func newPlayer(t *rapid.T) *player {
	p := &player{fixture: newFixture(t)}
	p.app = p.connectClipper("first")
	return p
}

func (p *player) play(t *rapid.T) {
	number := func(least, most int) int { return rapid.IntRange(least, most).Draw(t, "number") }
	colour := rapid.SampledFrom([]uint32{red, green, blue, 0x80000080, 0}).Draw(t, "colour")
	w, h := number(1, 60), number(1, 60)
	if len(p.windows) == 0 {
		p.windows = append(p.windows, p.app.toplevel("w").draw(w, h, colour))
		return
	}
	some := p.windows[number(0, len(p.windows)-1)]
	scene := p.Scene().Windows
	id := scene[number(0, len(scene)-1)].ID
	switch number(0, 10) {
	case 0:
		p.windows = append(p.windows, some.dialog("dialog", w, h))
	case 1:
		some.menu("menu", number(-20, 80), number(-20, 80))
	case 2:
		some.draw(w, h, colour)
	case 3:
		some.destroy()
		p.windows = remove(p.windows, some)
	case 4:
		child, sub := p.app.subsurface(some.surface, number(-20, 40), number(-20, 40))
		sub.Do("set_desync")
		some.surface.Do("commit")
		p.children = append(p.children, child)
		fallthrough
	case 5:
		if len(p.children) > 0 {
			p.app.paint(p.children[number(0, len(p.children)-1)], 30, 30, func(x, y int) uint32 {
				return map[bool]uint32{true: colour, false: red}[x < w && y < h]
			})
		}
	case 6:
		must(t, p.Focus(id))
	case 7:
		must(t, p.Place(id, geom.XYWH(number(-50, 250), number(-50, 150), w, h)))
	case 8:
		p.click(number(0, 199), number(0, 99))
	case 9:
		p.input(input.Key{Sym: rapid.SampledFrom([]input.Keysym{'a', 'B', input.ControlL}).Draw(t, "key"), Down: w > 30})
	case 10:
		must(t, p.SetClipboard(rapid.String().Draw(t, "text")))
	}
	p.app.Sync()
}

func TestNothingDoneInOneSeatChangesAnother(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		players := []*player{newPlayer(t), newPlayer(t)}
		look := func(p *player) []any {
			text, err := p.Clipboard(p.ctx)
			return []any{p.Scene(), string(p.Screenshot(screen).Pix), text, err}
		}
		for range rapid.IntRange(1, 12).Draw(t, "turns") {
			at := rapid.IntRange(0, 1).Draw(t, "seat")
			other := players[1-at]
			other.app.Take()
			other.takeChanges()
			before := look(other)
			players[at].play(t)
			equal(t, look(other), before)
			equal(t, other.app.Take(""), nil)
			equal(t, other.takeChanges(), nil)
		}
	})
}

func TestEveryPixelThatChangesIsInTheDamage(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := newPlayer(t)
		for range rapid.IntRange(1, 20).Draw(t, "turns") {
			before := p.Screenshot(screen)
			p.takeChanges()
			p.play(t)
			var damage geom.Region
			for _, change := range p.takeChanges() {
				damage = append(damage, change.Damage...)
			}
			after := p.Screenshot(screen)
			for i := 0; i < len(after.Pix); i += 4 {
				at := image.Pt(i/4%200, i/4/200)
				if [4]byte(before.Pix[i:]) != [4]byte(after.Pix[i:]) && !damage.Contains(at) {
					t.Fatalf("%v changed outside %v", at, damage)
				}
			}
			checkScene(t, p.Scene())
		}
	})
}

func checkScene(t wltest.T, sc Scene) {
	focused, seen := 0, []ID{0}
	for _, w := range sc.Windows {
		if w.Focused {
			focused++
		}
		if !slices.Contains(seen, w.Parent) || slices.Contains(seen, w.ID) {
			t.Fatalf("window %d comes twice or below its parent: %+v", w.ID, sc)
		}
		if (geom.Rect{Max: w.Box.Size()}).In(screen) && !w.Box.In(screen) {
			t.Fatalf("%v would fit the screen", w.Box)
		}
		seen = append(seen, w.ID)
	}
	equal(t, focused, min(len(sc.Windows), 1))
}

// FuzzRequests sends well-formed requests of every kind in any order to a seat
// with windows, popups and subsurfaces. The client may be disconnected; the seat
// must not panic, and must get back all that the client held.
func FuzzRequests(f *testing.F) {
	random := rand.NewChaCha8([32]byte{})
	for range 100 {
		script := make([]byte, 400)
		_, _ = random.Read(script)
		f.Add(script)
	}
	f.Fuzz(func(t *testing.T, script []byte) {
		f := newFixture(t)
		a := f.connectClipper("first")
		w := a.main("w", red)
		child, _ := a.subsurface(w.surface, 5, 5)
		a.paint(child, 4, 4, solid(blue))
		w.dialog("dialog", 40, 40).menu("menu", 0, 0).menu("submenu", 5, 5)
		a.Bind("wp_viewporter").Do("get_viewport", child)
		a.Bind("zwp_text_input_manager_v3").Do("get_text_input", a.wlSeat)
		a.Bind("zxdg_decoration_manager_v1").Do("get_toplevel_decoration", w.role)
		a.copy("text/plain", "text")
		f.input(move(100, 50), leftDown)
		fd := wltest.FD(a.memory(make([]byte, 4096)).Fd())
		for len(script) > 0 && a.Sync() {
			script = a.Improvise(script, fd)
			checkScene(t, f.Scene())
			f.Screenshot(screen)
		}
		a.Close()
		f.Close()
		equal(t, []int{f.pixels.used, f.pools.used, len(f.toplevels), len(f.popups), len(f.grabs), len(f.stack)}, make([]int, 6))
	})
}
