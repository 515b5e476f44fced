package wayland

import (
	"errors"
	"io"
	"net"
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

var testLimits = Limits{Objects: 50, Descriptors: 100, Queue: 1 << 20}

// pair returns a connection that offers globals, and the client's end of it.
func pair(t *testing.T, globals ...Global) (*Conn, *net.UnixConn) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	check(t, err)
	var ends [2]*net.UnixConn
	for i, fd := range fds {
		file := os.NewFile(uintptr(fd), "socket")
		end, err := net.FileConn(file)
		check(t, errors.Join(err, file.Close()))
		ends[i] = end.(*net.UnixConn)
	}
	c, err := NewConn(ends[0], testLimits, globals)
	check(t, err)
	t.Cleanup(func() {
		c.Close()
		_ = ends[1].Close()
	})
	return c, ends[1]
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func message(id, opcode uint32, words ...uint32) (data []byte) {
	for _, word := range append([]uint32{id, uint32(8+4*len(words))<<16 | opcode}, words...) {
		data = order.AppendUint32(data, word)
	}
	return data
}

// bind makes the registry as object 2, and binds a global as object 3.
func bind(number uint32, g Global) []byte {
	words := []uint32{number, uint32(len(g.name) + 1)}
	for name := []byte(g.name + "\x00\x00\x00\x00"); len(name) >= 4; name = name[4:] {
		words = append(words, order.Uint32(name))
	}
	return append(message(1, 1, 2), message(2, 0, append(words, g.version, 3)...)...)
}

func feed(t *testing.T, c *Conn, client *net.UnixConn, data []byte, fds ...int) {
	t.Helper()
	var control []byte
	if len(fds) > 0 {
		control = unix.UnixRights(fds...)
	}
	_, _, err := client.WriteMsgUnix(data, control, nil)
	check(t, err)
	for c.Dispatch() {
		continue
	}
}

type poolWriter struct{}

func (poolWriter) CreatePool(_ *ShmPool, fd int, size int32) {
	_, _ = unix.Write(fd, []byte{byte(size)})
}

func TestARequestMayComeInPiecesAndItsDescriptorIsOnlyLent(t *testing.T) {
	shm := NewGlobal(func(o *Shm) { o.Handler = poolWriter{} })
	c, client := pair(t, shm)
	r, w, err := os.Pipe()
	check(t, err)
	data := append(bind(1, shm), message(3, 0, 4, 'x')...)
	feed(t, c, client, data[:1], int(w.Fd()))
	check(t, w.Close())
	for i := 1; i < len(data); i++ {
		feed(t, c, client, data[i:i+1])
	}
	got, err := io.ReadAll(r)
	if check(t, errors.Join(err, c.Err(), r.Close())); string(got) != "x" {
		t.Errorf("the handler wrote %q", got)
	}
}

func TestDescriptorsArriveInPortionsThatLibwaylandTakesAndNeverLate(t *testing.T) {
	var keyboard *Keyboard
	global := NewGlobal(func(o *Keyboard) { keyboard = o })
	c, client := pair(t, global)
	feed(t, c, client, bind(1, global))
	c.out = nil
	const events, size = 90, 16
	for range events {
		keyboard.SendKeymap(1, int(os.Stdin.Fd()), 0)
	}
	if !c.Flush() || c.UnreadDescriptors() != events {
		t.Fatalf("%d descriptors were sent: %v", c.UnreadDescriptors(), c.Err())
	}
	for bytes, fds := 0, 0; bytes < events*size; {
		control := make([]byte, unix.CmsgSpace(4*maxRights))
		n, controlSize, flags, _, err := client.ReadMsgUnix(make([]byte, MaxMessage), control)
		check(t, err)
		got := rights(control[:controlSize])
		closeAll(got)
		if bytes, fds = bytes+n, fds+len(got); flags&unix.MSG_CTRUNC != 0 || fds < bytes/size {
			t.Fatalf("%d descriptors came with %d events", fds, bytes/size)
		}
	}
	if n := c.UnreadDescriptors(); n != 0 {
		t.Errorf("%d descriptors count as unread", n)
	}
}

func TestAnObjectEndsOnceAndThenSendsNothing(t *testing.T) {
	var buffer *Buffer
	ended := 0
	global := NewGlobal(func(o *Buffer) { buffer, o.OnDestroy = o, func() { ended++ } })
	c, client := pair(t, global)
	feed(t, c, client, bind(1, global))
	c.out = nil
	feed(t, c, client, message(3, 0))
	if buffer.SendRelease(); string(c.out) != string(message(1, 1, 3)) {
		t.Errorf("got %v, want only delete_id", c.out)
	}
	if c.Close(); ended != 1 {
		t.Errorf("it ended %d times", ended)
	}
}

// FuzzDispatch sends any bytes to an object of any interface that has requests.
func FuzzDispatch(f *testing.F) {
	globals := []Global{
		inert[Compositor](), inert[Surface](), inert[Region](), inert[Subcompositor](), inert[Subsurface](),
		inert[Shm](), inert[ShmPool](), inert[Buffer](), inert[Output](), inert[Seat](), inert[Pointer](),
		inert[DataDeviceManager](), inert[DataDevice](), inert[DataSource](), inert[DataOffer](),
		inert[WmBase](), inert[Positioner](), inert[XdgSurface](), inert[Toplevel](), inert[Popup](),
		inert[Viewporter](), inert[Viewport](), inert[XdgOutputManager](), inert[DecorationManager](),
		inert[TextInputManager](), inert[TextInput](), inert[KdeDecorationManager](),
	}
	for i := range globals {
		f.Add(uint8(i), append(message(3, 0, 4), message(3, 2, 4, 'a')...))
		f.Add(uint8(i), message(3, 2, 1<<32-1, 0))
	}
	f.Fuzz(func(t *testing.T, which uint8, data []byte) {
		c, client := pair(t, globals...)
		n := int(which) % len(globals)
		feed(t, c, client, append(bind(uint32(n+1), globals[n]), data[:min(len(data), 3*MaxMessage)]...), int(os.Stdin.Fd()))
		if fault, ok := errors.AsType[*Error](c.Err()); c.Err() != nil && (!ok || fault.Code == errorImplementation) {
			t.Errorf("the connection ended with %v", c.Err())
		}
		if len(c.objects) > testLimits.Objects+1 {
			t.Errorf("%d objects are alive", len(c.objects))
		}
	})
}

func inert[T any, P pointerTo[T]]() Global { return NewGlobal(func(P) {}) }
