package compositor

import (
	"errors"
	"net"
	"time"

	"usher/protocols/wayland"
)

// client is one connection, and the objects of it that the seat sends events to.
type client struct {
	seat *Seat
	conn *wayland.Conn
	pid  int
	// drained is nil unless the socket is full, and is closed when it has room again.
	drained chan struct{}

	pixels, pools, rects, surfaces, devices, foreign quota

	buffers        map[*wayland.Buffer]*buffer
	wmBase         *wmBase // the last that it bound, or nil
	outputs        []*wayland.Output
	xdgOutputs     []*wayland.XdgOutput
	seats          []*wayland.Seat
	touches        []*wayland.Touch
	pointers       []*wayland.Pointer
	keyboards      []*keyboardDevice
	dataDevices    []*wayland.DataDevice
	primaryDevices []*wayland.PrimaryDevice
	textInputs     []*textInput
	frames         []*wayland.Callback // committed and not yet answered
}

func (s *Seat) connect(socket *net.UnixConn) {
	c := &client{
		seat:     s,
		buffers:  map[*wayland.Buffer]*buffer{},
		pixels:   quota{what: "pixels", limit: maxClientPixels, seat: &s.pixels},
		pools:    quota{what: "pools", limit: maxClientPools, seat: &s.pools},
		rects:    quota{what: "rectangles in regions", limit: maxClientRects},
		surfaces: quota{what: "surfaces", limit: maxSurfaces},
		devices:  quota{what: "devices and outputs", limit: maxDevices},
		foreign:  quota{what: "exported and imported windows", limit: maxForeign},
	}
	conn, err := wayland.NewConn(socket, wireLimits, c.globals())
	if err != nil {
		s.log.Warn("cannot serve a Wayland client", "error", err)
		return
	}
	c.conn, c.pid = conn, conn.PID()
	if s.clients = append(s.clients, c); len(s.clients) > maxClients {
		conn.FailLimit("clients", maxClients)
	}
	s.running.Go(c.serve)
}

func (c *client) globals() []wayland.Global {
	return []wayland.Global{
		wayland.NewGlobal(c.bindCompositor),
		wayland.NewGlobal(c.bindSubcompositor),
		wayland.NewGlobal(c.bindShm),
		wayland.NewGlobal(c.bindDataDeviceManager),
		wayland.NewGlobal(c.bindXdgOutputManager),
		wayland.NewGlobal(c.bindOutput),
		wayland.NewGlobal(c.bindWmBase),
		wayland.NewGlobal(c.bindDecorationManager),
		wayland.NewGlobal(c.bindKdeDecorationManager),
		wayland.NewGlobal(c.bindViewporter),
		wayland.NewGlobal(c.bindTextInputManager),
		wayland.NewGlobal(c.bindPrimaryManager),
		wayland.NewGlobal(c.bindCursorManager),
		wayland.NewGlobal(c.bindActivation),
		wayland.NewGlobal(c.bindExporterV1),
		wayland.NewGlobal(c.bindImporterV1),
		wayland.NewGlobal(c.bindExporterV2),
		wayland.NewGlobal(c.bindImporterV2),
		wayland.NewGlobal(c.bindSeat),
	}
}

// serve hands the client's requests to the seat, a slice of time at a go.
func (c *client) serve() {
	for c.conn.WaitReadable() == nil {
		for more := true; more; {
			var start time.Time
			if err := c.seat.do(func() { start = time.Now(); more = c.dispatch() }); errors.Is(err, ErrClosed) {
				return
			}
			if more {
				time.Sleep(restAfter(c.seat.budget, time.Now(), time.Since(start)))
			}
		}
	}
}

func (c *client) dispatch() (more bool) {
	err := c.seat.guard(func() {
		for start := time.Now(); !more && c.conn.Dispatch(); {
			c.seat.update()
			more = time.Since(start) > timeSlice
		}
	})
	if err != nil {
		c.conn.FailInternal(err)
	}
	return more
}

// full reports whether the client has stopped reading, at least for now.
func (c *client) full() bool { return c.drained != nil }

func (c *client) flush() {
	if c.full() || c.conn.Flush() || c.conn.Err() != nil {
		return
	}
	c.drained = make(chan struct{})
	c.seat.running.Go(func() {
		if c.conn.WaitWritable() == nil {
			_ = c.seat.do(c.drain)
		}
	})
}

func (c *client) drain() {
	if c.full() {
		close(c.drained)
		c.drained, c.seat.dirty = nil, true
	}
}

func (s *Seat) disconnect(c *client) {
	if fault, ok := errors.AsType[*wayland.Error](c.conn.Err()); ok {
		s.log.Warn("disconnected a Wayland client", "pid", c.pid, "error", fault)
		c.conn.Flush()
	}
	s.clients = remove(s.clients, c)
	if s.grabbed != nil && s.grabbed.client == c {
		s.releaseGrab(false)
	}
	for s.guard(c.conn.Close) != nil {
		continue // with the objects after the one that panicked
	}
	c.drain()
}

// keep puts a device in one of the client's lists for as long as its object lives.
func keep[D comparable](c *client, list *[]D, device D, o *wayland.Object) {
	if !c.take(&c.devices, 1) {
		return
	}
	*list = append(*list, device)
	o.OnDestroy = func() {
		*list = remove(*list, device)
		c.take(&c.devices, -1)
	}
}
