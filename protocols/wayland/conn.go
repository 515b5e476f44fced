package wayland

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"slices"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// MaxMessage is the size of the largest message in bytes, as in libwayland.
const MaxMessage = 4096

const (
	headerSize = 8
	// maxRights is how many descriptors libwayland takes in one read.
	maxRights = 28
	// kernelRights is how many descriptors Linux lets one write carry.
	kernelRights = 253
)

// Limits bound what a client can make the server hold. A client that passes one
// is failed with no_memory.
type Limits struct {
	Objects     int // live objects
	Descriptors int // received but not used, and likewise sent but not read
	Queue       int // bytes of events that the socket had no room for
}

// Conn is the connection to one client.
type Conn struct {
	socket  *net.UnixConn
	raw     syscall.RawConn
	fd      int // the socket's, or -1 once that is closed
	limits  Limits
	display *display
	globals []Global
	err     error

	objects map[uint32]resource
	nextID  uint32      // of objects that the server makes
	freeIDs []uint32    // likewise
	spare   []*Callback // finished ones, to be used again

	request decoder
	control [unix.SizeofCmsghdr + 4*(kernelRights+1)]byte
	buffer  []byte // in lies within it
	in      []byte
	inFDs   []int

	out     []byte
	outFDs  []queuedFD
	written int // bytes that the socket has taken
	sentFDs int // since the socket was last seen empty
}

// queuedFD is a descriptor and the place in the stream where its message starts.
type queuedFD struct{ fd, at int }

// NewConn serves the globals on socket, which it then owns.
func NewConn(socket *net.UnixConn, limits Limits, globals []Global) (*Conn, error) {
	raw, err := socket.SyscallConn()
	if err != nil {
		return nil, errors.Join(err, socket.Close())
	}
	c := &Conn{
		socket: socket, raw: raw, limits: limits, globals: globals, display: new(display),
		objects: map[uint32]resource{}, nextID: firstServerID, buffer: make([]byte, 2*MaxMessage),
	}
	if err := raw.Control(func(fd uintptr) { c.fd = int(fd) }); err != nil {
		return nil, errors.Join(err, socket.Close())
	}
	c.add(c.display, displayID, 1)
	return c, nil
}

// Err returns why the connection is of no more use: an *Error if the client was
// at fault, or io.EOF if it hung up. The owner should then Flush and Close.
func (c *Conn) Err() error { return c.err }

func (c *Conn) end(err error) {
	if c.err == nil {
		c.err = err
	}
}

// PID returns the process that connected, or 0 if it cannot be seen from here.
func (c *Conn) PID() (pid int) {
	if cred, err := unix.GetsockoptUcred(c.fd, unix.SOL_SOCKET, unix.SO_PEERCRED); err == nil {
		pid = int(cred.Pid)
	}
	return pid
}

// WaitReadable waits until Dispatch has something to read. Any goroutine may
// call it; it fails once the connection is closed.
func (c *Conn) WaitReadable() error { return c.raw.Read(readable) }

// WaitWritable is like WaitReadable, for Flush.
func (c *Conn) WaitWritable() error { return c.raw.Write(writable) }

func readable(fd uintptr) bool { return ready(fd, unix.POLLIN) }

func writable(fd uintptr) bool { return ready(fd, unix.POLLOUT) }

func ready(fd uintptr, events int16) bool {
	n, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: events}}, 0)
	return n > 0 || err != nil
}

// Dispatch handles one request, and reports whether there was one.
func (c *Conn) Dispatch() bool {
	for c.err == nil {
		if len(c.in) >= headerSize {
			id, word := order.Uint32(c.in), order.Uint32(c.in[4:])
			size := int(word >> 16)
			if size < headerSize || size > MaxMessage || size%4 != 0 {
				c.display.Fail(errorInvalidMethod, "a message of %d bytes", size)
				return false
			}
			if size <= len(c.in) {
				body := c.in[headerSize:size]
				c.in = c.in[size:]
				c.handle(id, uint16(word), body)
				return true
			}
		}
		if !c.read() {
			break
		}
	}
	return false
}

func (c *Conn) handle(id uint32, opcode uint16, body []byte) {
	target, ok := c.objects[id]
	if !ok {
		c.display.Fail(errorInvalidObject, "there is no object %d", id)
		return
	}
	c.request = decoder{target: target.object(), opcode: opcode, body: body}
	defer func() { closeAll(c.request.lent) }()
	target.dispatch(&c.request)
}

