package main

import (
	"fmt"
	"html"
	"math"
	"strconv"
	"strings"
)

// The plot is three panels side by side, each with its frame at the same height.
const (
	panelWidth          = 330
	frameLeft, frameTop = 70, 56
	frameRight          = panelWidth - 24
	frameBottom         = 250

	// Colours.
	ours   = "#0b62a4"
	theirs = "#c8641b"
	ink    = "#333"
	faint  = "#ddd"
)

type canvas struct{ strings.Builder }

func (c *canvas) text(x, y float64, anchor, colour, text string) {
	fmt.Fprintf(c, `<text x="%.1f" y="%.1f" text-anchor="%s" fill="%s">%s</text>`+"\n",
		x, y, anchor, colour, html.EscapeString(text))
}

func (c *canvas) line(colour string, width float64, coordinates ...float64) {
	var points []string
	for i := 0; i < len(coordinates); i += 2 {
		points = append(points, fmt.Sprintf("%.1f,%.1f", coordinates[i], coordinates[i+1]))
	}
	fmt.Fprintf(c, `<polyline points="%s" fill="none" stroke="%s" stroke-width="%g"/>`+"\n",
		strings.Join(points, " "), colour, width)
}

func (c *canvas) dot(x, y float64, colour string) {
	fmt.Fprintf(c, `<circle cx="%.1f" cy="%.1f" r="4" fill="%s"/>`+"\n", x, y, colour)
}

// heading names a panel, and its two colours.
func (c *canvas) heading(title, oursMeans, theirsMeans string) {
	fmt.Fprintf(c, `<text x="12" y="20" font-size="14" font-weight="bold" fill="%s">%s</text>`+"\n", ink, title)
	c.text(12, 38, "start", ours, oursMeans)
	c.text(frameRight, 38, "end", theirs, theirsMeans)
}

func (c *canvas) gridRow(y float64, label string) {
	c.line(faint, 1, frameLeft, y, frameRight, y)
	c.text(frameLeft-8, y+4, "end", ink, label)
}

func (c *canvas) gridColumn(x float64, label string) {
	c.line(faint, 1, x, frameTop, x, frameBottom)
	c.text(x, frameBottom+18, "middle", ink, label)
}

// axis places a value.
type axis func(value float64) float64

func linear(low, high, from, to float64) axis {
	return func(value float64) float64 { return from + (value-low)/(high-low)*(to-from) }
}

func logarithmic(low, high, from, to float64) axis {
	place := linear(math.Log(low), math.Log(high), from, to)
	return func(value float64) float64 { return place(math.Log(value)) }
}

// decades label a logarithmic axis of time, from a millisecond up.
var decades = []string{"1 ms", "10 ms", "0.1 s", "1 s", "10 s"}

func decade(i int) float64 { return math.Pow10(i - 3) }

func (f figures) plot() string {
	var c canvas
	panels := []func(*canvas){f.plotWorkloads, f.plotScale, f.plotHosts}
	width := len(panels) * panelWidth
	height := frameBottom + 46
	fmt.Fprintf(&c, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" `+
		`font-family="sans-serif" font-size="12">`+"\n", width, height)
	fmt.Fprintf(&c, `<rect width="%d" height="%d" fill="#fff"/>`+"\n", width, height)
	for i, draw := range panels {
		fmt.Fprintf(&c, `<g transform="translate(%d,0)">`+"\n", i*panelWidth)
		draw(&c)
		c.WriteString("</g>\n")
	}
	return c.String() + "</svg>\n"
}

const axisTitleX, axisTitleY = (frameLeft + frameRight) / 2, frameBottom + 36

func (f figures) plotWorkloads(c *canvas) {
	c.heading("Beside Salt", "formula", "Salt")
	x := logarithmic(0.0008, 20, frameLeft+8, frameRight)
	y := linear(-0.7, float64(len(f.Workloads))-0.5, frameTop, frameBottom)
	for i, label := range decades {
		c.gridColumn(x(decade(i)), label)
	}
	for i, w := range f.Workloads {
		from := x(w.Formula.Seconds)
		to := x(w.Salt.Seconds)
		row := y(float64(i))
		c.line("#999", 1.5, from, row, to, row)
		c.dot(from, row, ours)
		c.dot(to, row, theirs)
		c.text(frameLeft+2, row+4, "end", ink, w.Name)
		c.text((from+to)/2, row-7, "middle", ink, w.ratio())
	}
	c.text(axisTitleX, axisTitleY, "middle", ink, "time of a run")
}

func (f figures) plotScale(c *canvas) {
	c.heading("As a tree grows", fmt.Sprintf("%d ways to grow", len(f.Scale)), "the slope of linear growth")
	first := float64(sizes[0])
	last := float64(sizes[len(sizes)-1])
	x := logarithmic(first, last, frameLeft, frameRight)
	y := logarithmic(0.001, 10, frameBottom, frameTop)
	for i, label := range decades {
		c.gridRow(y(decade(i)), label)
	}
	for _, size := range sizes {
		c.gridColumn(x(float64(size)), thousands(size))
	}
	for _, s := range f.Scale {
		var points []float64
		for i, measured := range s.Costs {
			points = append(points, x(float64(sizes[i])), y(measured.Seconds))
		}
		c.line(ours, 0.8, points...)
	}
	c.line(theirs, 2, x(first), y(10*first/last), x(last), y(10))
	c.text(axisTitleX, axisTitleY, "middle", ink, "size")
}

func (f figures) plotHosts(c *canvas) {
	c.heading("Over SSH", "a highstate", "logging in alone")
	var slowest float64
	for _, r := range f.Hosts {
		slowest = max(slowest, r.Formula.Seconds, r.Logins.Seconds)
	}
	const rows = 4
	step := max(1, math.Ceil(slowest/rows))
	x := linear(0, float64(hostCounts[len(hostCounts)-1]), frameLeft, frameRight)
	y := linear(0, rows*step, frameBottom, frameTop)
	for i := range rows + 1 {
		c.gridRow(y(float64(i)*step), fmt.Sprintf("%g s", float64(i)*step))
	}
	var highstates, logins []float64
	for _, r := range f.Hosts {
		at := x(float64(r.Hosts))
		c.gridColumn(at, strconv.Itoa(r.Hosts))
		c.dot(at, y(r.Logins.Seconds), theirs)
		c.dot(at, y(r.Formula.Seconds), ours)
		highstates = append(highstates, at, y(r.Formula.Seconds))
		logins = append(logins, at, y(r.Logins.Seconds))
	}
	c.line(theirs, 2, logins...)
	c.line(ours, 2, highstates...)
	c.text(axisTitleX, axisTitleY, "middle", ink, "hosts")
}
