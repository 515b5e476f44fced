package vnc

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"net"
	"os"
	"sync"
	"time"

	"usher/internal/geom"
	"usher/vnc/internal/encode"
)

// maxStaleRects is how many rectangles a viewer's stale pixels have before they become one.
const maxStaleRects = 64

var errFault = errors.New("the server failed")

// viewer is a connection after its handshake. One goroutine reads its messages,
// one writes its updates, and with control one follows the clipboard.
type viewer struct {
	server  *Server
	conn    net.Conn
	control bool
	desktop Desktop

	// due and copied wake the goroutines of updates and of the clipboard.
	due, copied chan struct{}

	// wire is held while a message is made and written, which may take long. Only
	// this viewer's goroutines take it, and take it before mu.
	wire sync.Mutex
	sending

	// mu is never held for long, as the desktop takes it.
	mu sync.Mutex
	wanted
}

// sending is what the viewer understands and what it has been told.
type sending struct {
	encoder  *encode.Encoder
	supports map[encode.Encoding]bool
	size     image.Point
	screenID uint32
	resizes  []resize // the answers that wait for an update
	cursor   []byte   // the rectangle that was last sent
	unfenced int      // bytes since the last fence
	clipboard

	// These keep their memory from one update to the next.
	parts, pieces []image.Rectangle
	picture       image.RGBA
	out           []byte
}

// wanted is what the viewer has asked for, and what it has yet to be told.
type wanted struct {
	requested  bool
	request    image.Rectangle
	continuous bool
	area       image.Rectangle // of continuous updates
	fences     int             // that it has yet to answer

	stale              geom.Region
	newSize, newCursor bool
	askedSize          bool // it is to be told the size even if that is the same
}

func newViewer(s *Server, conn net.Conn, control bool) *viewer {
	return &viewer{
		server: s, conn: conn, control: control, due: make(chan struct{}, 1), copied: make(chan struct{}, 1),
		sending: sending{encoder: encode.New(), screenID: 1, clipboard: clipboard{caps: defaultCaps}},
	}
}

// serve returns once ctx has ended, which any of the viewer's errors sees to.
func (v *viewer) serve(ctx context.Context, end context.CancelCauseFunc, d Door) {
	v.desktop = d.Open(ctx, v.control, v.changed)
	defer v.desktop.Close()
	v.size = v.desktop.Size()
	v.changed(Change{Damage: []image.Rectangle{{Max: v.size}}})
	init, _ := binary.Append(appendPoint(nil, v.size), be, encode.Native) // its size is fixed
	if err := v.write(appendString(init, d.Name)); err != nil {
		end(err)
		return
	}
	jobs := []func(context.Context) error{v.readMessages, v.writeUpdates}
	if v.control {
		jobs = append(jobs, v.followClipboard)
	}
	var running sync.WaitGroup
	for _, job := range jobs {
		running.Go(func() {
			defer func() {
				if cause := recover(); cause != nil {
					end(fmt.Errorf("%w: %v", errFault, cause))
				}
			}()
			end(job(ctx))
		})
	}
	running.Wait()
}

func appendPoint(out []byte, p image.Point) []byte {
	return be.AppendUint16(be.AppendUint16(out, uint16(p.X)), uint16(p.Y))
}

func (v *viewer) changed(c Change) {
	if c.Clipboard {
		wake(v.copied)
	}
	v.want(func(w *wanted) {
		for _, r := range c.Damage {
			w.stale.Cover(r, maxStaleRects)
		}
		w.newSize, w.newCursor = w.newSize || c.Size, w.newCursor || c.Cursor
	})
}

// want changes what is wanted, and wakes the writer if that may give it work.
func (v *viewer) want(change func(*wanted)) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if change(&v.wanted); v.ready() && (len(v.stale) > 0 || v.newSize || v.newCursor) {
		wake(v.due)
	}
}

func wake(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// whenWoken calls f with each waking, until it fails or ctx ends.
func whenWoken(ctx context.Context, c <-chan struct{}, f func() error) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-c:
			if err := f(); err != nil {
				return err
			}
		}
	}
}

// write needs the wire.
func (v *viewer) write(data []byte) error {
	if len(data) == 0 {
		return nil
	}
	if err := v.conn.SetWriteDeadline(time.Now().Add(writeTimeout)); err != nil {
		return err
	}
	v.unfenced += len(data)
	// A viewer that has hung up may have sent keys that are yet to be read, and
	// the reader will end it after those.
	if _, err := v.conn.Write(data); errors.Is(err, os.ErrDeadlineExceeded) {
		return err
	}
	return nil
}
