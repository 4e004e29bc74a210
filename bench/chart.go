package main

import (
	"fmt"
	"html"
	"math"
	"strings"
)

// The chart's frame, in pixels. One step is a factor of two.
const (
	chartWidth, chartHeight = 880, 300
	chartLeft, chartTop     = 48, 48
	chartStep               = 54
	// The scale runs from 2 down to 1/8.
	chartHighest, chartLowest = 1, -3
)

// chart draws each query's ratio as a bar from the line at 1, on a logarithmic scale.
func (r *report) chart() string {
	var svg strings.Builder
	y := func(ratio float64) float64 {
		return chartTop + chartStep*(chartHighest-min(max(math.Log2(ratio), chartLowest), chartHighest+0.3))
	}
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d"
font-family="sans-serif" font-size="11">
<rect width="100%%" height="100%%" fill="white"/>
<text x="%d" y="22" font-size="14">%s</text>
`, chartWidth, chartHeight, chartLeft,
		html.EscapeString(fmt.Sprintf("%s time over %s time: %s", r.ours, r.rival, r.options.title())))
	for power := chartHighest; power >= chartLowest; power-- {
		ratio := math.Exp2(float64(power))
		fmt.Fprintf(&svg, `<path d="M%d %.0fH%d" stroke="#ddd"/><text x="%d" y="%.0f" text-anchor="end">%g</text>`+"\n",
			chartLeft, y(ratio), chartWidth-8, chartLeft-6, y(ratio)+4, ratio)
	}
	slot := float64(chartWidth-chartLeft-8) / float64(len(r.passed))
	for i, o := range r.passed {
		x, colour := chartLeft+slot*float64(i), "#2a7f62"
		if o.ratio > 1 {
			colour = "#c8553d"
		}
		fmt.Fprintf(&svg,
			`<rect x="%.1f" y="%.1f" width="%.1f" height="%.1f" fill="%s"><title>%s: %.2f</title></rect>`+"\n",
			x+slot/8, min(y(1), y(o.ratio)), slot*3/4, math.Abs(y(o.ratio)-y(1)), colour, o.name, o.ratio)
		if i%int(math.Ceil(30/slot)) == 0 {
			fmt.Fprintf(&svg, `<text x="%.1f" y="%d" text-anchor="middle">%s</text>`+"\n", x+slot/2,
				chartHeight-16, o.name)
		}
	}
	fmt.Fprintf(&svg, `<path d="M%d %.0fH%d" stroke="#333"/>`+"\n</svg>\n", chartLeft, y(1), chartWidth-8)
	return svg.String()
}