// read takes what the socket has, and reports whether that was anything.
func (c *Conn) read() bool {
	kept := copy(c.buffer, c.in)
	n, controlSize, flags, err := receive(c.fd, c.buffer[kept:], c.control[:])
	c.in = c.buffer[:kept+n]
	c.inFDs = append(c.inFDs, rights(c.control[:controlSize])...)
	switch {
	case errors.Is(err, unix.EAGAIN):
	case err != nil || n == 0:
		c.end(io.EOF)
	case flags&unix.MSG_CTRUNC != 0 || len(c.inFDs) > c.limits.Descriptors:
		c.FailLimit("unused descriptors", c.limits.Descriptors)
	}
	return n > 0
}

// receive is unix.Recvmsg without the sender's address, which that allocates.
func receive(fd int, data, control []byte) (n, controlSize, flags int, err error) {
	part := unix.Iovec{Base: &data[0]}
	part.SetLen(len(data))
	header := unix.Msghdr{Iov: &part, Iovlen: 1, Control: &control[0]}
	header.SetControllen(len(control))
	size, _, errno := unix.Syscall(unix.SYS_RECVMSG, uintptr(fd), uintptr(unsafe.Pointer(&header)), unix.MSG_DONTWAIT|unix.MSG_CMSG_CLOEXEC)
	if errno != 0 {
		return 0, 0, 0, errno
	}
	return int(size), int(header.Controllen), int(header.Flags), nil
}

func rights(control []byte) (fds []int) {
	messages, _ := unix.ParseSocketControlMessage(control) // the kernel wrote them
	for _, m := range messages {
		some, _ := unix.ParseUnixRights(&m) // other kinds carry no descriptors
		fds = append(fds, some...)
	}
	return fds
}

// Flush writes the queued events, and reports whether the socket took them all.
func (c *Conn) Flush() bool {
	for len(c.out) > 0 {
		data, fds := c.nextWrite()
		var control []byte
		if len(fds) > 0 {
			control = unix.UnixRights(fds...)
		}
		n, err := unix.SendmsgN(c.fd, data, control, nil, unix.MSG_DONTWAIT|unix.MSG_NOSIGNAL)
		if err != nil {
			if !errors.Is(err, unix.EAGAIN) {
				c.end(io.EOF)
			}
			return false
		}
		closeAll(fds)
		c.outFDs = c.outFDs[len(fds):]
		c.sentFDs += len(fds)
		c.written += n
		if n == len(c.out) {
			c.out = c.out[:0] // the next events take the same memory
		} else {
			c.out = c.out[n:]
		}
	}
	return true
}

// nextWrite returns no more than libwayland takes in one read, with the
// descriptors of the messages that start in it.
func (c *Conn) nextWrite() (data []byte, fds []int) {
	size := min(len(c.out), MaxMessage)
	for _, q := range c.outFDs {
		if len(fds) == maxRights || q.at-c.written >= size {
			size = min(size, q.at-c.written)
			break
		}
		fds = append(fds, q.fd)
	}
	return c.out[:size], fds
}

// Unread returns a measure of what lies in the socket. It falls as the client
// reads, down to 0.
func (c *Conn) Unread() (n int) {
	n, _ = unix.IoctlGetInt(c.fd, unix.SIOCOUTQ)
	return n
}

// UnreadDescriptors returns how many sent descriptors the client may have yet to read.
func (c *Conn) UnreadDescriptors() int {
	if c.sentFDs > 0 && c.Unread() == 0 {
		c.sentFDs = 0
	}
	return c.sentFDs + len(c.outFDs)
}

// FailLimit ends a client that wants more than limit of something.
func (c *Conn) FailLimit(what string, limit int) {
	c.display.Fail(errorNoMemory, "over the limit of %d %s", limit, what)
}

// FailInternal ends a client for a fault of the server's.
func (c *Conn) FailInternal(cause error) {
	c.display.Fail(errorImplementation, "%v", cause)
}

// Close hangs up and destroys every object, in no order that OnDestroy may rely
// on. If one of those panics, calling Close again destroys the rest.
func (c *Conn) Close() {
	c.end(net.ErrClosed)
	_ = c.socket.Close() // nothing is buffered in it
	c.fd = -1
	closeAll(c.inFDs)
	for _, q := range c.outFDs {
		_ = unix.Close(q.fd)
	}
	c.in, c.inFDs, c.out, c.outFDs = nil, nil, nil, nil
	for _, id := range slices.Backward(slices.Sorted(maps.Keys(c.objects))) {
		if r, ok := c.objects[id]; ok {
			r.object().Destroy()
		}
	}
}

func closeAll(fds []int) {
	for _, fd := range fds {
		_ = unix.Close(fd)
	}
}

// Error is a protocol error that was sent to the client.
type Error struct {
	Interface string
	Code      uint32
	Message   string
}

func (e *Error) Error() string {
	return fmt.Sprintf("%s error %d: %s", e.Interface, e.Code, e.Message)
}
