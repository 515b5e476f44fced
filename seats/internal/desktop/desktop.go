// Package desktop is the running part of a seat: its screen, its sandbox and the
// bridge to its applications' trees. Only the screen is there from the start;
// the sandbox starts with the first command.
package desktop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"log/slog"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	atspi "usher/atspi-bridge"
	"usher/compositor"
	"usher/internal/egress"
	"usher/protocols"
	"usher/sandbox"
	"usher/seats/internal/caps"
	"usher/seats/internal/notifications"
	"usher/seats/internal/outline"
	"usher/seats/internal/output"
	"usher/seats/internal/picture"
	"usher/seats/internal/presets"
	"usher/seats/internal/secrets"
	"usher/seats/internal/settle"
)

// Options describe a desktop.
type Options struct {
	Size image.Point
	Log  *slog.Logger
	// Sandbox gives the seat's own part of the sandbox's options, at each start.
	Sandbox func() (sandbox.Options, error)
	// Layer gives the folder of the seat's own packages, or "", at each start.
	Layer func() string
	// Network serves each life of the sandbox.
	Network *egress.Network
	Caps    *caps.Guard
	Secrets *secrets.Vault
	// Laggard is the last window whose tree a step waited for in vain. Only the running act uses it.
	Laggard compositor.ID
	// LastRef is above every ref of the seat's earlier lives. SaveRefs raises it.
	LastRef  int
	SaveRefs func(last int) error
	// Changed hears that the windows, the activity or Running may have changed. It
	// must not block.
	Changed func()
}

// Desktop is safe for concurrent use.
type Desktop struct {
	Screen *compositor.Seat
	Motion settle.Watcher
	Refs   *outline.Refs
	// Downloads follows the files that browsers save.
	Downloads     Downloads
	Notifications notifications.List
	// Log has the output of the programs that run in the background.
	Log     output.Log
	Crashes Crashes
	Repairs Repairs
	Caps    *caps.Guard
	Secrets *secrets.Vault
	// Laggard is the last window whose tree a step waited for in vain. Only the running act uses it.
	Laggard compositor.ID

	options  Options
	camera   picture.Camera
	sealed   atomic.Pointer[uint64]
	activity atomic.Pointer[protocols.Activity]

	starting sync.Mutex // held while a session starts or ends
	closed   bool
	session  atomic.Pointer[session]

	looking sync.Mutex // orders looks, and guards options.LastRef
	pixels  pixels
	veil    veil
}

// session is one life of the sandbox.
type session struct {
	sandbox *sandbox.Sandbox
	bridge  *atspi.Bridge
	// env is what the sandbox was started with.
	env     []string
	onImage bool
}

// New returns a desktop with an empty screen.
func New(o Options) *Desktop {
	d := &Desktop{Screen: compositor.New(compositor.Options{Size: o.Size, Log: o.Log}), Refs: outline.NewRefs(o.LastRef), Caps: o.Caps, options: o}
	d.Secrets, d.Log.Secrets, d.Notifications.Secrets = o.Secrets, o.Secrets, o.Secrets
	d.Screen.Observe(func(c compositor.Change) {
		d.camera.Note(c.Damage)
		d.Motion.Note(c.Damage, c.Layout)
		if c.Layout {
			o.Changed()
		}
	})
	return d
}

// Size returns the size of the screen.
func (d *Desktop) Size() image.Point { return d.Screen.Scene().Size }

// Paint brings parts of a picture of the screen up to date, all at one moment.
func (d *Desktop) Paint(m *image.RGBA, parts []image.Rectangle) { d.Screen.Paint(m, parts) }

// PNG returns the whole screen, and its size.
func (d *Desktop) PNG() ([]byte, image.Point) { return d.camera.PNG(d) }

// PictureTurn waits until there is room for a picture of any other kind, and keeps it until done.
func (d *Desktop) PictureTurn() (done func()) { return d.camera.Turn() }

// Activity returns what the agent is doing, or nil if it has done nothing yet.
func (d *Desktop) Activity() *protocols.Activity { return d.activity.Load() }

// SetActivity says what the agent is doing, for those who watch.
func (d *Desktop) SetActivity(a protocols.Activity) {
	d.activity.Store(&a)
	d.options.Changed()
}

// News returns lines about the downloads and notifications that no reply has told of.
func (d *Desktop) News(v *outline.View) []string {
	return append(d.Downloads.News(v), d.Notifications.News()...)
}

// SealClipboard notes that what is on the clipboard is a password.
func (d *Desktop) SealClipboard() { d.sealed.Store(new(d.Screen.ClipboardSerial())) }

// ClipboardSealed reports whether the clipboard still has what was sealed.
func (d *Desktop) ClipboardSealed() bool {
	serial := d.sealed.Load()
	return serial != nil && *serial == d.Screen.ClipboardSerial()
}

// Running reports whether the sandbox is up.
func (d *Desktop) Running() bool { return d.running() != nil }

