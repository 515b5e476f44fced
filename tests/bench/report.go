package main

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"
)

// row is one thing that is measured for every contender. Less is better.
type row struct {
	name, unit string
	// goal is how many times better than the better peer Usher should be, or 0.
	goal float64
	// floor, in place of a goal, is the row that Usher should stay near.
	floor   *row
	samples [stacks][]float64
	notes   [stacks]string
}

// nearFloor is how many milliseconds above its floor a row may be.
const nearFloor = 30

func (b *bench) row(name, unit string, goal float64) *row {
	r := &row{name: name, unit: unit, goal: goal}
	b.rows = append(b.rows, r)
	return r
}

func (r *row) add(c int, value float64)       { r.samples[c] = append(r.samples[c], value) }
func (r *row) addTime(c int, d time.Duration) { r.add(c, d.Seconds()*1000) }

func (r *row) percentile(c, p int) float64 {
	return slices.Sorted(slices.Values(r.samples[c]))[len(r.samples[c])*p/100]
}

// best returns the contender with the least median, from the first on, or -1 if
// none of them has a sample.
func (r *row) best(first int) int {
	best := -1
	for c := first; c < stacks; c++ {
		if r.samples[c] != nil && (best < 0 || r.percentile(c, 50) < r.percentile(best, 50)) {
			best = c
		}
	}
	return best
}

// ratio is the better peer's median over Usher's, if both are known.
func (r *row) ratio() (ratio float64, known bool) {
	if r.samples[0] == nil || r.best(1) < 0 || r.percentile(0, 50) <= 0 {
		return 0, false
	}
	return r.percentile(r.best(1), 50) / r.percentile(0, 50), true
}

func (r *row) cell(c int) string {
	var text string
	if r.samples[c] != nil {
		text = figure(r.percentile(c, 50))
	}
	if len(r.samples[c]) > 1 && (r.unit == "ms" || r.goal > 0) {
		text += " (" + figure(r.percentile(c, 95)) + ")"
	}
	return strings.TrimSpace(text + " " + r.notes[c])
}

// verdict gives the cells that compare.
func (r *row) verdict() (ratio, goal string) {
	outcome := map[bool]string{true: "met", false: "missed"}
	times, known := r.ratio()
	if known {
		ratio = figure(times) + "× " + contenders[r.best(1)].name
	}
	switch {
	case r.goal > 0 && known:
		goal = fmt.Sprintf("%g×: %s", r.goal, outcome[times >= r.goal])
	case r.goal > 0:
		goal = fmt.Sprintf("%g×: not known", r.goal)
	case r.floor != nil && r.floor.best(0) >= 0:
		over := r.percentile(0, 50) - r.floor.percentile(r.floor.best(0), 50)
		goal = fmt.Sprintf("within %d ms of the quickest frame: %s, at %s", nearFloor, outcome[over <= nearFloor], figure(over))
	}
	return ratio, goal
}

// figure keeps about three digits.
func figure(value float64) string {
	decimals := 0
	if value < 10 {
		decimals = 2
	} else if value < 100 {
		decimals = 1
	}
	return strconv.FormatFloat(value, 'f', decimals, 64)
}

// printRows writes a Markdown table.
func printRows(w io.Writer, rows []*row) {
	line := func(cells ...string) { fmt.Fprintln(w, "|", strings.Join(cells, " | "), "|") }
	line("Median (95th percentile)", "Unit", contenders[0].name, contenders[1].name, contenders[2].name, "Against the better peer", "Goal")
	fmt.Fprintln(w, "|---|---|---|---|---|---|---|")
	for _, r := range rows {
		ratio, goal := r.verdict()
		line(r.name, r.unit, r.cell(0), r.cell(1), r.cell(2), ratio, goal)
	}
}
