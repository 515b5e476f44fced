package wayland

// The numbers of wl_display and wl_registry.
const (
	requestSync        = 0
	requestGetRegistry = 1
	eventError         = 0
	eventDeleteID      = 1

	requestBind = 0
	eventGlobal = 0

	errorInvalidObject  = 0
	errorInvalidMethod  = 1
	errorNoMemory       = 2
	errorImplementation = 3
)

// Global is an interface that a client can bind.
type Global struct {
	name    string
	version uint32
	create  func() resource
	bind    func(resource)
}

// NewGlobal offers the interface of bind's argument, at the version of its binding.
func NewGlobal[T any, P pointerTo[T]](bind func(P)) Global {
	name, version := P(nil).spec()
	return Global{
		name: name, version: version,
		create: func() resource { return P(new(T)) },
		bind:   func(r resource) { bind(r.(P)) },
	}
}

type display struct{ Object }

func (*display) spec() (string, uint32) { return "wl_display", 1 }

func (o *display) dispatch(d *decoder) {
	switch d.opcode {
	case requestSync:
		d.begin("sync", 1)
		if callback := newArg[Callback](d); d.end() {
			callback.Finish(0)
		}
	case requestGetRegistry:
		d.begin("get_registry", 1)
		if r := newArg[registry](d); d.end() {
			r.announce()
		}
	default:
		d.unknown()
	}
}

// registry names each global by its place in the list, counted from 1.
type registry struct{ Object }

func (*registry) spec() (string, uint32) { return "wl_registry", 1 }

func (o *registry) announce() {
	for i, g := range o.conn.globals {
		e := o.event(eventGlobal, 1)
		e.uint(uint32(i + 1))
		e.string(g.name)
		e.uint(g.version)
		e.send()
	}
}

func (o *registry) dispatch(d *decoder) {
	if d.opcode != requestBind {
		d.unknown()
		return
	}
	d.begin("bind", 1)
	number, name, version := d.uint(), d.string(false), d.uint()
	if number == 0 || int(number) > len(o.conn.globals) {
		o.Fail(errorInvalidObject, "there is no global %d", number)
		return
	}
	g := o.conn.globals[number-1]
	if name != g.name || version == 0 || version > g.version {
		o.Fail(errorInvalidObject, "global %d is %s up to version %d, not %q at version %d", number, g.name, g.version, name, version)
		return
	}
	r := g.create()
	if d.create(r, version); d.end() {
		g.bind(r)
	}
}
