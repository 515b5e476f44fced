package compositor

import (
	"errors"

	"usher/compositor/internal/pixels"
	"usher/internal/geom"
	"usher/protocols/wayland"
)

// redraw brings the surface's images in line with its current buffer and view.
func (s *surface) redraw() {
	st := &s.current
	size := s.raw.Bounds().Size()
	if st.attached {
		size = st.buffer.size()
	}
	if size == (geom.Point{}) {
		s.setImages(size, size)
		return
	}
	viewed, ok := s.viewedSize(size)
	raw, image := s.raw, s.image
	if !ok || !s.setImages(size, viewed) {
		return
	}
	changed := &s.changed
	st.bufferDamage = append(st.bufferDamage, st.surfaceDamage...)
	damage := st.bufferDamage
	if s.raw != raw || s.image != s.raw && len(st.surfaceDamage) > 0 {
		damage = pixels.Damage{largest}
	}
	if s.image != s.raw {
		changed = new(pixels.Damage)
	}
	if st.attached {
		st.buffer.copyTo(s.raw, damage, changed)
	}
	if s.image != s.raw {
		s.image.Resample(s.raw, st.view, &s.changed)
	}
	if s.image != image {
		s.changed.Add(s.image.Bounds())
	}
}

// viewedSize returns the size at which a buffer shows, or zero if it shows as it
// is. It fails the client if the view does not suit the buffer.
func (s *surface) viewedSize(buffer geom.Point) (viewed geom.Point, ok bool) {
	view := s.current.view
	size, err := view.Size(buffer)
	switch {
	case errors.Is(err, pixels.ErrScale):
		s.res.Fail(wayland.SurfaceErrorInvalidSize, "%v: %v at scale %d", err, buffer, view.Scale)
	case err != nil && s.viewport == nil:
		s.res.Fail(wayland.SurfaceErrorInvalidSize, "%v", err)
	case errors.Is(err, pixels.ErrCropArea):
		s.viewport.res.Fail(wayland.ViewportErrorOutOfBuffer, "%v of %v", err, buffer)
	case err != nil:
		s.viewport.res.Fail(wayland.ViewportErrorBadSize, "%v", err)
	case size.X > maxSide || size.Y > maxSide:
		s.client.conn.FailLimit("pixels across a surface", maxSide)
	case view.Plain(buffer):
		return geom.Point{}, true
	default:
		return size, true
	}
	return geom.Point{}, false
}

// setImages gives the surface images of these sizes, keeping those that have
// them. A zero size is no image, and with no viewed image the raw one shows.
func (s *surface) setImages(raw, viewed geom.Point) bool {
	own := s.image
	if own == s.raw {
		own = nil
	}
	held := geom.Area(s.raw.Bounds()) + geom.Area(own.Bounds())
	if !s.client.take(&s.client.pixels, raw.X*raw.Y+viewed.X*viewed.Y-held) {
		return false
	}
	s.raw = sized(s.raw, raw)
	if s.image = sized(own, viewed); s.image == nil {
		s.image = s.raw
	}
	return true
}

func sized(image *pixels.Image, size geom.Point) *pixels.Image {
	switch size {
	case image.Bounds().Size():
		return image
	case geom.Point{}:
		return nil
	}
	return pixels.NewImage(size)
}
