package wayland

import (
	"bytes"
	"encoding/binary"
	"fmt"
)

var order = binary.NativeEndian

// Fixed is a number in 256ths.
type Fixed int32

// decoder reads the arguments of one request. A bad one fails the client and
// reads as zero, so that callers check only once, with end.
type decoder struct {
	target  *Object
	opcode  uint16
	request string
	body    []byte
	lent    []int
}

func (d *decoder) fail(code uint32, format string, args ...any) {
	o := d.target
	o.conn.display.Fail(code, "%s@%d.%s: %s", o.name, o.id, d.request, fmt.Sprintf(format, args...))
}

func (d *decoder) unknown() {
	d.request = fmt.Sprint(d.opcode)
	d.fail(errorInvalidMethod, "there is no such request")
}

func (d *decoder) begin(request string, since uint32) {
	d.request = request
	if d.target.version < since {
		d.fail(errorInvalidMethod, "needs version %d, and the object has %d", since, d.target.version)
	}
}

// end reports whether the request was sound.
func (d *decoder) end() bool {
	if len(d.body) > 0 {
		d.fail(errorInvalidMethod, "%d bytes too long", len(d.body))
	}
	return d.target.conn.err == nil
}

func (d *decoder) uint() uint32 {
	if len(d.body) < 4 {
		d.fail(errorInvalidMethod, "an argument is missing")
		return 0
	}
	v := order.Uint32(d.body)
	d.body = d.body[4:]
	return v
}

func (d *decoder) int() int32 { return int32(d.uint()) }

func (d *decoder) fixed() Fixed { return Fixed(d.uint()) }

func (d *decoder) string(nullable bool) string {
	size := int(d.uint())
	if size == 0 && nullable {
		return ""
	}
	if size <= 0 || size > len(d.body) || bytes.IndexByte(d.body, 0) != size-1 {
		d.fail(errorInvalidMethod, "no string of %d bytes follows", size)
		return ""
	}
	text := string(d.body[:size-1])
	d.body = d.body[padded(size):]
	return text
}

func (d *decoder) fd() int {
	c := d.target.conn
	if len(c.inFDs) == 0 {
		d.fail(errorInvalidMethod, "a descriptor is missing")
		return -1
	}
	fd := c.inFDs[0]
	c.inFDs = c.inFDs[1:]
	d.lent = append(d.lent, fd)
	return fd
}

// create reads a new id and gives it to r.
func (d *decoder) create(r resource, version uint32) {
	c, id := d.target.conn, d.uint()
	if _, used := c.objects[id]; used || id == 0 || id >= firstServerID {
		d.fail(errorInvalidObject, "%d is not a free id", id)
		return
	}
	c.add(r, id, version)
}

func newArg[T any, P pointerTo[T]](d *decoder) P {
	r := fresh[T, P](d.target.conn)
	d.create(r, d.target.version)
	return r
}

func objectArg[P resource](d *decoder, nullable bool) P {
	id := d.uint()
	r, ok := d.target.conn.objects[id].(P)
	if !ok && (id != 0 || !nullable) {
		name, _ := r.spec()
		d.fail(errorInvalidObject, "object %d is no %s", id, name)
	}
	return r
}

func padded(size int) int { return (size + 3) &^ 3 }
