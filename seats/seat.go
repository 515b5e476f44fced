package seats

import (
	"cmp"
	"context"
	"image"
	"sync"
	"sync/atomic"

	"usher/compositor"
	"usher/internal/egress"
	"usher/internal/worldline"
	"usher/protocols"
	"usher/sandbox"
	"usher/seats/internal/caps"
	"usher/seats/internal/desktop"
	"usher/seats/internal/outline"
	"usher/seats/internal/replay"
	"usher/seats/internal/secrets"
	"usher/seats/internal/store"
)

// Seat is one agent's desktop. Its methods are safe for concurrent use.
type Seat struct {
	manager    *Manager
	id, name   string
	owner, uid int
	desktop    *desktop.Desktop
	recorder   *replay.Recorder
	history    *worldline.Worldline
	viewers    viewers
	notices    notices
	network    *egress.Network
	refusals   refusals
	vault      *secrets.Vault
	offered    atomic.Pointer[offer]

	// control is written when the seat changes hands, and read for a person's
	// input. It guards what was noted at the take-over.
	control         sync.RWMutex
	clipboardAtTake uint64
	sizeAtTake      image.Point
	// saving orders the writes of the record.
	saving sync.Mutex
	// offering orders the changes to its proposals in the inbox.
	offering sync.Mutex
	// installing orders the changes to its packages.
	installing sync.Mutex

	// life ends when the seat closes, and with it every call.
	life  context.Context
	end   context.CancelFunc
	calls sync.WaitGroup
	// turn is held by the one call that may change the seat.
	turn chan struct{}

	mu     sync.Mutex
	record store.Record
	// agent ends when a person takes the seat, or resets it.
	agent     context.Context
	stopAgent context.CancelCauseFunc
	running   map[string]chan struct{} // calls with an id; closed when each is over
	// shown is the screen as the last whole reply told it, and shownTo that
	// reply's run.
	shown   *outline.View
	shownTo string
}

func newSeat(m *Manager, r store.Record) *Seat {
	s := &Seat{
		manager: m, id: r.ID, name: r.Spec.Name, owner: r.Owner, uid: r.UID, record: r,
		turn: make(chan struct{}, 1), running: map[string]chan struct{}{},
	}
	log := m.options.Log.With("seat", r.Spec.Name)
	s.life, s.end = context.WithCancel(context.Background())
	s.vault = m.vaults.open(r.ID, m.store.Secrets(r.ID))
	s.network = s.newNetwork(r.Spec)
	inForce, _ := m.machine.InForce(r.Spec.Caps)
	s.desktop = desktop.New(desktop.Options{
		Size:     image.Pt(r.Spec.Size[0], r.Spec.Size[1]),
		Log:      log,
		Sandbox:  s.sandboxOptions,
		Layer:    s.layer,
		Network:  s.network,
		Caps:     caps.NewGuard(inForce, log, m.store.Workspace(r.ID), m.store.Home(r.ID)),
		Secrets:  s.vault,
		LastRef:  r.Refs,
		SaveRefs: func(last int) error { return s.update(func(r *store.Record) { r.Refs = last }) },
		Changed:  m.changed.Ring,
	})
	s.admitAgent()
	s.history = worldline.New(worldline.Options{Dir: m.store.Workspace(r.ID), File: m.store.History(r.ID), UID: r.UID})
	s.recorder = replay.NewRecorder(replay.In(m.store.Replays(r.ID)), s.desktop, log)
	s.desktop.Screen.Observe(func(c compositor.Change) { s.recorder.Note(c.Damage) })
	return s
}

// Info describes the seat.
func (s *Seat) Info() protocols.Seat {
	r := s.currentRecord()
	inForce, unenforced := s.manager.inForce(r.Spec)
	return protocols.Seat{
		ID: r.ID, Name: r.Spec.Name, Size: r.Spec.Size, Mounts: r.Spec.Mounts, Created: r.Created,
		Running: s.desktop.Running(), Windows: len(s.desktop.Screen.Scene().Windows),
		Allow: r.Spec.Allow, Forward: r.Spec.Forward, Work: r.Work, Image: r.Spec.Image, Packages: r.Packages,
		Held: r.Hold, Activity: s.desktop.Activity(),
		Paused: isPause(r.Hold), Caps: inForce, Unenforced: unenforced,
	}
}

func (s *Seat) currentRecord() store.Record {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.record
}

func (s *Seat) sandboxOptions() (sandbox.Options, error) {
	r, files := s.currentRecord(), s.manager.store
	o := sandbox.Options{
		Workspace: files.Workspace(r.ID), Home: files.Home(r.ID), TempSize: r.Spec.Caps.Tmp,
		Mounts: r.Spec.Mounts, Hide: s.manager.hidden(), Env: environment(r.Spec),
	}
	if r.UID != 0 {
		o.Identity = &sandbox.Identity{UID: r.UID, GID: r.UID}
	}
	var err error
	o.System, err = s.manager.systems.Root(r.Spec.Image)
	return o, cmp.Or(err, files.CheckIdentity(r), s.manager.options.Firewall.Check(r.Spec.Firewall))
}

// update changes the record, under s.mu, and saves it. The change holds even if
// it cannot be saved.
func (s *Seat) update(change func(*store.Record)) error {
	s.saving.Lock()
	defer s.saving.Unlock()
	s.mu.Lock()
	change(&s.record)
	r := s.record
	s.mu.Unlock()
	s.manager.changed.Ring()
	return s.manager.store.Save(r)
}

// resize changes the size of the screen.
func (s *Seat) resize(size image.Point) error {
	sides := [2]int{size.X, size.Y}
	if err := checkSize(sides); err != nil {
		return err
	}
	if err := s.desktop.Screen.Resize(size); err != nil {
		return err
	}
	return s.update(func(r *store.Record) { r.Spec.Size = sides })
}

// show notes that a run has been told all of a view, and returns the one that it
// was told before, or nil.
func (s *Seat) show(run string, v *outline.View) *outline.View {
	s.mu.Lock()
	defer s.mu.Unlock()
	last := s.shown
	if s.shownTo != run {
		last = nil
	}
	s.shown, s.shownTo = v, run
	return last
}

// begin ties a call to the seat's life. The caller must call done.
func (s *Seat) begin(ctx context.Context) (_ context.Context, done func(), err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.life.Err() != nil {
		return nil, nil, errClosed
	}
	s.calls.Add(1)
	ctx, cancel := context.WithCancel(ctx)
	unhook := context.AfterFunc(s.life, cancel)
	return ctx, func() {
		unhook()
		cancel()
		s.calls.Done()
	}, nil
}

func (s *Seat) close() {
	s.mu.Lock()
	s.end()
	s.mu.Unlock()
	s.viewers.close()
	s.desktop.Close()
	s.network.Close()
	s.calls.Wait()
	s.recorder.Flush()
	if err := s.history.Close(); err != nil {
		s.manager.options.Log.Error("close a seat's history", "seat", s.name, "error", err)
	}
}
