package compositor

import "usher/protocols/wayland"

const (
	outputName        = "USHER-1"
	outputDescription = "Usher's off-screen output"
)

func (c *client) bindOutput(res *wayland.Output) {
	keep(c, &c.outputs, res, &res.Object)
	size := c.seat.screen.Size()
	millimetres := size.Mul(254).Div(960) // 96 pixels an inch
	res.SendGeometry(0, 0, int32(millimetres.X), int32(millimetres.Y),
		wayland.OutputSubpixelNone, "Usher", "Seat", wayland.OutputTransformNormal)
	res.SendMode(wayland.OutputModeCurrent|wayland.OutputModePreferred, int32(size.X), int32(size.Y), refreshRate*1000)
	res.SendScale(1)
	res.SendName(outputName)
	res.SendDescription(outputDescription)
	res.SendDone()
	for _, l := range c.seat.shown {
		if l.surface.client == c {
			l.surface.res.SendEnter(res)
		}
	}
}

type xdgOutputManager struct{ seat *Seat }

func (c *client) bindXdgOutputManager(res *wayland.XdgOutputManager) {
	res.Handler = xdgOutputManager{c.seat}
}

func (m xdgOutputManager) GetXdgOutput(res *wayland.XdgOutput, output *wayland.Output) {
	res.SendLogicalPosition(0, 0)
	res.SendLogicalSize(int32(m.seat.screen.Dx()), int32(m.seat.screen.Dy()))
	res.SendName(outputName)
	res.SendDescription(outputDescription)
	if res.Version() < 3 {
		res.SendDone()
	} else {
		output.SendDone()
	}
}
