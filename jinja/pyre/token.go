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
	if !strings.HasPrefix(t.source, "(") {
		return false
	}
	return !strings.HasSuffix(t.source, ")") || strings.HasPrefix(t.source, "(?(")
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
