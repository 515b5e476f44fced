package compositor

import (
	"slices"

	"usher/protocols/wayland"
)

type dataDeviceManager struct{ client *client }

func (c *client) bindDataDeviceManager(res *wayland.DataDeviceManager) {
	res.Handler = dataDeviceManager{c}
}

func (m dataDeviceManager) CreateDataSource(res *wayland.DataSource) {
	s := m.client.seat
	source := &dataSource{client: m.client, res: res}
	res.Handler = source
	res.OnDestroy = func() {
		if s.clipboard.selection == source {
			s.setSelection(nil)
		}
	}
}

func (m dataDeviceManager) GetDataDevice(res *wayland.DataDevice, _ *wayland.Seat) {
	c := m.client
	res.Handler = dataDevice{c.seat, res}
	keep(c, &c.dataDevices, res, &res.Object)
	if c.seat.clipboard.offeredTo == c {
		c.seat.offerOn(res)
	}
}

// dataSource is a selection that a client holds.
type dataSource struct {
	client  *client
	res     *wayland.DataSource
	offered []string
	forDrag bool
}

func (d *dataSource) Offer(mimeType string) {
	if len(d.offered) < maxMimeTypes && len(mimeType) <= maxMimeLength && !slices.Contains(d.offered, mimeType) {
		d.offered = append(d.offered, mimeType)
	}
}

func (d *dataSource) SetActions(actions uint32) {
	const all = wayland.DataDeviceManagerDndActionCopy | wayland.DataDeviceManagerDndActionMove |
		wayland.DataDeviceManagerDndActionAsk
	if actions&^all != 0 {
		d.res.Fail(wayland.DataSourceErrorInvalidActionMask, "there are no actions %#x", actions)
	}
	d.forDrag = true
}

func (d *dataSource) types() []string { return d.offered }

// send refuses when the owner is behind, so that pasting cannot get it disconnected.
func (d *dataSource) send(mimeType string, fd int) bool {
	if d.client.full() || d.client.conn.UnreadDescriptors() >= maxTransfers {
		return false
	}
	d.res.SendSend(mimeType, fd)
	return true
}

func (d *dataSource) cancel() { d.res.SendCancelled() }

type dataDevice struct {
	seat *Seat
	res  *wayland.DataDevice
}

// StartDrag refuses the drag in the way that the protocol provides.
func (d dataDevice) StartDrag(source *wayland.DataSource, _, icon *wayland.Surface, _ uint32) {
	if icon != nil && (surfaceOf(icon).xdg != nil || !surfaceOf(icon).takeRole("drag icon")) {
		d.res.Fail(wayland.DataDeviceErrorRole, "the icon already has a role")
	}
	if source != nil {
		source.SendCancelled()
	}
}

// SetSelection takes any serial: input may have come through the accessibility bus.
func (d dataDevice) SetSelection(res *wayland.DataSource, _ uint32) {
	if res == nil {
		d.seat.setSelection(nil)
	} else if source := res.Handler.(*dataSource); source.forDrag {
		res.Fail(wayland.DataSourceErrorInvalidSource, "the source is for dragging")
	} else {
		d.seat.setSelection(source)
	}
}

// offerSelection sees that the client with the keyboard knows the selection.
func (s *Seat) offerSelection(focus *surface) {
	if focus != nil && focus.client == s.clipboard.offeredTo {
		return
	}
	if s.clipboard.offeredTo = nil; focus != nil && !focus.client.full() {
		s.clipboard.offeredTo = focus.client
		for _, device := range focus.client.dataDevices {
			s.offerOn(device)
		}
	}
}

func (s *Seat) offerOn(device *wayland.DataDevice) {
	var res *wayland.DataOffer
	if selected := s.clipboard.selection; selected != nil {
		res = device.SendDataOffer()
		res.Handler = dataOffer{s, res, s.clipboard.generation}
		for _, mimeType := range selected.types() {
			res.SendOffer(mimeType)
		}
	}
	device.SendSelection(res)
}

// dataOffer names its selection by number, so that an old one keeps no text alive.
type dataOffer struct {
	seat       *Seat
	res        *wayland.DataOffer
	generation int
}

func (o dataOffer) Receive(mimeType string, fd int) {
	if c := &o.seat.clipboard; c.generation == o.generation && slices.Contains(c.selection.types(), mimeType) {
		c.selection.send(mimeType, fd)
	}
}

func (dataOffer) Accept(uint32, string) {}

func (o dataOffer) Finish() {
	o.res.Fail(wayland.DataOfferErrorInvalidFinish, "the offer is not of a drag")
}

func (o dataOffer) SetActions(_, _ uint32) {
	o.res.Fail(wayland.DataOfferErrorInvalidOffer, "the offer is not of a drag")
}
