package main

import (
	"fmt"
	"math"
	"os"
	"strings"
)

// A curve is the levels of one crowd.
type curve struct {
	name   string
	levels []level
}

const panelWidth, panelHeight, panelTop = 280.0, 180.0, 40.0

var colours = []string{"#1f6feb", "#d4621a"}

// plot draws time and memory against seats, on logarithmic axes.
func plot(path string, curves []curve) error {
	var svg strings.Builder
	svg.WriteString(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 740 290" font-family="sans-serif" font-size="12">
<title>Time and memory for each number of seats</title>
<rect width="740" height="290" fill="#fff"/>
`)
	panel(&svg, 60, "Seconds to drive all seats at once", curves, func(l level) float64 { return l.all.Seconds() })
	panel(&svg, 430, "MB in all processes", curves, func(l level) float64 { return l.totalMB })
	for i, c := range curves {
		fmt.Fprintf(&svg, "<text x=\"%d\" y=\"278\" fill=\"%s\">● %s</text>\n", 240+130*i, colours[i], c.name)
	}
	return os.WriteFile(path, []byte(svg.String()+"</svg>\n"), 0o644)
}

func panel(svg *strings.Builder, left float64, title string, curves []curve, value func(level) float64) {
	// The axes' ends, as powers of ten.
	low, high, right := math.Inf(1), math.Inf(-1), 1.0
	for _, c := range curves {
		for _, l := range c.levels {
			power := math.Floor(math.Log10(value(l)))
			low, high, right = min(low, power), max(high, power+1), max(right, math.Ceil(math.Log10(float64(l.seats))))
		}
	}
	x := func(power float64) float64 { return left + panelWidth*power/right }
	y := func(power float64) float64 { return panelTop + panelHeight*(high-power)/(high-low) }
	line := func(format string, args ...any) { fmt.Fprintf(svg, format+"\n", args...) }

	line(`<text x="%.0f" y="24" font-weight="bold">%s</text>`, left, title)
	for power := low; power <= high; power++ {
		line(`<path d="M%.0f %.1fh%.0f" stroke="#ddd"/>`, left, y(power), panelWidth)
		line(`<text x="%.0f" y="%.1f" text-anchor="end">%g</text>`, left-8, y(power)+4, math.Pow10(int(power)))
	}
	for power := 0.0; power <= right; power++ {
		line(`<text x="%.1f" y="%.0f" text-anchor="middle">%g</text>`, x(power), y(low)+18, math.Pow10(int(power)))
	}
	line(`<text x="%.0f" y="%.0f" text-anchor="middle">seats</text>`, x(right/2), y(low)+34)
	for i, c := range curves {
		points := ""
		for _, l := range c.levels {
			cx, cy := x(math.Log10(float64(l.seats))), y(math.Log10(value(l)))
			points += fmt.Sprintf("%.1f,%.1f ", cx, cy)
			line(`<circle cx="%.1f" cy="%.1f" r="3" fill="%s"/>`, cx, cy, colours[i])
		}
		line(`<polyline points="%s" fill="none" stroke="%s" stroke-width="2"/>`, points, colours[i])
	}
}
