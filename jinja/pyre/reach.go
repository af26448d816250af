package pyre

import (
	"strings"
	"unicode/utf8"
)

// reach bounds how far from its start a match can look, in lines. A part of the pattern that can match a newline,
// such as \s*, gets no further than the next line that has a character it cannot match. We call that line a barrier.
type reach struct {
	unbounded bool
	barriers  int       // the most barriers that a match can enter: one for each such part
	stops     [256]bool // the bytes that make a line a barrier, since none of those parts matches them
}

func reachOf(tokens []token) *reach {
	r := &reach{}
	for b := range utf8.RuneSelf {
		r.stops[b] = true
	}
	var before []int // r.barriers at the start of each open group
	refersBack := false
	for i, t := range tokens {
		switch {
		case t.opens():
			before = append(before, r.barriers)
		case t.source == ")":
			spansLines := r.barriers > before[len(before)-1]
			before = before[:len(before)-1]
			next := following(tokens[i:])
			r.unbounded = r.unbounded || spansLines && next.repeats() && next.source != "?"
		case strings.HasPrefix(t.source, `\k`):
			refersBack = true
		default:
			r.add(t)
		}
	}
	r.unbounded = r.unbounded || refersBack && r.barriers > 0
	return r
}

// add counts a token if it can match a newline. The engine itself is asked what the token matches.
func (r *reach) add(t token) {
	char, isCharacter := t.character()
	if char != '\n' && (isCharacter || t.source != "." && !strings.HasPrefix(t.source, "[")) {
		return
	}
	engine, err := build(t.source, t.flags)
	if err != nil {
		r.unbounded = true
		return
	}
	matches := func(b int) bool {
		matched, err := engine.MatchRunes([]rune{rune(b)})
		return matched || err != nil
	}
	if !matches('\n') {
		return
	}
	r.barriers++
	for b := range utf8.RuneSelf {
		r.stops[b] = r.stops[b] && !matches(b)
	}
}

// back returns the start of the line that lies count barriers above the line of an offset.
func (r *reach) back(text string, at, count int) int {
	at = lineStart(text, at)
	for ; count > 0 && at > 0; count-- {
		at--
		for at > 0 && !r.stops[text[at]] {
			at--
		}
		at = lineStart(text, at)
	}
	return at
}

// forward returns the end of the line that lies count barriers below a line's end.
func (r *reach) forward(text string, at, count int) int {
	for ; count > 0; count-- {
		for at < len(text) && !r.stops[text[at]] {
			at++
		}
		at = lineEnd(text, at)
	}
	return at
}

func lineStart(text string, at int) int { return strings.LastIndexByte(text[:at], '\n') + 1 }

// lineEnd returns the offset after the newline of an offset's line.
func lineEnd(text string, at int) int {
	length := strings.IndexByte(text[at:], '\n')
	if length < 0 {
		return len(text)
	}
	return at + length + 1
}
