package compositor

import "usher/protocols/wayland"

type wlSeat struct {
	client *client
	res    *wayland.Seat
}

func (c *client) bindSeat(res *wayland.Seat) {
	res.Handler = wlSeat{c, res}
	res.SendName("seat0")
	res.SendCapabilities(wayland.SeatCapabilityPointer | wayland.SeatCapabilityKeyboard)
}

func (w wlSeat) GetPointer(res *wayland.Pointer) { w.client.addPointer(res) }

func (w wlSeat) GetKeyboard(res *wayland.Keyboard) { w.client.addKeyboard(res) }

func (w wlSeat) GetTouch(*wayland.Touch) {
	w.res.Fail(wayland.SeatErrorMissingCapability, "the seat has no touch device")
}
