package outline

import "testing"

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
