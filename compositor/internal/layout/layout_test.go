package layout

import (
	"image"
	"testing"

	"usher/internal/geom"
)

var (
	screen = geom.XYWH(0, 0, 1000, 600)
	pt     = image.Pt
)

func TestAWindowIsToldToFillTheScreenOrToFitIt(t *testing.T) {
	filling := State{Size: screen.Size(), Maximized: true}
	for name, c := range map[string]struct {
		window Window
		want   State
	}{
		"main":                {Window{}, filling},
		"main, roomy limit":   {Window{Max: pt(5000, 0)}, filling},
		"main, too large":     {Window{Min: pt(1400, 0)}, filling},
		"fixed":               {Window{Min: pt(300, 200), Max: pt(300, 200)}, State{}},
		"fixed and maximized": {Window{Max: pt(0, 200), Mode: Maximized}, State{}},
		"dialog":              {Window{Dialog: true}, State{}},
		"maximized dialog":    {Window{Dialog: true, Mode: Maximized}, filling},
		"oversized dialog":    {Window{Dialog: true, Size: pt(400, 900)}, State{Size: pt(400, 600)}},
		"restored":            {Window{Mode: Floating}, State{}},
		"placed past limits":  {Window{Mode: Floating, Size: pt(10, 500), Min: pt(50, 0), Max: pt(0, 300)}, State{Size: pt(50, 300)}},
		"fullscreen":          {Window{Dialog: true, Fullscreen: true}, State{Size: screen.Size(), Fullscreen: true}},
	} {
		if got := c.window.State(screen.Size()); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestAWindowLiesCentredOrAsPlacedAndOnScreen(t *testing.T) {
	placed := func(x, y int) Window { return Window{Placed: true, At: pt(x, y)} }
	for name, c := range map[string]struct {
		window Window
		drawn  State
		parent geom.Rect
		want   geom.Rect
	}{
		"on the screen":         {Window{}, State{}, screen, geom.XYWH(400, 250, 200, 100)},
		"on its parent":         {Window{}, State{}, geom.XYWH(100, 100, 400, 200), geom.XYWH(200, 150, 200, 100)},
		"on a parent at a side": {Window{}, State{}, geom.XYWH(980, 0, 20, 20), geom.XYWH(800, 0, 200, 100)},
		"too large":             {Window{}, State{}, screen, geom.XYWH(0, 250, 1400, 100)},
		"placed":                {placed(10, 20), State{}, screen, geom.XYWH(10, 20, 200, 100)},
		"placed off screen":     {placed(-10, 2000), State{}, screen, geom.XYWH(0, 500, 200, 100)},
		"too large and placed":  {placed(-900, 0), State{}, screen, geom.XYWH(-400, 0, 1400, 100)},
		"not yet restored":      {placed(10, 20), State{Maximized: true}, screen, geom.XYWH(5, 0, 990, 600)},
	} {
		if got := c.window.Box(c.want.Size(), c.drawn, c.parent, screen); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestAPopupHangsOnItsAnchor(t *testing.T) {
	for _, c := range []struct{ anchor, gravity, want geom.Point }{
		{pt(0, 0), pt(0, 0), pt(105, 205)},
		{pt(-1, 1), pt(1, 1), pt(100, 220)},
		{pt(1, -1), pt(1, 1), pt(140, 200)},
		{pt(-1, -1), pt(-1, -1), pt(70, 190)},
		{pt(0, 1), pt(0, 1), pt(105, 220)},
		{pt(1, 0), pt(-1, 0), pt(110, 205)},
	} {
		p := Positioner{Size: pt(30, 10), AnchorRect: geom.XYWH(100, 200, 40, 20), Anchor: c.anchor, Gravity: c.gravity, Offset: pt(1, -2)}
		if got, want := p.Place(screen), geom.XYWH(c.want.X+1, c.want.Y-2, 30, 10); got != want {
			t.Errorf("anchor %v, gravity %v: got %v, want %v", c.anchor, c.gravity, got, want)
		}
	}
}

func TestAPopupThatDoesNotFitIsFlippedSlidOrCut(t *testing.T) {
	all := Adjust{Flip: true, Slide: true, Resize: true}
	for name, c := range map[string]struct {
		at, size int // of an anchor 10 wide and a popup that hangs on its end, within 0 to 100
		adjust   Adjust
		from, to int
	}{
		"it fits":                {10, 30, all, 20, 50},
		"nothing is allowed":     {80, 30, Adjust{}, 90, 120},
		"flip comes first":       {80, 30, all, 50, 80},
		"a flip that is no help": {40, 60, Adjust{Flip: true}, 50, 110},
		"slide comes second":     {40, 60, all, 40, 100},
		"slide in from before":   {-50, 30, Adjust{Slide: true}, 0, 30},
		"slide stops at an edge": {40, 150, Adjust{Slide: true}, 0, 150},
		"out at both ends":       {-20, 150, Adjust{Slide: true}, -10, 140},
		"resize comes last":      {40, 150, all, 0, 100},
		"resize alone":           {80, 30, Adjust{Resize: true}, 90, 100},
		"nothing would be left":  {200, 30, Adjust{Resize: true}, 210, 240},
	} {
		across := Positioner{Size: pt(c.size, 1), AnchorRect: geom.XYWH(c.at, 0, 10, 0), Anchor: pt(1, 1), Gravity: pt(1, 1), AdjustX: c.adjust}
		down := Positioner{Size: pt(1, c.size), AnchorRect: geom.XYWH(0, c.at, 0, 10), Anchor: pt(1, 1), Gravity: pt(1, 1), AdjustY: c.adjust}
		bounds := geom.XYWH(0, 0, 100, 100)
		if x, y := across.Place(bounds), down.Place(bounds); x != image.Rect(c.from, 0, c.to, 1) || y != image.Rect(0, c.from, 1, c.to) {
			t.Errorf("%s: got %v and %v, want %d to %d", name, x, y, c.from, c.to)
		}
	}
}

// path is a window whose name starts with its parent's.
type path string

func (p path) Parent() path { return p[:len(p)-1] }

func TestRaisingKeepsDialogsAboveTheirWindows(t *testing.T) {
	type stack = [5]path
	for raised, want := range map[path]stack{
		"b":   {"a", "a1", "a1x", "a2", "b"},
		"a":   {"b", "a", "a1", "a1x", "a2"},
		"a1":  {"b", "a", "a2", "a1", "a1x"},
		"a1x": {"b", "a", "a2", "a1", "a1x"},
	} {
		got := stack{"a", "a1", "b", "a1x", "a2"}
		if Stack[path](got[:]).Raise(raised); got != want {
			t.Errorf("%s: got %v, want %v", raised, got, want)
		}
	}
}

func TestTheFocusPassesToTheParentsFamilyOrElseTheTop(t *testing.T) {
	s := Stack[path]{"a", "b", "b1", "c"}
	for parent, want := range map[path]path{"a": "a", "b": "b1", "": "c"} {
		if got := s.Heir(parent); got != want {
			t.Errorf("after a child of %q: got %q, want %q", parent, got, want)
		}
	}
}
