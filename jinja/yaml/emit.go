package yaml

import (
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"formula/jinja/value"
)

// emitter lays nodes out in lines.
type emitter struct {
	out         strings.Builder
	step, width int
	ascii       bool
	column      int
	separated   bool // what comes next needs no space before it
	inMargin    bool // the line holds only indentation and the marks - ? and :
}

// place is where a node is written.
type place struct {
	indent    int // of the enclosing collection; -1 at the top
	flow      bool
	inMapping bool
	simpleKey bool // a key on one line with its colon
}

const maxSimpleKeyLength = 128

func emit(root *node, o DumpOptions) string {
	e := emitter{step: o.Indent, width: o.Width, ascii: o.ASCII, separated: true, inMargin: true}
	if e.step < 2 || e.step > 9 {
		e.step = 2
	}
	if e.width < 0 {
		e.width = math.MaxInt
	} else if e.width <= 2*e.step {
		e.width = 80
	}
	if o.ExplicitStart {
		e.token("---")
	}
	e.node(root, place{indent: -1})
	e.startLine(0)
	if o.ExplicitEnd {
		e.out.WriteString("...\n")
	}
	return e.out.String()
}

// write adds text that holds no line break.
func (e *emitter) write(text string) {
	e.out.Grow(len(text)) // doubles the buffer, where WriteString alone would add a quarter
	e.out.WriteString(text)
	e.column += utf8.RuneCountInString(text)
	e.separated = false
	e.inMargin = false
}

// token writes text, after a space if one is needed.
func (e *emitter) token(text string) {
	if !e.separated {
		e.write(" ")
	}
	e.write(text)
}

// mark begins a line with - ? or :, after which a nested collection may start on the same line.
func (e *emitter) mark(sign string, indent int) {
	e.startLine(indent)
	e.write(sign)
	e.inMargin = true
}

func (e *emitter) lineBreak(text string) {
	e.out.WriteString(text)
	e.column = 0
	e.separated = true
	e.inMargin = true
}

func (e *emitter) startLine(indent int) {
	if !e.inMargin || e.column > indent || e.column == indent && !e.separated {
		e.lineBreak("\n")
	}
	for ; e.column < indent; e.column++ {
		e.out.WriteByte(' ')
	}
	e.separated = true
}

func (e *emitter) foldIfFull(indent int) {
	if e.column > e.width {
		e.startLine(indent)
	}
}

func (e *emitter) node(n *node, at place) {
	if e.out.Len() > value.MaxBytes {
		value.Abort(value.ErrTooLong)
	}
	if n.written {
		e.token(fmt.Sprintf("*id%03d", n.anchor))
		if at.simpleKey {
			e.write(" ")
		}
		return
	}
	n.written = true
	if n.anchor != 0 {
		e.token(fmt.Sprintf("&id%03d", n.anchor))
	}
	if n.set {
		e.token("!!set")
	} else if n.shape == binaryShape {
		e.token("!!binary")
	}
	inner := max(at.indent, 0) + e.step
	switch {
	case n.shape < sequenceShape:
		e.scalar(n, at, inner)
	case n.flow || at.flow:
		e.flowCollection(n, inner)
	case at.indent < 0:
		e.blockCollection(n, 0)
	case n.shape == sequenceShape && at.inMapping && !e.inMargin:
		e.blockCollection(n, at.indent)
	default:
		e.blockCollection(n, inner)
	}
}

func (e *emitter) flowCollection(n *node, indent int) {
	opening := "["
	closing := "]"
	stride := 1
	if n.shape == mappingShape {
		opening = "{"
		closing = "}"
		stride = 2
	}
	e.token(opening)
	e.separated = true
	at := place{indent: indent, flow: true}
	for i := 0; i < len(n.children); i += stride {
		if i > 0 {
			e.write(",")
		}
		e.foldIfFull(indent)
		if n.shape == mappingShape && !e.simpleKey(n.children[i], at) {
			e.token("?")
			e.node(n.children[i], at)
			e.foldIfFull(indent)
			e.token(":")
		}
		e.node(n.children[i+stride-1], at)
	}
	e.write(closing)
}

func (e *emitter) blockCollection(n *node, indent int) {
	at := place{indent: indent, inMapping: n.shape == mappingShape}
	for i := 0; i < len(n.children); i++ {
		if !at.inMapping {
			e.mark("-", indent)
		} else {
			e.startLine(indent)
			if !e.simpleKey(n.children[i], at) {
				e.mark("?", indent)
				e.node(n.children[i], at)
				e.mark(":", indent)
			}
			i++
		}
		e.node(n.children[i], at)
	}
}

// simpleKey writes key and its colon if they fit the usual form, and says whether they did.
func (e *emitter) simpleKey(key *node, at place) bool {
	if !key.written && (len(key.children) > 0 || len(key.text) > maxSimpleKeyLength || hasBreak(key.text)) {
		return false
	}
	at.simpleKey = true
	e.node(key, at)
	e.write(":")
	return true
}
