package wayland

import (
	"fmt"
	"strings"
)

const (
	displayID     = 1
	firstServerID = 0xff000000
	maxErrorText  = 512
)

// Object is what the objects of all interfaces have in common.
type Object struct {
	// OnDestroy, if set, runs once when the object ends.
	OnDestroy func()

	conn      *Conn
	name      string
	id        uint32
	version   uint32
	destroyed bool
}

// resource is an object of some interface.
type resource interface {
	object() *Object
	spec() (name string, version uint32)
	dispatch(*decoder)
}

// pointerTo lets generic code make a resource.
type pointerTo[T any] interface {
	*T
	resource
}

func (o *Object) object() *Object { return o }

// Version returns the version of the interface that the client speaks.
func (o *Object) Version() uint32 { return o.version }

// Fail sends a protocol error, after which nothing more is read from the client
// or sent to it. Only the first error counts.
func (o *Object) Fail(code uint32, format string, args ...any) {
	c := o.conn
	if c.err != nil {
		return
	}
	text := fmt.Sprintf(format, args...)
	text = strings.ToValidUTF8(text[:min(len(text), maxErrorText)], "")
	e := c.display.event(eventError, 1)
	e.uint(o.id)
	e.uint(code)
	e.string(text)
	e.enqueue()
	c.err = &Error{Interface: o.name, Code: code, Message: text}
}

// Destroy ends the object. It does nothing the second time.
func (o *Object) Destroy() {
	if o.destroyed {
		return
	}
	o.destroyed = true
	c := o.conn
	delete(c.objects, o.id)
	if o.OnDestroy != nil {
		o.OnDestroy()
	}
	if o.id >= firstServerID {
		c.freeIDs = append(c.freeIDs, o.id)
		return
	}
	e := c.display.event(eventDeleteID, 1)
	e.uint(o.id)
	e.send()
}

func (c *Conn) add(r resource, id, version uint32) {
	name, _ := r.spec()
	*r.object() = Object{conn: c, name: name, id: id, version: version}
	c.objects[id] = r
	if len(c.objects) > c.limits.Objects {
		c.FailLimit("objects", c.limits.Objects)
	}
}

// serverID returns an unused id. libwayland wants them dense.
func (c *Conn) serverID() (id uint32) {
	if last := len(c.freeIDs) - 1; last >= 0 {
		id, c.freeIDs = c.freeIDs[last], c.freeIDs[:last]
		return id
	}
	c.nextID++
	return c.nextID - 1
}
