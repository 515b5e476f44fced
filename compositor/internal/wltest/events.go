package wltest

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Event is an event without its serial and time. An FD in it lasts only for OnEvent.
type Event struct {
	On   *Object
	Name string
	Args []any
}

// String returns such as "wl_pointer.enter editor 10 20".
func (e Event) String() string {
	text := e.On.Label + "." + e.Name
	for _, arg := range e.Args {
		switch v := arg.(type) {
		case FD:
		case *Object:
			if v == nil {
				v = &Object{Label: "nil"}
			}
			text += " " + v.Label
		default:
			text += fmt.Sprint(" ", v)
		}
	}
	return text
}

// Take makes a round trip and forgets all events so far. It returns those whose
// text starts with one of the prefixes.
func (c *Client) Take(prefixes ...string) (texts []string) {
	c.t.Helper()
	if !c.Sync() {
		c.t.Fatalf("the client was disconnected: %s: %s", c.Failure, c.Reason)
	}
	for _, e := range c.events {
		text := e.String()
		if slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(text, p) }) {
			texts = append(texts, text)
		}
	}
	c.events = nil
	return texts
}

// Until reads events until done says so, and reports false if the server hangs up first.
func (c *Client) Until(done func() bool) bool {
	c.t.Helper()
	for !done() {
		if len(c.in) >= 8 && len(c.in) >= int(order.Uint32(c.in[4:])>>16) {
			c.handle(c.decode())
		} else if !c.read() {
			return false
		}
	}
	return true
}

func (c *Client) read() bool {
	var data, control [4096]byte
	_ = c.Socket.SetReadDeadline(time.Now().Add(Patience))
	n, controlSize, _, _, err := c.Socket.ReadMsgUnix(data[:], control[:])
	if errors.Is(err, os.ErrDeadlineExceeded) {
		c.t.Fatalf("the server says nothing")
	} else if err != nil {
		return false
	}
	c.in = append(c.in, data[:n]...)
	messages, _ := unix.ParseSocketControlMessage(control[:controlSize])
	for _, m := range messages {
		fds, _ := unix.ParseUnixRights(&m)
		c.fds = append(c.fds, fds...)
	}
	return true
}

func (c *Client) word() (w uint32) {
	w, c.in = order.Uint32(c.in), c.in[4:]
	return w
}

func (c *Client) decode() Event {
	o := c.objects[c.word()]
	if o == nil {
		c.t.Fatalf("an event came for an object that is gone")
	}
	m := o.Events[c.word()&0xffff]
	if m.Since > o.Version {
		c.t.Fatalf("%s.%s came at version %d", o.Name, m.Name, o.Version)
	}
	e := Event{On: o, Name: m.Name}
	for _, a := range m.Args {
		switch value := c.decodeArg(a, o); a.Name {
		case "serial":
			o.Serial = uint32(value.(int))
		case "time", "callback_data":
		default:
			e.Args = append(e.Args, value)
		}
	}
	return e
}

func (c *Client) decodeArg(a Arg, on *Object) any {
	if a.Type == "fd" {
		fd := c.fds[0]
		c.fds = c.fds[1:]
		return FD(fd)
	}
	w := c.word()
	switch a.Type {
	case "int":
		return int(int32(w))
	case "fixed":
		return float64(int32(w)) / 256
	case "object":
		return c.objects[w]
	case "new_id":
		return c.add(w, a.Interface, on.Version)
	case "string":
		text := strings.TrimSuffix(string(c.in[:w]), "\x00")
		c.in = c.in[(w+3)&^3:]
		return text
	case "array":
		words := make([]uint32, w/4)
		for i := range words {
			words[i] = c.word()
		}
		return words
	}
	return int(w)
}

func (c *Client) handle(e Event) {
	switch e.On.Name + "." + e.Name {
	case "wl_display.error":
		c.Failure, c.Reason = fmt.Sprint("destroyed ", e.Args[1]), e.Args[2].(string)
		if o := e.Args[0].(*Object); o != nil {
			c.Failure = fmt.Sprint(o.Name, " ", e.Args[1])
		}
	case "wl_display.delete_id":
		delete(c.objects, uint32(e.Args[0].(int)))
		return
	case "wl_registry.global":
		name := e.Args[1].(string)
		c.names[name], c.Globals[name] = uint32(e.Args[0].(int)), e.Args[2].(int)
	case "xdg_wm_base.ping":
		e.On.Do("pong", e.On.Serial)
	}
	if e.On.Label != "" {
		c.events = append(c.events, e)
	}
	if c.OnEvent != nil {
		c.OnEvent(e)
	}
	for _, arg := range e.Args {
		if fd, ok := arg.(FD); ok {
			_ = unix.Close(int(fd))
		}
	}
}
