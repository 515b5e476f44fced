package compositor

import (
	"usher/compositor/internal/pixels"
	"usher/internal/geom"
	"usher/protocols/wayland"
)

type viewporter struct{ res *wayland.Viewporter }

func (*client) bindViewporter(res *wayland.Viewporter) { res.Handler = viewporter{res} }

func (m viewporter) GetViewport(res *wayland.Viewport, surfaceRes *wayland.Surface) {
	s := surfaceOf(surfaceRes)
	if s.viewport != nil {
		m.res.Fail(wayland.ViewporterErrorViewportExists, "the surface already has a viewport")
		return
	}
	s.viewport = &viewport{res: res, surface: s}
	res.Handler = s.viewport
	res.OnDestroy = func() {
		s.viewport = nil
		s.pending.view.Crop, s.pending.view.Stretch = geom.Rect{}, geom.Point{}
	}
}

type viewport struct {
	res     *wayland.Viewport
	surface *surface // nil once it is gone
}

func (v *viewport) SetSource(x, y, w, h wayland.Fixed) {
	const unset = -pixels.Unit
	valid := x >= 0 && y >= 0 && w > 0 && h > 0 || x == unset && y == unset && w == unset && h == unset
	if v.check(valid, x, y, w, h) {
		v.surface.pending.view.Crop = geom.XYWH(int(x), int(y), int(w), int(h))
	}
}

func (v *viewport) SetDestination(w, h int32) {
	if v.check(w > 0 && h > 0 || w == -1 && h == -1, w, h) {
		v.surface.pending.view.Stretch = point(max(w, 0), max(h, 0))
	}
}

func (v *viewport) check(valid bool, values ...any) bool {
	switch {
	case v.surface == nil:
		v.res.Fail(wayland.ViewportErrorNoSurface, "the surface is gone")
	case !valid:
		v.res.Fail(wayland.ViewportErrorBadValue, "%v is out of range", values)
	}
	return v.surface != nil && valid
}
