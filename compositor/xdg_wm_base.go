package compositor

import (
	"context"
	"slices"

	"usher/protocols/wayland"
)

type wmBase struct {
	client   *client
	res      *wayland.WmBase
	surfaces int
}

func (c *client) bindWmBase(res *wayland.WmBase) {
	b := &wmBase{client: c, res: res}
	res.Handler = b
	res.OnDestroy = func() {
		if b.surfaces > 0 {
			res.Fail(wayland.WmBaseErrorDefunctSurfaces, "%d of its surfaces are left", b.surfaces)
		}
	}
}

func (*wmBase) CreatePositioner(res *wayland.Positioner) { res.Handler = &positioner{res: res} }

func (b *wmBase) GetXdgSurface(res *wayland.XdgSurface, surfaceRes *wayland.Surface) {
	s := surfaceOf(surfaceRes)
	switch {
	case s.xdg != nil || s.role != "" && s.role != roleToplevel && s.role != rolePopup:
		b.res.Fail(wayland.WmBaseErrorRole, "the surface already has a role")
	case s.image != nil || s.pending.buffer != nil:
		b.res.Fail(wayland.WmBaseErrorInvalidSurfaceState, "the surface already has a buffer")
	default:
		s.xdg = &xdgSurface{seat: b.client.seat, base: b, res: res, surface: s}
		b.surfaces++
		res.Handler, res.OnDestroy = s.xdg, s.xdg.destroy
	}
}

// Pong also answers the pings before it, which the client has read by now.
func (b *wmBase) Pong(serial uint32) {
	s := b.client.seat
	at := slices.IndexFunc(s.pings, func(p *ping) bool { return p.base == b && p.sent && p.serial == serial })
	earlier := slices.Clone(s.pings[:at+1])
	s.endPings(func(p *ping) bool { return p.base == b && slices.Contains(earlier, p) })
}

// ping is somebody waiting for a client to work through what it was sent.
type ping struct {
	window ID
	base   *wmBase
	sent   bool
	serial uint32
	done   chan struct{}
}

// Ping waits until the window's client has read all input so far and answered.
// What the client sent before its answer has been applied, and watchers have
// heard of it. It also answers the client's frame callbacks at once. A window
// that is gone, or goes, is no error.
func (s *Seat) Ping(ctx context.Context, window ID) error {
	p := &ping{window: window, done: make(chan struct{})}
	err := s.do(func() {
		t := s.toplevel(window)
		if t == nil {
			close(p.done)
			return
		}
		p.base = t.base
		s.pings = append(s.pings, p)
	})
	if err != nil {
		return err
	}
	select {
	case <-p.done:
		return nil
	case <-ctx.Done():
		_ = s.do(func() { s.pings = remove(s.pings, p) })
		return ctx.Err()
	}
}

// sendPings sends the pings that there is room for, and ends those whose window is gone.
func (s *Seat) sendPings() {
	s.endPings(func(p *ping) bool { return s.toplevel(p.window) == nil })
	for _, p := range s.pings {
		if c := p.base.client; !p.sent && !c.full() {
			c.answerFrames()
			p.sent, p.serial = true, s.nextSerial()
			p.base.res.SendPing(p.serial)
		}
	}
}

func (s *Seat) endPings(over func(*ping) bool) {
	s.pings = slices.DeleteFunc(s.pings, func(p *ping) bool {
		if !over(p) {
			return false
		}
		close(p.done)
		return true
	})
}
