package atspibridge

import (
	"bufio"
	"fmt"
	"image"
	"os"
	"os/exec"
	"path"
	"strings"
	"sync"
	"testing"

	"github.com/godbus/dbus/v5"
)

// The real toolkits are tested end to end, in tests/. Here a made-up application
// on a real bus does what they do not, and counts the calls that it gets.

// fake serves buttons in a column. A path's last part is a row number, 0 for the
// window itself.
type fake struct {
	conn     *dbus.Conn
	registry *registry
	children func(row int) []int

	mu    sync.Mutex
	names map[int]string
	asked map[int]bool
}

const fakePrefix = "/org/a11y/atspi/accessible"

var fakeWindow = Window{PID: os.Getpid(), Main: Layer{ID: 1, Box: image.Rect(0, 0, 100, 1000), Surface: image.Rect(0, 0, 100, 1000)}}

func newFake(t *testing.T, children func(row int) []int) *fake {
	bus := exec.CommandContext(t.Context(), "dbus-daemon", "--session", "--nofork", "--print-address", "--address=unix:tmpdir=/tmp")
	printed, _ := bus.StdoutPipe()
	bus.Env, bus.Cancel = []string{}, func() error { return bus.Process.Signal(os.Interrupt) }
	if err := bus.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = bus.Wait() })
	address, _ := bufio.NewReader(printed).ReadString('\n')
	f := &fake{children: children, names: map[int]string{}, asked: map[int]bool{}}
	var err error
	if f.registry, err = newRegistry(strings.TrimSpace(address)); err != nil {
		t.Fatal(err)
	}
	if f.conn, err = dbus.Connect(strings.TrimSpace(address)); err != nil {
		t.Fatal(err)
	}
	f.export()
	if err := f.conn.Object(registryName, rootPath).Call("org.a11y.atspi.Socket.Embed", 0, reference{"", rootPath}).Err; err != nil {
		t.Fatal(err)
	}
	return f
}

// row returns -1 for the root.
func (f *fake) row(m dbus.Message) int {
	row := -1
	_, _ = fmt.Sscan(path.Base(string(m.Headers[dbus.FieldPath].Value().(dbus.ObjectPath))), &row)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.asked[row] = true
	return row
}

func rowPath(row int) dbus.ObjectPath { return dbus.ObjectPath(fmt.Sprint(fakePrefix, "/", row)) }

func (f *fake) export() {
	type box struct{ X, Y, W, H int32 }
	for iface, methods := range map[string]map[string]any{
		accessible: {
			"GetRole": func(m dbus.Message) (uint32, *dbus.Error) { return []uint32{23, 43}[min(max(f.row(m), 0), 1)], nil },
			"GetState": func() ([]uint32, *dbus.Error) {
				return []uint32{uint32(stateShowing | stateVisible | stateSensitive), 0}, nil
			},
			"GetChildren": func(m dbus.Message) (children []reference, _ *dbus.Error) {
				rows := []int{0}
				if row := f.row(m); row >= 0 {
					rows = f.children(row)
				}
				for _, row := range rows {
					children = append(children, reference{"", rowPath(row)})
				}
				return children, nil
			},
		},
		componentInterface: {"GetExtents": func(m dbus.Message, _ uint32) (box, *dbus.Error) {
			if row := f.row(m); row > 0 {
				return box{0, int32(row%100) * 10, 100, 10}, nil
			}
			return box{0, 0, 100, 1000}, nil
		}},
		properties: {"GetAll": func(m dbus.Message, _ string) (map[string]any, *dbus.Error) {
			row := f.row(m)
			f.mu.Lock()
			defer f.mu.Unlock()
			return map[string]any{"Name": fmt.Sprint(row, f.names[row]), "ChildCount": int32(len(f.children(row)))}, nil
		}},
	} {
		_ = f.conn.ExportSubtreeMethodTable(methods, fakePrefix, iface)
	}
}

// read returns the window's tree, and which of its buttons were asked about.
func (f *fake) read(damage ...image.Rectangle) (Tree, string) {
	tree := f.registry.read(Request{Windows: []Window{fakeWindow}, Damage: damage})[0]
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.asked, -1)
	delete(f.asked, 0)
	defer clear(f.asked)
	return tree, fmt.Sprint(f.asked)
}

func (f *fake) rename(row int, suffix string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.names[row] = suffix
}

func TestOnlyWhatAnEventNamedOrDamageTouchedIsReadAgain(t *testing.T) {
	f := newFake(t, func(row int) []int { return map[int][]int{0: {1, 2, 3}}[row] })
	expect := func(wantNames, wantAsked string, damage ...image.Rectangle) {
		t.Helper()
		tree, asked := f.read(damage...)
		var names []string
		for _, child := range tree.Root.Children {
			names = append(names, child.Name)
		}
		if got := strings.Join(names, " "); got != wantNames || asked != wantAsked {
			t.Errorf("got %s after asking %s; want %s after %s", got, asked, wantNames, wantAsked)
		}
	}
	expect("1 2 3", "map[1:true 2:true 3:true]")
	expect("1 2 3", "map[]")

	f.rename(2, "!")
	_ = f.conn.Emit(rowPath(2), "org.a11y.atspi.Event.Object.PropertyChange")
	expect("1 2! 3", "map[2:true]")

	f.rename(3, "?")
	expect("1 2! 3?", "map[3:true]", image.Rect(5, 32, 9, 36))
}

func TestACyclicOrEndlessTreeComesToAnEnd(t *testing.T) {
	for name, children := range map[string]func(int) []int{
		"cyclic":  func(row int) []int { return []int{(row + 1) % 3, row, row} },
		"endless": func(row int) []int { return []int{row + 1} },
	} {
		tree, _ := newFake(t, children).read()
		if tree.Root == nil || len(tree.Root.Children) != 1 || !strings.HasPrefix(tree.Root.Children[0].Name, "1") {
			t.Errorf("%s: %+v", name, tree)
		}
	}
}
