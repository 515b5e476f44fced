package outline

import (
	"image"
	"testing"

	atspi "usher/atspi-bridge"
	"usher/protocols"
)

func TestADialogThatIsUnreadIsNotToBeClosedForANamesakeUnderIt(t *testing.T) {
	v := newDesk().view(full(node("box", "textbox", "Name")), window{id: 2, parent: 1, box: image.Rect(0, 0, 500, 500), states: atspi.Modal})
	v.Window(2).Stale = true
	e, _ := pick(t, v, "textbox:Name")
	_, err := v.Aim(e)
	wantError(t, err, protocols.Covered, "may hold what you mean")
}

func TestAnItemOfAnOpenMenuBeatsItsNamesakeInTheBar(t *testing.T) {
	v := newDesk().view(full(node("bar", "menuitem", "Insert"), node("table", "menuitem", "Table", node("inner", "menuitem", "Insert"))))
	inner := v.Find(Target{Name: "Insert"})[1]
	inner.Layer++
	if e, err := pick(t, v, "menuitem:Insert"); e != inner {
		t.Errorf("got %v, %v", e, err)
	}
	if e, err := pick(t, v, "menuitem:Table"); e != inner.Parent {
		t.Errorf("got %v, %v", e, err)
	}
}
