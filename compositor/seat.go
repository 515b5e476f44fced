package compositor

import (
	"errors"
	"fmt"
	"image"
	"log/slog"
	"net"
	"os"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"usher/compositor/internal/layout"
)

// Options are the settings of a seat.
type Options struct {
	Size image.Point  // of the screen
	Log  *slog.Logger // hears why a client was disconnected; may be nil
}

// Seat is one desktop.
type Seat struct {
	log      *slog.Logger
	born     time.Time
	patience time.Duration
	turn     chan struct{} // full while a task runs; unlike a mutex, it serves those who wait in order
	closed   chan struct{}
	running  sync.WaitGroup

	// The rest belongs to the task whose turn it is.
	screen        image.Rectangle
	closing       bool
	listeners     []*net.UnixListener
	clients       []*client
	pixels, pools quota
	budget        *rate.Limiter // of microseconds for backlogs; safe from any goroutine
	serial        uint32
	lastID        ID

	toplevels []*toplevel           // mapped or not
	popups    []*popup              // likewise
	stack     layout.Stack[*window] // the mapped windows
	focus     *window
	grabs     []*popup // each the parent of the next

	dirty bool // the scene may be out of date
	arrangement
	spare    arrangement // the one before, whose memory the next takes
	watchers []*watcher
	exposure exposure

	news      News // that followers have yet to hear
	followers []*follower

	pointer   pointer
	cursor    cursor
	keyboard  keyboard
	touch     touchscreen
	grabbed   *grabbed    // nil unless something is being dragged
	gripped   *windowGrab // the latest, until it has nothing left to do
	intent    intent
	exports   []*export
	clipboard clipboard
	primary   clipboard
	pastes    []*os.File // pipes that our own clipboard text is being written to
	frames    frameClock
	pings     []*ping
	x11       *xwayland // nil unless an X server runs
}

// New returns an empty seat, which must be closed. It costs no goroutine until
// it serves.
func New(o Options) *Seat {
	s := &Seat{
		screen: image.Rectangle{Max: o.Size}, log: o.Log, born: time.Now(), patience: stallTimeout,
		turn: make(chan struct{}, 1), closed: make(chan struct{}),
		pixels: quota{what: "pixels in a seat", limit: maxSeatPixels},
		budget: newWorkBudget(),
		pools:  quota{what: "pools in a seat", limit: maxSeatPools},
	}
	if s.log == nil {
		s.log = slog.New(slog.DiscardHandler)
	}
	return s
}

// Serve accepts clients in the background until l or the seat is closed. The seat
// owns l, and may serve several listeners.
func (s *Seat) Serve(l *net.UnixListener) {
	err := s.do(func() {
		s.listeners = append(s.listeners, l)
		s.running.Go(func() { s.accept(l) })
	})
	if err != nil {
		_ = l.Close()
	}
}

func (s *Seat) accept(l *net.UnixListener) {
	for {
		socket, err := l.AcceptUnix()
		switch {
		case errors.Is(err, net.ErrClosed):
			_ = s.do(func() { s.listeners = remove(s.listeners, l) })
			return
		case err != nil:
			// The process is out of descriptors, and nothing tells when that ends.
			s.log.Warn("cannot accept a Wayland client", "error", err)
			select {
			case <-time.After(time.Second):
			case <-s.closed:
			}
		case s.do(func() { s.connect(socket) }) != nil:
			_ = socket.Close()
		}
	}
}

// Close disconnects every client and frees the seat. Later calls of any method
// return ErrClosed or zero values.
func (s *Seat) Close() {
	_ = s.do(func() {
		s.closing = true
		s.watchers, s.followers = nil, nil
		s.x11.end()
		for _, l := range s.listeners {
			_ = l.Close()
		}
		for _, c := range slices.Clone(s.clients) {
			s.disconnect(c)
		}
		s.setSelection(nil)
		for _, pipe := range s.pastes {
			_ = pipe.SetDeadline(time.Now())
		}
	})
	s.running.Wait()
}

// do runs f as a task, once no other runs, and returns once clients and watchers
// have been told what it changed.
func (s *Seat) do(f func()) error {
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	if s.closing {
		return ErrClosed
	}
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true)) // a client can truncate the memory that it shares
	err := errors.Join(s.guard(f), s.settle())
	if s.closing {
		s.frames.stop()
		close(s.closed)
	}
	return err
}

// try is do for an f that can fail.
func (s *Seat) try(f func() error) (err error) {
	if failed := s.do(func() { err = f() }); failed != nil {
		return failed
	}
	return err
}

// guard turns a panic into an error.
func (s *Seat) guard(f func()) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the compositor failed: %v", cause)
			s.log.Error("panic in the compositor", "cause", cause, "stack", string(debug.Stack()))
		}
	}()
	f()
	return nil
}

// settle follows every task. It sends what is due, and drops the clients that failed.
func (s *Seat) settle() error {
	for {
		err := s.guard(func() {
			s.update()
			s.announce()
			s.paceFrames()
			s.sendPings()
		})
		for _, c := range s.clients {
			c.flush()
		}
		failed := slices.IndexFunc(s.clients, func(c *client) bool { return c.conn.Err() != nil })
		if failed < 0 {
			return err
		}
		s.disconnect(s.clients[failed])
	}
}

func (s *Seat) nextSerial() uint32 {
	s.serial++
	return s.serial
}

// now is the time stamp of events.
func (s *Seat) now() uint32 { return uint32(time.Since(s.born).Milliseconds()) }

func remove[S ~[]E, E comparable](list S, item E) S {
	return slices.DeleteFunc(list, func(other E) bool { return other == item })
}
