package notifications

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/godbus/dbus/v5"
	"github.com/godbus/dbus/v5/introspect"
)

const (
	busName    = "org.freedesktop.Notifications"
	objectPath = "/org/freedesktop/Notifications"
	// serveVerb is the argument that makes this executable the server.
	serveVerb = "usher-notifications"

	// usualLife is that of a notification which leaves it to the server.
	usualLife = 10 * time.Second
	maxOpen   = 1000
	critical  = byte(2)
)

// Why a notification was closed, by the specification's numbers.
const (
	expired uint32 = 1
	asked   uint32 = 3
	other   uint32 = 4
)

// Taking over here spares the start-up of every later package.
func init() {
	if len(os.Args) != 2 || os.Args[1] != serveVerb {
		return
	}
	if err := serve(); err != nil {
		fmt.Fprintln(os.Stderr, serveVerb+":", err)
		os.Exit(1)
	}
	os.Exit(0)
}

// server has the methods of the Desktop Notifications Specification, version 1.2.
type server struct {
	bus *dbus.Conn

	mu     sync.Mutex
	lastID uint32
	open   map[uint32]int // the serial of each one's latest Notify
	serial int
}

// serve returns when the bus has gone.
func serve() error {
	bus, err := dbus.ConnectSessionBus()
	if err != nil {
		return err
	}
	s := &server{bus: bus, open: map[uint32]int{}}
	about := introspect.NewIntrospectable(&introspect.Node{Interfaces: []introspect.Interface{{
		Name: busName, Methods: introspect.Methods(s),
		Signals: []introspect.Signal{{Name: "NotificationClosed", Args: []introspect.Arg{{Name: "id", Type: "u"}, {Name: "reason", Type: "u"}}}},
	}}})
	if err := errors.Join(bus.Export(s, objectPath, busName), bus.Export(about, objectPath, "org.freedesktop.DBus.Introspectable")); err != nil {
		return err
	}
	if reply, err := bus.RequestName(busName, dbus.NameFlagDoNotQueue); err != nil || reply != dbus.RequestNameReplyPrimaryOwner {
		return err
	}
	<-bus.Context().Done()
	return nil
}

// GetCapabilities leaves markup out, so that applications send plain text. No action is ever
// invoked, but without that capability Chromium draws its notifications itself, and none arrives here.
func (*server) GetCapabilities() ([]string, *dbus.Error) { return []string{"actions", "body"}, nil }

func (*server) GetServerInformation() (name, vendor, version, specification string, _ *dbus.Error) {
	return "Usher", "Usher", "1", "1.2", nil
}

// Notify returns once the daemon has the notification.
func (s *server) Notify(app string, id uint32, _, summary, body string, _ []string, hints map[string]dbus.Variant, lifeMS int32) (uint32, *dbus.Error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if id == 0 {
		for id == 0 || s.open[id] != 0 {
			s.lastID++
			id = s.lastID
		}
	}
	n := Notification{ID: id, Replaces: s.open[id] != 0, App: app, Summary: summary, Body: body}
	// The daemon makes the cut that shows, once it has struck the secrets.
	if err := deliver(n.change(func(text string, most int) string { return fmt.Sprintf("%.*s", 2*most, text) })); err != nil {
		return 0, dbus.MakeFailedError(err)
	}
	s.serial++
	serial := s.serial
	if s.open[id] = serial; len(s.open) > maxOpen {
		s.close(slices.MinFunc(slices.Collect(maps.Keys(s.open)), func(a, b uint32) int { return s.open[a] - s.open[b] }), other)
	}
	life := time.Duration(lifeMS) * time.Millisecond
	if life < 0 {
		life = usualLife
	}
	if life > 0 && hints["urgency"].Value() != critical {
		time.AfterFunc(life, func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			if s.open[id] == serial {
				s.close(id, expired)
			}
		})
	}
	return id, nil
}

func (s *server) CloseNotification(id uint32) *dbus.Error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open[id] == 0 {
		return dbus.NewError("org.freedesktop.DBus.Error.Failed", nil)
	}
	s.close(id, asked)
	return nil
}

func (s *server) close(id, reason uint32) {
	delete(s.open, id)
	_ = s.bus.Emit(objectPath, busName+".NotificationClosed", id, reason) // fails only with the bus
}

// deliver hands the daemon a notification, and waits for it to hang up.
func deliver(n Notification) error {
	daemon, err := net.Dial("unix", SocketPath)
	if err != nil {
		return err
	}
	defer func() { _ = daemon.Close() }()
	if err := json.NewEncoder(daemon).Encode(n); err != nil {
		return err
	}
	_, _ = daemon.Read(make([]byte, 1))
	return nil
}