func (d *Desktop) running() *session {
	s := d.session.Load()
	if s == nil {
		return nil
	}
	select {
	case <-s.sandbox.Done():
		return nil
	default:
		return s
	}
}

// Run starts a program in the sandbox, and the sandbox first if it is not up.
// It closes the files for the program's output.
func (d *Desktop) Run(ctx context.Context, argv []string, stdout, stderr *os.File) (*sandbox.Process, error) {
	defer stdout.Close()
	defer stderr.Close()
	s, err := d.start(ctx)
	if err != nil {
		return nil, err
	}
	command := sandbox.Command{Argv: argv, Env: s.direct(d.options.Network), Files: []*os.File{nil, stdout, stderr}}
	process, err := s.sandbox.Run(ctx, command)
	if !errors.Is(err, syscall.EAGAIN) || !d.Caps.Refused() {
		return process, err
	}
	// Not even a kill could start, so the seat would be of no use for good.
	d.Caps.Tell("The seat was at its cap on processes, so all its programs were ended to make room for this one.")
	_ = s.sandbox.Close()
	if s, err = d.start(ctx); err != nil {
		return nil, err
	}
	return s.sandbox.Run(ctx, command)
}

// direct names the hosts that need no proxy, which an approval can change, unless the
// seat's maker has named them.
func (s *session) direct(network *egress.Network) []string {
	if slices.ContainsFunc(s.env, func(v string) bool { return strings.HasPrefix(strings.ToLower(v), "no_proxy=") }) {
		return nil
	}
	return presets.Direct(network.Rules().Direct())
}

// Bridge returns the bridge to the applications' trees.
func (d *Desktop) Bridge() (*atspi.Bridge, error) {
	if s := d.running(); s != nil {
		return s.bridge, nil
	}
	return nil, errors.New("the seat's sandbox has ended")
}

func (d *Desktop) start(ctx context.Context) (*session, error) {
	d.starting.Lock()
	defer d.starting.Unlock()
	if d.closed {
		return nil, compositor.ErrClosed
	}
	if s := d.running(); s != nil {
		return s, nil
	}
	d.endSession()
	options, err := d.options.Sandbox()
	if err != nil {
		return nil, err
	}
	options.Env, options.Files = slices.Concat(atspi.Env(), presets.Env(), options.Env), presets.Files()
	maps.Copy(options.Files, atspi.Files())
	maps.Copy(options.Files, notifications.Files())
	d.Downloads.lieIn(options.Workspace)
	box, err := sandbox.Start(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("the seat's sandbox does not start, and `usher doctor` may say why: %w", err)
	}
	if layer := d.options.Layer(); layer != "" {
		err = box.SetLayer(ctx, layer)
	}
	if err := cmp.Or(err, d.Caps.Admit(box)); err != nil {
		return nil, errors.Join(err, box.Close())
	}
	s, err := d.connect(box)
	if err != nil {
		return nil, errors.Join(err, box.Close())
	}
	s.env, s.onImage = options.Env, options.System != ""
	d.session.Store(s)
	d.options.Changed()
	return s, nil
}

// connect gives a new sandbox its Wayland socket, its X11 display, its network and its bus.
func (d *Desktop) connect(box *sandbox.Sandbox) (*session, error) {
	wayland, err := box.Listen(sandbox.RuntimeDir + "/" + presets.WaylandDisplay)
	if err != nil {
		return nil, err
	}
	d.Screen.Serve(wayland)
	go func() {
		<-box.Done()
		_ = wayland.Close()
		d.options.Changed()
	}()
	notified, err := box.Listen(notifications.SocketPath)
	if err != nil {
		return nil, err
	}
	go d.Notifications.Serve(notified, box.Done())
	if err := d.offerX11(box); err != nil {
		return nil, err
	}
	if err := d.options.Network.Attach(box.ListenTCP, box.Done()); err != nil {
		return nil, err
	}
	bus, err := box.Listen(atspi.BusPath)
	if err != nil {
		return nil, err
	}
	bridge, err := atspi.New(atspi.Options{
		Listener: bus,
		Self:     sandbox.Self,
		Died:     func(part, news string) { d.died(box, part, news) },
		Run: func(ctx context.Context, path string, argv []string, socket *os.File) (atspi.Process, error) {
			pipe, err := output.NewPipe(d.Log.Writer("accessibility"))
			if err != nil {
				return nil, err
			}
			defer pipe.In.Close()
			return box.Run(ctx, sandbox.Command{Path: path, Argv: argv, Files: []*os.File{nil, nil, pipe.In, socket}})
		},
	})
	return &session{sandbox: box, bridge: bridge}, err
}

func (d *Desktop) endSession() {
	if s := d.session.Swap(nil); s != nil {
		_ = s.sandbox.Close() // it has ended, whatever its status
		s.bridge.Close()
	}
	d.Caps.Wait()
}

// Close ends every program of the seat.
func (d *Desktop) Close() {
	d.starting.Lock()
	defer d.starting.Unlock()
	d.closed = true
	d.endSession()
	d.Screen.Close()
}
