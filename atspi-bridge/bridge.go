// Package atspibridge turns the accessibility trees of a seat's applications
// into trees of meaningful elements, with boxes in screen pixels.
//
// It has two halves. A helper, which is this same executable, runs inside the
// sandbox. It stands in for AT-SPI's bus launcher and registry, keeps a cache
// of each application's tree, and reads again only what an event named or what
// lies under changed pixels. A Bridge runs in the daemon. It starts the bus and
// the helper when something first connects, speaks JSON lines to the helper,
// and trusts nothing that comes back.
package atspibridge

import (
	"context"
	"errors"
	"fmt"
	"image"
	"net"
	"os"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// Process is a program that runs in the sandbox.
type Process interface {
	Done() <-chan struct{}
	Kill()
}

// Options connects a Bridge to its sandbox.
type Options struct {
	// Listener is bound at BusPath. The Bridge closes it.
	Listener *net.UnixListener
	// Self is the path of this executable in the sandbox.
	Self string
	// Run starts the program at path in the sandbox, with socket as descriptor 3.
	Run func(ctx context.Context, path string, argv []string, socket *os.File) (Process, error)
	// Died, if set, hears in a few sentences what has become of the "bus" or the "bridge" that
	// has died. It must not block.
	Died func(part, news string)
}

// Bridge reads the trees of one seat. Its methods are safe for concurrent use.
type Bridge struct {
	options  Options
	listener *os.File
	ctx      context.Context
	cancel   context.CancelFunc
	stopped  chan struct{}

	mu     sync.Mutex // held for a whole exchange with the helper
	onBus  bool
	busErr error
	link   *link // nil while there is no helper
	// restarts are the helper's, and resting is set while it waits for the next.
	restarts *rate.Limiter
	resting  bool
}

// New returns a Bridge that has started nothing yet.
func New(o Options) (*Bridge, error) {
	defer o.Listener.Close()
	listener, err := o.Listener.File()
	if err != nil {
		return nil, fmt.Errorf("keep the bus's socket: %w", err)
	}
	b := &Bridge{options: o, listener: listener, stopped: make(chan struct{}), restarts: newRestarts()}
	b.ctx, b.cancel = context.WithCancel(context.Background())
	go b.serveBus()
	return b, nil
}

// Read returns a tree for each window of the request, in the same order.
func (b *Bridge) Read(ctx context.Context, r Request) ([]Tree, error) {
	answer, err := b.exchange(ctx, question{Read: &r})
	if errors.Is(err, errNoBus) {
		return make([]Tree, len(r.Windows)), nil
	}
	if err != nil {
		return nil, err
	}
	return vet(answer.Trees, r.Windows)
}

// SetValue moves the slider or spin button with that ID.
func (b *Bridge) SetValue(ctx context.Context, id string, value float64) error {
	_, err := b.exchange(ctx, question{ID: id, SetValue: &value})
	return err
}

// Activate starts the default action of the element with that ID, and does not
// wait for it.
func (b *Bridge) Activate(ctx context.Context, id string) error {
	_, err := b.exchange(ctx, question{ID: id, Activate: true})
	return err
}

// Reveal asks the application to scroll the element with that ID into view. It
// fails where the toolkit cannot.
func (b *Bridge) Reveal(ctx context.Context, id string) error {
	_, err := b.exchange(ctx, question{ID: id, Reveal: true})
	return err
}

// CoverAt returns what a click on a pixel would reach in place of the element of
// a web page with that ID, or nil if it would reach the element. Chromium finds
// that out only after it has answered, so ask twice, with a pause between.
func (b *Bridge) CoverAt(ctx context.Context, id string, pixel image.Point) (*Cover, error) {
	answer, err := b.exchange(ctx, question{ID: id, CoverAt: &pixel})
	return answer.Cover, err
}

// Close ends the bus and the helper.
func (b *Bridge) Close() {
	b.cancel()
	// Closing it now would race with a restart of the bus, which hands its descriptor on.
	_ = b.listener.SetReadDeadline(time.Unix(1, 0))
	<-b.stopped
	_ = b.listener.Close()
}

// exchange asks the helper. A caller that gives up leaves the exchange to
// finish by itself, so that the next one starts in step.
func (b *Bridge) exchange(ctx context.Context, q question) (answer, error) {
	var a answer
	done := make(chan error, 1)
	go func() { done <- b.ask(q, &a) }()
	select {
	case err := <-done:
		return a, err
	case <-ctx.Done():
		return answer{}, ctx.Err()
	}
}

func (b *Bridge) ask(q question, a *answer) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.busErr != nil {
		return b.busErr
	}
	if b.link != nil && b.link.dead() {
		b.replaceHelper()
	}
	if err := b.needHelper(); err != nil {
		return err
	}
	if err := b.link.ask(q, a); err != nil {
		b.replaceHelper()
		return fmt.Errorf("the accessibility helper failed: %w", err)
	}
	if a.Error != "" {
		return fmt.Errorf("%.200q", a.Error)
	}
	return nil
}
