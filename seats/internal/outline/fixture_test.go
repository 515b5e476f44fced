package outline

import (
	"errors"
	"image"
	"strings"
	"testing"

	atspi "usher/atspi-bridge"
	"usher/compositor"
	"usher/internal/geom"
	"usher/protocols"
)

// desk builds views of windows that are listed bottom first, with lasting refs.
type desk struct{ refs *Refs }

type window struct {
	id     compositor.ID
	box    image.Rectangle
	parent compositor.ID
	states atspi.State
	nodes  []atspi.Node
}

func newDesk() desk { return desk{NewRefs(0)} }

func (d desk) view(windows ...window) *View {
	scene := compositor.Scene{Size: image.Pt(1000, 800)}
	var trees []atspi.Tree
	for i, w := range windows {
		scene.Windows = append(scene.Windows, compositor.Window{
			ID: w.id, Parent: w.parent, PID: 7, Title: "W" + string(rune('0'+w.id)), Box: w.box, Focused: i == len(windows)-1,
			Layers: []compositor.Layer{{ID: w.id, Kind: compositor.LayerMain, Box: w.box, Surface: w.box, Input: geom.RegionOf(w.box)}},
		})
		trees = append(trees, atspi.Tree{Root: &atspi.Node{States: w.states, Children: onLayer(w.nodes, w.id)}})
	}
	return Build(scene, trees, d.refs)
}

func onLayer(nodes []atspi.Node, layer compositor.ID) (placed []atspi.Node) {
	for _, n := range nodes {
		n.Layer, n.Children = uint64(layer), onLayer(n.Children, layer)
		placed = append(placed, n)
	}
	return placed
}

func full(nodes ...atspi.Node) window {
	return window{id: 1, box: image.Rect(0, 0, 1000, 800), nodes: nodes}
}

func node(id, role, name string, children ...atspi.Node) atspi.Node {
	return atspi.Node{ID: id, Role: role, Name: name, Box: image.Rect(100, 100, 200, 140), Children: children}
}

func pick(t *testing.T, v *View, target string) (*Element, error) {
	t.Helper()
	parsed, err := ParseTarget(target)
	if err != nil {
		t.Fatal(err)
	}
	return v.Pick(parsed)
}

func wantError(t *testing.T, err error, code protocols.Code, words string) {
	t.Helper()
	if api, ok := errors.AsType[*protocols.Error](err); !ok || api.Code != code || !strings.Contains(api.Message, words) {
		t.Errorf("got %v, want %s with %s", err, code, words)
	}
}
