package compositor

import "usher/protocols/wayland"

// Both protocols always say that the server decorates, and it draws nothing: no
// pixel is spent on a title bar or a shadow that a client can do without.

type decorationManager struct{}

func (*client) bindDecorationManager(res *wayland.DecorationManager) {
	res.Handler = decorationManager{}
}

func (decorationManager) GetToplevelDecoration(res *wayland.Decoration, toplevelRes *wayland.Toplevel) {
	t := toplevelOf(toplevelRes)
	if t.decorated {
		res.Fail(wayland.DecorationErrorAlreadyConstructed, "the toplevel already has a decoration")
		return
	}
	t.decorated = true
	d := decoration{res, t}
	res.Handler, res.OnDestroy = d, func() { t.decorated = false }
	d.UnsetMode()
}

type decoration struct {
	res      *wayland.Decoration
	toplevel *toplevel
}

func (d decoration) SetMode(uint32) { d.UnsetMode() }

func (d decoration) UnsetMode() {
	d.res.SendConfigure(wayland.DecorationModeServerSide)
	d.toplevel.answer()
}

type kdeDecorationManager struct{}

func (*client) bindKdeDecorationManager(res *wayland.KdeDecorationManager) {
	res.Handler = kdeDecorationManager{}
	res.SendDefaultMode(wayland.KdeDecorationManagerModeServer)
}

func (kdeDecorationManager) Create(res *wayland.KdeDecoration, _ *wayland.Surface) {
	res.Handler = &kdeDecoration{res: res, asked: wayland.KdeDecorationModeServer}
	res.SendMode(wayland.KdeDecorationModeServer)
}

type kdeDecoration struct {
	res   *wayland.KdeDecoration
	asked uint32
}

// RequestMode answers a wish only once, or a client that insists would never stop.
func (d *kdeDecoration) RequestMode(mode uint32) {
	if mode != d.asked {
		d.asked = mode
		d.res.SendMode(wayland.KdeDecorationModeServer)
	}
}
