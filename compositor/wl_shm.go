package compositor

import (
	"golang.org/x/sys/unix"

	"usher/compositor/internal/pixels"
	"usher/internal/geom"
	"usher/protocols/wayland"
)

type shm struct {
	client *client
	res    *wayland.Shm
}

func (c *client) bindShm(res *wayland.Shm) {
	res.Handler = shm{c, res}
	res.SendFormat(wayland.ShmFormatArgb8888)
	res.SendFormat(wayland.ShmFormatXrgb8888)
}

func (m shm) CreatePool(res *wayland.ShmPool, fd int, size int32) {
	c := m.client
	if size <= 0 {
		m.res.Fail(wayland.ShmErrorInvalidStride, "a pool of %d bytes", size)
		return
	}
	if !c.takePool() {
		return
	}
	data, err := unix.Mmap(fd, 0, int(size), unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		c.dropPool()
		m.res.Fail(wayland.ShmErrorInvalidFd, "cannot map the pool: %v", err)
		return
	}
	p := &pool{client: c, res: res, data: data, users: 1}
	res.Handler, res.OnDestroy = p, p.drop
}

// pool is a client's memory. It stays mapped while its object, a buffer or a
// surface's state uses it.
type pool struct {
	client *client
	res    *wayland.ShmPool
	data   []byte
	users  int
}

func (p *pool) drop() {
	if p.users--; p.users == 0 {
		_ = unix.Munmap(p.data) // fails only for what is not a mapping
		p.data = nil
		p.client.dropPool()
	}
}

func (p *pool) Resize(size int32) {
	if int(size) < len(p.data) {
		p.res.Fail(wayland.ShmErrorInvalidFd, "a pool of %d bytes cannot shrink to %d", len(p.data), size)
		return
	}
	data, err := unix.Mremap(p.data, int(size), unix.MREMAP_MAYMOVE)
	if err != nil {
		p.res.Fail(wayland.ShmErrorInvalidFd, "cannot map %d bytes of the pool: %v", size, err)
		return
	}
	p.data = data
}

func (p *pool) CreateBuffer(res *wayland.Buffer, offset, width, height, stride int32, format uint32) {
	b := &buffer{res: res, pool: p, offset: int(offset), layout: pixels.Buffer{
		Size: point(width, height), Stride: int(stride), NoAlpha: format == wayland.ShmFormatXrgb8888,
	}}
	switch {
	case format != wayland.ShmFormatArgb8888 && format != wayland.ShmFormatXrgb8888:
		p.res.Fail(wayland.ShmErrorInvalidFormat, "format %#x was not offered", format)
	case offset < 0 || width <= 0 || height <= 0 || stride/pixels.BytesPerPixel < width ||
		b.offset+int(stride)*int(height) > len(p.data):
		p.res.Fail(wayland.ShmErrorInvalidStride, "%dx%d pixels with stride %d at %d do not fit a pool of %d bytes",
			width, height, stride, offset, len(p.data))
	case width > maxSide || height > maxSide:
		p.client.conn.FailLimit("pixels across a buffer", maxSide)
	default:
		p.client.buffers[res] = b.hold()
		res.OnDestroy = func() {
			delete(p.client.buffers, res)
			b.drop(false)
		}
	}
}

// buffer is a rectangle of pixels in a pool. Nil is no buffer.
type buffer struct {
	res    *wayland.Buffer
	pool   *pool
	offset int
	layout pixels.Buffer // without the pixels, which move when the pool grows
}

func (b *buffer) size() geom.Point {
	if b == nil {
		return geom.Point{}
	}
	return b.layout.Size
}

// hold keeps the pixels readable until drop, even if the client destroys the buffer.
func (b *buffer) hold() *buffer {
	if b != nil {
		b.pool.users++
	}
	return b
}

// drop ends a hold, and if asked tells the client that it may reuse the buffer.
func (b *buffer) drop(release bool) {
	if b == nil {
		return
	}
	if release {
		b.res.SendRelease()
	}
	b.pool.drop()
}

// copyTo is the only place that reads a client's memory.
func (b *buffer) copyTo(image *pixels.Image, damage pixels.Damage, changed *pixels.Damage) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case interface{ Addr() uintptr }:
			b.res.Fail(wayland.ShmErrorInvalidFd, "the pool's file is shorter than the buffer")
		default:
			panic(cause)
		}
	}()
	src := b.layout
	src.Pix = b.pool.data[b.offset:]
	for _, r := range damage {
		image.Update(src, r, changed)
	}
}
