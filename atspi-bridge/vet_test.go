package atspibridge

import (
	"image"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzWhateverTheHelperAnswersStaysWithinBounds(f *testing.F) {
	f.Add(`{"Trees": [{"Root": {"Role": "a\n- button", "Layer": 1, "Box": {"Min": {"X": -9, "Y": -9}, "Max": {"X": 999, "Y": 999}}}}]}`)
	f.Add(`{"Trees": [{"Root": {"Children": [{"Role": "textbox", "States": 2048, "Value": "secret", "Layer": 2, "Box": {"Max": {"X": 50, "Y": 50}}}]}}]}`)
	f.Add(`{"Trees": [{"Root": {"Name": "` + strings.Repeat("é", 2*maxName) + `"}}]}`)
	f.Add(`{"Trees": [{"Root": ` + strings.Repeat(`{"Children": [`, 500) + strings.Repeat(`]}`, 500) + `}]}`)
	f.Add(`{"Trees": [{"Root": {"Children": [` + strings.Repeat(`{},`, 3*maxNodes) + `{}]}}]}`)
	surface := image.Rect(10, 10, 100, 100)
	f.Fuzz(func(t *testing.T, line string) {
		var a answer
		_ = a.decode([]byte(line))
		trees, err := vet(a.Trees, []Window{{Main: Layer{ID: 1, Box: surface, Surface: surface}}})
		if err != nil || trees[0].Root == nil {
			return
		}
		count := 0
		var visit func(n Node, depth int)
		visit = func(n Node, depth int) {
			count++
			if !slices.Contains(Roles(), n.Role) || !n.Box.In(surface) || utf8.RuneCountInString(n.Name) > maxName ||
				(n.States.Has(Password) && n.Value != "") || depth > maxDepth+1 || count > 2*maxNodes+1 {
				t.Fatalf("node %d at depth %d: %q %v %q", count, depth, n.Role, n.Box, n.Value)
			}
			for _, child := range n.Children {
				visit(child, depth+1)
			}
		}
		visit(*trees[0].Root, 0)
	})
}

func TestAnAnswerOfTooManyItemsIsRefusedUnread(t *testing.T) {
	many := strings.Repeat("0,", maxItems)
	var a answer
	if err := a.decode([]byte(`{"Trees": [{"Root": {"Children": [` + many + `0]}}]}`)); err == nil || a.Trees != nil {
		t.Errorf("it gave %d trees and %v", len(a.Trees), err)
	}
	if err := a.decode([]byte(`{"Trees": [{"Root": {"Value": "\"` + many + `"}}]}`)); err != nil || a.Trees[0].Root.Value != `"`+many {
		t.Errorf("commas in a text were counted: %v", err)
	}
}
