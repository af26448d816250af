package lexer

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const decimalDigits = "0123456789"

// openTag is the tag being read.
type openTag struct {
	*opener
	line    int
	endKind Kind
	awaited []byte // the closing brackets, innermost last
}

func (l *Lexer) beginTag(o *opener, begin, end Kind) {
	l.emit(begin, o.start)
	l.tag = openTag{o, l.line, end, l.tag.awaited}
}

// insideTag reads one token, or white space. The closing delimiter counts only outside brackets.
func (l *Lexer) insideTag() {
	if len(l.tag.awaited) == 0 {
		trimNewline := l.TrimBlocks && l.tag.kind == blockTag
		if resume := l.closing(l.tag.opener, l.pos, trimNewline); resume >= 0 {
			l.emit(l.tag.endKind, l.tag.end)
			l.advanceTo(resume)
			l.tag.opener = nil
			return
		}
	}
	switch r, _ := utf8.DecodeRuneInString(l.rest()); {
	case l.pos == len(l.source):
		Fail(l.tag.line, "the tag is not closed with '%s'", string(l.tag.awaited)+l.tag.end)
	case IsSpace(r):
		l.advanceTo(l.afterSpace(l.pos))
	case r == '_' || unicode.IsLetter(r):
		after := strings.TrimLeftFunc(l.rest(), isInName)
		l.take(Name, len(l.rest())-len(after))
	case r >= '0' && r <= '9':
		l.number()
	case r == '"' || r == '\'':
		l.quoted()
	default:
		l.tag.awaited = l.operator(r, l.tag.awaited)
	}
}

func isInName(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || r >= utf8.RuneSelf && unicode.IsMark(r)
}

func (l *Lexer) take(kind Kind, size int) {
	l.emit(kind, l.source[l.pos:l.pos+size])
	l.pos += size
}

// operator emits one, and returns the closing brackets that are now awaited.
func (l *Lexer) operator(r rune, awaited []byte) []byte {
	rest := l.rest()
	switch rest[:min(2, len(rest))] {
	case "//", "**", "==", "!=", "<=", ">=":
		l.take(Operator, 2)
		return awaited
	}
	switch r {
	case '(', '[', '{':
		awaited = append(awaited, ")]}"[strings.IndexRune("([{", r)])
	case ')', ']', '}':
		if len(awaited) == 0 {
			Fail(l.line, "unexpected '%c'", r)
		}
		if last := awaited[len(awaited)-1]; rune(last) != r {
			Fail(l.line, "unexpected '%c', expected '%c'", r, last)
		}
		awaited = awaited[:len(awaited)-1]
	case '+', '-', '*', '/', '%', '~', '<', '>', '=', '.', ':', '|', ',', ';':
	default:
		Fail(l.line, "unexpected character %q", r)
	}
	l.take(Operator, 1)
	return awaited
}

// digitsEnd returns the end of the digits at from, which single underscores may divide.
func digitsEnd(text string, from int, digits string) int {
	end := from
	for i := from; i < len(text); i++ {
		if strings.IndexByte(digits, text[i]) >= 0 {
			end = i + 1
		} else if text[i] != '_' || i != end || i == from {
			break
		}
	}
	return end
}

// afterMark returns the end of the digits that follow one of marks at from, or from if there are none.
func afterMark(text string, from int, marks string, signed bool) int {
	if from >= len(text) || strings.IndexByte(marks, text[from]) < 0 {
		return from
	}
	start := from + 1
	if signed && start < len(text) && (text[start] == '+' || text[start] == '-') {
		start++
	}
	if end := digitsEnd(text, start, decimalDigits); end > start {
		return end
	}
	return from
}

func (l *Lexer) number() {
	text := l.rest()
	whole := digitsEnd(text, 0, decimalDigits)
	end := afterMark(text, whole, ".", false)
	end = afterMark(text, end, "eE", true)
	if end > whole && l.source[l.pos-1] != '.' { // in a.0.1, the numbers are two indexes
		l.take(Float, end)
		return
	}
	if text[0] == '0' {
		whole = digitsEnd(text, 0, "0")
		if digits := digitsForPrefix(text); digits != "" {
			if end := digitsEnd(text, 2, digits); end > 2 {
				whole = end
			}
		}
	}
	l.take(Integer, whole)
}
