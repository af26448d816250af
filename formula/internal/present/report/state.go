package report

import (
	"strings"

	"formula/formula/internal/present/visible"
	"formula/jinja/value"
	"formula/states/weburl"
)

// palette colours text, or leaves it plain.
type palette bool

const (
	red    = "31"
	green  = "32"
	yellow = "33"
	cyan   = "36"
	dim    = "2"
	bold   = "1"
)

func (p palette) paint(color, text string) string {
	if !p || color == "" {
		return text
	}
	return "\x1b[" + color + "m" + text + "\x1b[0m"
}

var labels = [...]struct{ word, color string }{
	unchanged: {"ok     ", dim}, changed: {"changed", green}, pending: {"pending", yellow}, failed: {"FAILED ", red},
}

const indent = "        "

// title names a state, as "file.managed /etc/motd (motd)". The ID is left out when it is the name.
func title(tag string) string {
	parts := strings.Split(tag, "_|-")
	if len(parts) < 4 {
		return printable(tag)
	}
	id := parts[1]
	name := strings.TrimSpace(parts[2])
	if first, _, more := strings.Cut(name, "\n"); more {
		name = first + " ..."
	}
	text := parts[0] + "." + parts[len(parts)-1] + " " + name
	if id != parts[2] {
		text += " (" + id + ")"
	}
	return printable(weburl.RedactAll(text))
}

// printable keeps a line of a file's or a command's text from driving the terminal or a CI system. Tabs stay.
func printable(line string) string { return visible.Block(strings.ReplaceAll(line, "\n", `\n`)) }

// State describes one finished state, in lines that each end in a newline.
func State(tag string, result *value.Dict, color bool) string {
	d := description{palette: palette(color)}
	d.state(tag, result)
	return d.String()
}

func (d *description) state(tag string, result *value.Dict) {
	verdict := verdictOf(result)
	d.WriteString(d.paint(labels[verdict].color, labels[verdict].word) + " " + title(tag) + "\n")
	if verdict != unchanged {
		d.lines(indent, "", strings.Join(value.Strs(value.OneOrMany(result.Get("comment"))), "\n"))
		changes := result.Child("changes")
		if strings.HasPrefix(tag, "salt_|-") && changes.Child("ret") != nil {
			d.step(indent, changes)
		} else {
			d.changes(indent, changes)
		}
	}
	for _, warning := range value.OneOrMany(result.Get("warnings")) {
		d.lines(indent, yellow, "warning: "+value.Str(warning))
	}
}

// description is text under construction, whose lines are safe to print.
type description struct {
	strings.Builder
	palette
	withoutContext bool // diffs show only the lines that change
}

func (d *description) lines(margin, color, text string) {
	for line := range strings.Lines(text) {
		d.WriteString(margin + d.paint(color, printable(strings.TrimRight(line, "\r\n"))) + "\n")
	}
}

func (d *description) changes(margin string, changes *value.Dict) {
	for key, change := range changes.All() {
		name := value.Str(key)
		nested, isDict := change.(*value.Dict)
		text := value.Str(change)
		switch {
		case name == "pid" || text == "":
		case isDict && nested.Len() > 0:
			d.lines(margin, "", name+":")
			d.changes(margin+"  ", nested)
		case name == "diff" && strings.Contains(text, "\n"):
			d.diff(margin, text)
		case strings.Contains(text, "\n"):
			d.lines(margin, "", name+":")
			d.lines(margin+"  ", "", text)
		default:
			d.lines(margin, "", name+": "+text)
		}
	}
}

var diffColors = map[byte]string{'+': green, '-': red, '@': cyan}

func (d *description) diff(margin, text string) {
	if d.withoutContext {
		text = WithoutContext(text)
	}
	for line := range strings.Lines(strings.TrimPrefix(text, "--- \n+++ \n")) {
		d.lines(margin, diffColors[line[0]], line)
	}
}
