//go:build slow

package tests_test

import "testing"

func TestTheCellsOfATableInWriterKeepTheirAddressesTrueAsItGrows(t *testing.T) {
	s := newSeat(t)
	s.act(open("lowriter"), waitFor("document"), click("menuitem:Table"), click("menuitem:Insert Table"), click("button:Insert"))
	for _, where := range []string{"Rows Below", "Columns After"} {
		s.act(click("cell:A1"), click("menuitem:Table"), click("menuitem:Insert"), click("menuitem:"+where))
	}
	s.act(set("cell:B2", "middle"), set("cell:C3", "last"))
	sameText(t, bodyText(t, s.saveAs("grown.fodt")), "\n\n\n\nmiddle\n\n\n\nlast\n\n")
}
