package value

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const prettyWidth = 80

// Pretty is Python's pprint.pformat(v, indent).
func Pretty(v any, indent int) string {
	p := prettyPrinter{step: indent}
	p.print(v, 0, 0)
	return p.String()
}

type prettyPrinter struct {
	strings.Builder
	step, level int
	walk        Walk
}

func reprWidth(v any) int { return utf8.RuneCountInString(Repr(v)) }

// print writes v from that column, leaving room for the brackets and comma that follow it.
func (p *prettyPrinter) print(v any, column, room int) {
	if p.Len() > MaxBytes {
		Abort(ErrTooLong)
	}
	line := (&printer{exact: true, pretty: true, sorted: true}).text(v)
	if utf8.RuneCountInString(line) <= prettyWidth-column-room {
		p.WriteString(line)
		return
	}
	switch v := v.(type) {
	case *Dict:
		p.dict(v, column, room)
	case *List:
		p.items("[", "]", v.Items, nil, column, room)
	case Tuple:
		if len(v) == 1 {
			p.items("(", ",)", v, nil, column, room)
		} else {
			p.items("(", ")", v, nil, column, room)
		}
	case string:
		p.text(v, column, room)
	default:
		p.WriteString(line)
	}
}

func (p *prettyPrinter) dict(dict *Dict, column, room int) {
	const opening = "OrderedDict("
	view := dict.ForDump()
	if !isOrdered(dict) {
		p.items("{", "}", sortedKeys(view), view, column, room)
		return
	}
	p.WriteString(opening)
	if view.Len() > 0 {
		p.print(NewList(pairs(view)...), column+len(opening), room+1)
	}
	p.WriteString(")")
}

func (p *prettyPrinter) items(opening, closing string, items []any, values *Dict, column, room int) {
	p.WriteString(opening + strings.Repeat(" ", max(p.step-1, 0)))
	column += p.step
	p.level++
	p.walk.Enter(len(items))
	for i, item := range items {
		if i > 0 {
			p.WriteString(",\n" + strings.Repeat(" ", column))
		}
		start := column
		after := 1
		if i == len(items)-1 {
			after = room + len(closing)
		}
		if values != nil {
			p.WriteString(Repr(item) + ": ")
			start += reprWidth(item) + 2
			item, _ = values.Lookup(item)
		}
		p.print(item, start, after)
	}
	p.walk.Leave()
	p.level--
	p.WriteString(closing)
}

// text writes a long string as adjacent literals, in parentheses if nothing else encloses them.
func (p *prettyPrinter) text(text string, column, room int) {
	if p.level == 0 {
		column++
		room++
	}
	var pieces []string
	lines := SplitLines(text, true)
	for i, line := range lines {
		if i < len(lines)-1 {
			pieces = append(pieces, literals(line, prettyWidth-column, 0)...)
		} else {
			pieces = append(pieces, literals(line, prettyWidth-column, room)...)
		}
	}
	switch joined := strings.Join(pieces, "\n"+strings.Repeat(" ", column)); {
	case len(pieces) <= 1:
		p.WriteString(Repr(text))
	case p.level == 0:
		p.WriteString("(" + joined + ")")
	default:
		p.WriteString(joined)
	}
}

// literals cuts a line after spaces, into quoted pieces that fit the width.
func literals(line string, width, room int) (pieces []string) {
	current := ""
	for line != "" {
		// Take one word, and the spaces after it.
		rest := strings.TrimLeftFunc(line, func(r rune) bool { return !unicode.IsSpace(r) })
		rest = strings.TrimLeftFunc(rest, unicode.IsSpace)
		word := line[:len(line)-len(rest)]
		line = rest
		if line == "" {
			width -= room
		}
		if current != "" && reprWidth(current+word) > width {
			pieces = append(pieces, Repr(current))
			current = ""
		}
		current += word
	}
	return append(pieces, Repr(current))
}
