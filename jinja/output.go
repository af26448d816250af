package jinja

import (
	"cmp"
	"slices"
	"strings"

	"formula/jinja/diag"
	"formula/jinja/value"
)

// Output is rendered text that knows, under Options.MapLines, where each of its lines came from.
type Output struct {
	text   strings.Builder
	given  string // stands for text in what Verbatim returns, which is never added to
	marks  []mark
	lines  []sourceLine    // worked out from marks when first asked for
	pasted []diag.Position // kept only for a Tracer
	mapped bool
	muted  bool // the template extends another, so its top level prints nothing
}

// mark says what wrote the text from offset on.
type mark struct {
	template *Template
	nested   *Output // the macro's output that the text was made from, line for line
	offset   int
	line     int
	literal  bool // the text's lines are the source's
}

type sourceLine struct {
	template *Template
	line     int
}

// maxMarks bounds the memory of a line map. Later lines are put down to the last mark.
const maxMarks = 1 << 20

// Verbatim is the text of a file that no template engine has touched.
func Verbatim(file, text string) *Output {
	o := &Output{given: text, mapped: true}
	o.marks = []mark{{template: &Template{file: file, source: text}, line: 1, literal: true}}
	return o
}

func (o *Output) String() string { return cmp.Or(o.given, o.text.String()) }

// Append adds text that has no source of its own.
func (o *Output) Append(text string) { o.text.WriteString(text) }

func (o *Output) write(text string, from mark) {
	if text == "" {
		return
	}
	from.offset = o.text.Len()
	if from.offset+len(text) > value.MaxBytes {
		value.Abort(value.ErrTooLong)
	}
	if o.mapped && len(o.marks) < maxMarks {
		if len(o.marks) == cap(o.marks) {
			o.marks = slices.Grow(o.marks, len(o.marks))
		}
		o.marks = append(o.marks, from)
	}
	// Grow doubles the buffer. WriteString alone adds a quarter at a time, and so copies a long output five times over.
	o.text.Grow(len(text))
	o.text.WriteString(text)
}

// Position returns the source line that wrote the first word of a line of the output, or zero if that is not known.
func (o *Output) Position(line int) diag.Position {
	source := o.source(line)
	if source.template == nil {
		return diag.Position{}
	}
	return diag.Position{File: source.template.file, Line: source.line}
}

func (o *Output) source(line int) sourceLine {
	if len(o.marks) == 0 {
		return sourceLine{}
	}
	if o.lines == nil {
		o.lines = o.mapLines()
	}
	if len(o.lines) == 0 {
		return sourceLine{}
	}
	return o.lines[min(max(line, 1), len(o.lines))-1]
}

// mapLines finds, for each line of the output, the source of its first word.
func (o *Output) mapLines() (lines []sourceLine) {
	text := o.String()
	current := 0  // the index of the mark that covers the line
	start := 0    // the offset of the line
	newlines := 0 // how many lie between that mark and the line
	for line := range strings.Lines(text) {
		indent := len(line) - len(strings.TrimLeft(line, " \t"))
		word := start + min(indent, len(line)-1)
		for current+1 < len(o.marks) && o.marks[current+1].offset <= word {
			current++
			newlines = strings.Count(text[o.marks[current].offset:word], "\n")
		}
		lines = append(lines, o.marks[current].after(newlines))
		start += len(line)
		newlines++
	}
	return lines
}

// after returns the source of the line that comes that many newlines after the mark.
func (m *mark) after(newlines int) sourceLine {
	switch {
	case m.nested != nil && len(m.nested.marks) > 0:
		return m.nested.source(newlines + 1)
	case m.literal:
		return sourceLine{m.template, m.line + newlines}
	}
	return sourceLine{m.template, m.line}
}

// Locate turns an error whose line is of the output into one that names the source, and quotes both.
func (o *Output) Locate(err *diag.Error) *diag.Error {
	located := &diag.Error{Position: o.Position(err.Line), Err: err.Err}
	if located.File == "" {
		return err
	}
	located.Source = diag.LineOf(o.source(err.Line).template.source, located.Line)
	if rendered := diag.LineOf(o.String(), err.Line); rendered != located.Source {
		located.Rendered = []diag.Line{{Number: err.Line, Text: rendered}}
	}
	return located
}
