package main

import (
	"fmt"
	"html"
	"strings"
)

// bar is one row of the chart, with both sides' microseconds.
type bar struct {
	name        string
	peer, ferry float64
}

// chartHead takes the height.
const chartHead = `<svg xmlns="http://www.w3.org/2000/svg" width="790" height="%d" ` +
	`font-family="sans-serif" font-size="12" fill="#222">` + "\n" +
	`<rect width="100%%" height="100%%" fill="#fff"/>` + "\n" +
	`<text x="12" y="24" font-size="14">One review in the handler: <tspan fill="#666">the project's own Go</tspan> ` +
	`and <tspan fill="#0a62b8" font-weight="bold">Ferry</tspan>. Shorter is better.</text>` + "\n"

// chart draws the times to one scale, as SVG.
func chart(bars []bar) string {
	const left, width, step, top = 320, 380, 34, 44
	longest := 0.0
	for _, b := range bars {
		longest = max(longest, b.peer)
	}
	var svg strings.Builder
	fmt.Fprintf(&svg, chartHead, top+step*len(bars))
	for i, b := range bars {
		y := top + step*i
		fmt.Fprintf(&svg, `<text x="%d" y="%d" text-anchor="end">%s</text>`, left-10, y+16, html.EscapeString(b.name))
		draw := func(y int, time float64, colour, label string) {
			length := time / longest * width
			fmt.Fprintf(&svg,
				`<rect x="%d" y="%d" width="%.1f" height="11" fill="%s"/><text x="%.1f" y="%d">%.0f µs%s</text>`,
				left, y, length, colour, left+length+6, y+10, time, label)
		}
		draw(y, b.peer, "#aaa", "")
		draw(y+13, b.ferry, "#0a62b8", fmt.Sprintf(", %.1f times as fast", b.peer/b.ferry))
		svg.WriteString("\n")
	}
	return svg.String() + "</svg>\n"
}
