package main

import (
	"strings"
	"testing"
)

func TestEachRowIsJudgedAgainstItsBetterPeer(t *testing.T) {
	frame := &row{name: "Frame", unit: "ms", samples: [stacks][]float64{{9}, {30}, {5}}}
	rows := []*row{
		{name: "Start", unit: "ms", goal: 10, samples: [stacks][]float64{{30, 10, 9}, {300}, {200}}},
		{name: "Typing <all>", unit: "ms", goal: 10, samples: [stacks][]float64{{100}, nil, {900}}, notes: [stacks]string{1: "not intact"}},
		{name: "Memory", unit: "MB", goal: 20, samples: [stacks][]float64{{-0.5}, {12}, {13}}},
		{name: "Click", unit: "ms", floor: frame, samples: [stacks][]float64{{36}, {72}, {90}}},
	}
	var table strings.Builder
	printRows(&table, rows)
	const want = `| Start | ms | 10.0 (30.0) | 300 | 200 | 20.0× sway | 10×: met |
| Typing <all> | ms | 100 | not intact | 900 | 9.00× sway | 10×: missed |
| Memory | MB | -0.50 | 12.0 | 13.0 |  | 20×: not known |
| Click | ms | 36.0 | 72.0 | 90.0 | 2.00× Xvfb | within 30 ms of the quickest frame: missed, at 31.0 |
`
	if !strings.HasSuffix(table.String(), want) {
		t.Errorf("got\n%swant it to end with\n%s", &table, want)
	}
	svg := string(plot(rows))
	if !strings.Contains(svg, "Typing &lt;all&gt;") || strings.Contains(svg, "Memory") || strings.Contains(svg, "%!") {
		t.Errorf("the plot is wrong:\n%s", svg)
	}
}
