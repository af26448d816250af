package pyre

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// token is one element of a translated pattern: a character, a class, an anchor, a bracket or a repeat.
type token struct {
	source string // in the engine's syntax
	flags  Flags  // in force there
}

// opens says whether the token starts a group. The translations of \b and \B are whole groups, so they do not.
func (t token) opens() bool {
	return strings.HasPrefix(t.source, "(") && (!strings.HasSuffix(t.source, ")") || strings.HasPrefix(t.source, "(?("))
}

// asserts says whether the token starts a lookaround or a condition, whose text need not be in the match.
func (t token) asserts() bool {
	return strings.HasPrefix(t.source, "(?") && !strings.HasSuffix(t.source, ":")
}

func (t token) repeats() bool { return t.source != "" && strings.ContainsAny(t.source[:1], "*+?{") }

// character is the one character that the token stands for, if it is such a token.
func (t token) character() (r rune, ok bool) {
	if hex, escaped := strings.CutPrefix(t.source, `\u`); escaped {
		code, err := strconv.ParseUint(hex, 16, 16)
		return rune(code), err == nil
	}
	r, size := utf8.DecodeRuneInString(t.source)
	return r, size == len(t.source) && !strings.ContainsAny(t.source, ".^$*+?|()")
}

// fixedText is the only text that the token matches, or "". It knows only ASCII, which every encoding spells alike.
func (t token) fixedText() string {
	r, ok := t.character()
	isLetter := 'a' <= r|0x20 && r|0x20 <= 'z'
	if !ok || r >= utf8.RuneSelf || isLetter && t.flags&IgnoreCase != 0 {
		return ""
	}
	return string(r)
}

// following gives the token after the first, or an empty one.
func following(tokens []token) token {
	if len(tokens) < 2 {
		return token{}
	}
	return tokens[1]
}

// requiredText returns the longest text that every match of the tokens must hold, or "". It stops at the bracket
// that closes their group, and returns the tokens from that bracket on.
func requiredText(tokens []token) (longest string, rest []token) {
	var run strings.Builder
	hasBranches := false
	offer := func(text string) {
		if len(text) > len(longest) {
			longest = text
		}
	}
	for ; len(tokens) > 0 && tokens[0].source != ")"; tokens = tokens[1:] {
		current := tokens[0]
		text := current.fixedText()
		if text != "" && !following(tokens).repeats() {
			run.WriteString(text)
			offer(run.String())
			continue
		}
		run.Reset()
		hasBranches = hasBranches || current.source == "|"
		if current.opens() {
			text, tokens = requiredText(tokens[1:])
			if !current.asserts() && !following(tokens).repeats() {
				offer(text)
			}
		}
	}
	if hasBranches {
		return "", tokens
	}
	return longest, tokens
}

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
