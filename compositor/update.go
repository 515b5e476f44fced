package compositor

import (
	"image"
	"slices"

	"usher/compositor/internal/pixels"
	"usher/internal/geom"
)

// shown is a surface in the scene.
type shown struct {
	id      ID
	surface *surface
	window  *window   // nil for the icon of a drag
	rect    geom.Rect // on screen
}

// arrangement is the scene. It is worked out at every commit, so two take turns
// and keep their memory.
type arrangement struct {
	windows []Window
	shown   []shown // their layers, bottom first
	// The windows' Layers, and the Input of those, are parts of these.
	layers []Layer
	inputs geom.Region
}

func (a *arrangement) reset() {
	clear(a.shown) // or it would keep clients that have gone
	*a = arrangement{a.windows[:0], a.shown[:0], a.layers[:0], a.inputs[:0]}
}

// update works out the scene, and tells clients and watchers what differs.
func (s *Seat) update() {
	if !s.dirty {
		return
	}
	s.x11.reconcile()
	s.dirty = false
	s.arrangement, s.spare = s.spare, s.arrangement
	defer s.spare.reset()
	s.arrange()
	s.retire(s.spare.shown)
	for _, t := range s.toplevels {
		t.configure()
	}
	for _, p := range s.popups {
		p.configure()
	}
	s.x11.configure()
	s.refocusKeyboard()
	s.refocusPointer(false)
	s.dropStrayTouches()
	s.followGrab(false)
	s.report(s.spare.windows, s.spare.shown)
}

// arrange places every window. A parent comes before its dialogs and popups, so
// its box is known by then.
func (s *Seat) arrange() {
	for _, w := range s.stack {
		drawn := w.shell.drawnAs()
		seen := Window{
			Title: w.title, AppID: w.appID, PID: w.pid,
			Focused: w == s.focus, Maximized: drawn.Fills(), Resizing: w.shell.resizing(),
		}
		if w.parent != nil {
			seen.Parent = w.parent.main.surface.id
		}
		w.main.box = s.boxFor(w, w.main.geometry.Size(), drawn)
		first := len(s.layers)
		s.addLayers(w, w.main, Layer{Kind: LayerMain})
		w.shell.placePopups(s)
		seen.ID, seen.Box, seen.Layers = w.main.surface.id, w.main.box, s.layers[first:]
		s.windows = append(s.windows, seen)
	}
	s.addDragIcon()
}

// addLayers shows a window or a popup, whose own layer is like own, and its subsurfaces.
func (s *Seat) addLayers(w *window, p *pane, own Layer) {
	p.surface.walk(p.box.Min.Sub(p.geometry.Min), func(sf *surface, r geom.Rect) {
		s.addShown(w, sf, r)
		first := len(s.inputs)
		s.inputs = sf.current.input.AppendClip(s.inputs, sf.image.Bounds())
		input := translate(s.inputs[first:], r.Min)
		l := Layer{ID: sf.id, Kind: LayerSub, Box: input.Bounds(), Surface: r, Input: input}
		if sf == p.surface {
			l.Kind, l.Grab, l.Box = own.Kind, own.Grab, p.box
		}
		s.layers = append(s.layers, l)
	})
}

// addShown puts a surface on top of the scene so far.
func (s *Seat) addShown(w *window, sf *surface, r geom.Rect) {
	if sf.id == 0 {
		s.lastID++
		sf.id = s.lastID
		for _, output := range sf.client.outputs {
			sf.res.SendEnter(output)
		}
	}
	s.shown = append(s.shown, shown{id: sf.id, surface: sf, window: w, rect: r})
}

// retire takes the ids of the surfaces that have left the scene.
func (s *Seat) retire(old []shown) {
	if slices.Equal(old, s.shown) {
		return
	}
	places := placesOf(s.shown)
	for _, l := range old {
		if _, stays := places[l.id]; !stays {
			l.surface.id = 0
			for _, output := range l.surface.client.outputs {
				l.surface.res.SendLeave(output)
			}
		}
	}
}

func placesOf(layers []shown) map[ID]int {
	places := make(map[ID]int, len(layers))
	for i, l := range layers {
		places[l.id] = i
	}
	return places
}

// translate moves a region in place.
func translate(g geom.Region, by geom.Point) geom.Region {
	for i := range g {
		g[i] = g[i].Add(by)
	}
	return g
}

// Scene returns what the seat shows now.
func (s *Seat) Scene() (sc Scene) {
	_ = s.do(func() {
		sc = Scene{Size: s.screen.Size(), Pointer: s.pointer.at, Windows: slices.Clone(s.windows)}
		for i := range sc.Windows {
			layers := slices.Clone(sc.Windows[i].Layers)
			for j := range layers {
				layers[j].Input = slices.Clone(layers[j].Input)
			}
			sc.Windows[i].Layers = layers
		}
		if field := s.textField(); field != nil {
			sc.TextInput, sc.Sensitive = true, field.current.sensitive
		}
	})
	return sc
}

// Screenshot returns the part of the screen within r, opaque and without a cursor.
func (s *Seat) Screenshot(r image.Rectangle) *image.RGBA {
	picture := new(image.RGBA)
	_ = s.do(func() { picture = pixels.Compose(r.Intersect(s.screen), s.appendImages(nil)) })
	return picture
}

// Paint brings parts of a picture of the screen up to date, all at one moment.
func (s *Seat) Paint(picture *image.RGBA, parts []image.Rectangle) {
	_ = s.do(func() {
		const usual = 32 // so many lie on the stack
		layers := s.appendImages(make([]pixels.Placed, 0, usual))
		for _, r := range parts {
			pixels.Paint(picture, r.Intersect(picture.Rect), layers)
		}
	})
}

func (s *Seat) appendImages(layers []pixels.Placed) []pixels.Placed {
	for _, l := range s.shown {
		layers = append(layers, pixels.Placed{Image: l.surface.image, At: l.rect.Min})
	}
	return layers
}
