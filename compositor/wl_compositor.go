package compositor

import (
	"usher/internal/geom"
	"usher/protocols/wayland"
)

type compositor struct{ client *client }

func (c *client) bindCompositor(res *wayland.Compositor) { res.Handler = compositor{c} }

func (m compositor) CreateSurface(res *wayland.Surface) {
	if m.client.take(&m.client.surfaces, 1) {
		newSurface(m.client, res)
	}
}

func (m compositor) CreateRegion(res *wayland.Region) {
	r := &region{client: m.client}
	res.Handler = r
	res.OnDestroy = func() { r.set(nil) }
}

type region struct {
	client *client
	area   geom.Region // replaced and never changed, so surfaces can share it
}

func (r *region) Add(x, y, w, h int32) { r.set(r.area.Add(rect(x, y, w, h))) }

func (r *region) Subtract(x, y, w, h int32) { r.set(r.area.Subtract(rect(x, y, w, h))) }

func (r *region) set(area geom.Region) {
	c := r.client
	if len(area) > maxRegionRects {
		c.conn.FailLimit("rectangles in a region", maxRegionRects)
	} else if c.take(&c.rects, len(area)-len(r.area)) {
		r.area = area
	}
}

func rect(x, y, w, h int32) geom.Rect { return geom.XYWH(int(x), int(y), int(w), int(h)) }

func point(x, y int32) geom.Point { return geom.Point{X: int(x), Y: int(y)} }
