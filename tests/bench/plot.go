package main

import (
	"bytes"
	"fmt"
	"html"
	"math"
	"strings"
)

// plot draws a bar for each row that has a ratio as its goal, on a scale of powers of ten.
func plot(rows []*row) []byte {
	const width, left, decade, decades, top, step = 860, 420, 120, 3, 48, 28
	x := func(ratio float64) float64 { return left + decade*min(max(math.Log10(ratio), 0), decades) }
	var bars, svg bytes.Buffer
	y := top
	for _, r := range rows {
		ratio, known := r.ratio()
		if !known || r.goal == 0 {
			continue
		}
		colour := "#2a6fb8"
		if ratio < r.goal {
			colour = "#d9822b"
		}
		fmt.Fprintf(&bars, `<text x="%d" y="%d" text-anchor="end">%s</text>`+"\n", left-10, y+18, html.EscapeString(strings.ReplaceAll(r.name, "`", "")))
		fmt.Fprintf(&bars, `<path d="M%d %dH%.0f" stroke="%s" stroke-width="16"/>`+"\n", left, y+14, x(ratio), colour)
		fmt.Fprintf(&bars, `<path d="M%.0f %dv22" stroke="#222" stroke-width="2"/>`+"\n", x(r.goal), y+3)
		fmt.Fprintf(&bars, `<text x="%.0f" y="%d">%s×</text>`+"\n", x(max(ratio, r.goal))+6, y+18, figure(ratio))
		y += step
	}
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="12" fill="#222">
<rect width="100%%" height="100%%" fill="#fff"/>
<text x="50%%" y="26" text-anchor="middle" font-size="14">The better peer's median over Usher's. A black mark is the goal.</text>
`, width, y+32)
	for ratio := 1.0; ratio <= math.Pow10(decades); ratio *= 10 {
		fmt.Fprintf(&svg, `<path d="M%.0f %dV%d" stroke="#ddd"/><text x="%.0[1]f" y="%[4]d" text-anchor="middle">%[5]g×</text>`+"\n", x(ratio), top, y+4, y+20, ratio)
	}
	return fmt.Appendf(svg.Bytes(), "%s</svg>\n", &bars)
}
