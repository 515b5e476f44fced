package desktop

import (
	"context"
	"fmt"

	atspi "usher/atspi-bridge"
	"usher/compositor"
	"usher/seats/internal/outline"
)

// refBlock is how many refs are set aside with one write to the disk.
const refBlock = 1000

// Look returns what the screen shows now.
func (d *Desktop) Look(ctx context.Context) (*outline.View, error) { return d.look(ctx, nil) }

// LookFor also returns what is scrolled out of view or, where that is too much,
// as much of it as may match a target.
func (d *Desktop) LookFor(ctx context.Context, t outline.Target) (*outline.View, error) {
	return d.look(ctx, d.Refs.Seek(t))
}

// Search returns a view in which to look for a target: the given one, unless a
// better match may be scrolled out of it, or the only one in its pixels.
func (d *Desktop) Search(ctx context.Context, v *outline.View, t outline.Target) (*outline.View, error) {
	if v.MayHide(t) {
		var err error
		if v, err = d.LookFor(ctx, t); err != nil {
			return nil, err
		}
	}
	return d.ReadPixels(ctx, v, t)
}

func (d *Desktop) look(ctx context.Context, seek *atspi.Seek) (*outline.View, error) {
	d.looking.Lock()
	defer d.looking.Unlock()
	scene, trees, trouble := d.read(ctx, seek)
	if trouble != nil && ctx.Err() == nil { // a helper that has died is replaced at the second try
		scene, trees, trouble = d.read(ctx, seek)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if trouble != nil {
		trees = make([]atspi.Tree, len(scene.Windows))
	}
	d.veil.strike(d.Secrets.Striker(), &scene, trees)
	view := outline.Build(scene, trees, d.Refs)
	view.Trouble = trouble
	d.pixels.note(scene)
	return view, d.saveRefs()
}

// saveRefs sets more refs aside, if all have been given out.
func (d *Desktop) saveRefs() error {
	if last := d.Refs.Last(); last > d.options.LastRef {
		next := (last/refBlock + 1) * refBlock
		if err := d.options.SaveRefs(next); err != nil {
			return fmt.Errorf("save the seat's record: %w", err)
		}
		d.options.LastRef = next
	}
	return nil
}

func (d *Desktop) read(ctx context.Context, seek *atspi.Seek) (compositor.Scene, []atspi.Tree, error) {
	request := atspi.Request{Damage: d.Motion.TakeDamage(), Deep: seek != nil, Seek: seek}
	scene := d.Screen.Scene()
	s := d.running()
	if s == nil || len(scene.Windows) == 0 {
		return scene, make([]atspi.Tree, len(scene.Windows)), nil
	}
	for _, w := range scene.Windows {
		window := atspi.Window{PID: s.sandbox.InnerPID(w.PID), Title: w.Title}
		for _, l := range w.Layers {
			layer := atspi.Layer{ID: uint64(l.ID), Box: l.Box, Surface: l.Surface}
			switch l.Kind {
			case compositor.LayerMain:
				window.Main = layer
			case compositor.LayerPopup:
				window.Popups = append(window.Popups, layer)
			case compositor.LayerSub:
				window.Subsurfaces = append(window.Subsurfaces, layer)
			}
		}
		request.Windows = append(request.Windows, window)
	}
	trees, err := s.bridge.Read(ctx, request)
	return scene, trees, err
}
