package lexer

import (
	"strconv"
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
		if resume := l.closing(l.tag.opener, l.pos, l.TrimBlocks && l.tag.kind == blockTag); resume >= 0 {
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
		l.take(Name, len(l.rest())-len(strings.TrimLeftFunc(l.rest(), isInName)))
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
	switch rest := l.rest(); rest[:min(2, len(rest))] {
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
	if end := afterMark(text, afterMark(text, whole, ".", false), "eE", true); end > whole && l.source[l.pos-1] != '.' {
		l.take(Float, end)
		return
	}
	if text[0] == '0' {
		whole = digitsEnd(text, 0, "0")
		if i := strings.Index("0b 0o 0x", strings.ToLower(text[:min(2, len(text))])); i%3 == 0 && len(text) > 2 {
			if end := digitsEnd(text, 2, [...]string{"01", "01234567", decimalDigits + "abcdefABCDEF"}[i/3]); end > 2 {
				whole = end
			}
		}
	}
	l.take(Integer, whole)
}

func (l *Lexer) quoted() {
	text := l.rest()
	end := 1
	for ; end < len(text) && text[end] != text[0]; end++ {
		if text[end] == '\\' {
			end++
		}
	}
	if end >= len(text) {
		Fail(l.line, "the string is not closed with %c", text[0])
	}
	l.emit(String, l.unescape(l.withNewlines(text[1:end])))
	l.advanceTo(l.pos + end + 1)
}

// unescape decodes Python's escapes, and keeps the backslash of an unknown one.
func (l *Lexer) unescape(text string) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, `\`)
		if !found && out.Len() == 0 {
			return text
		}
		out.WriteString(before)
		if !found {
			return out.String()
		}
		decoded, size := l.escape(after)
		out.WriteString(decoded)
		text = after[size:]
	}
}

func (l *Lexer) escape(text string) (decoded string, size int) {
	if i := strings.IndexByte(`\'"abfnrtv`, text[0]); i >= 0 {
		return "\\'\"\a\b\f\n\r\t\v"[i : i+1], 1
	}
	var digits string
	base := 16
	switch text[0] {
	case '\n':
		return "", 1
	case 'x', 'u', 'U':
		size = 1 + 2<<strings.IndexByte("xuU", text[0])
		if size <= len(text) {
			digits = text[1:size]
		}
	case '0', '1', '2', '3', '4', '5', '6', '7':
		size = min(len(text)-len(strings.TrimLeft(text, "01234567")), 3)
		digits = text[:size]
		base = 8
	case 'N':
		Fail(l.line, `formula does not support \N{name} escapes; write the character itself`)
	default:
		return `\`, 0
	}
	code, err := strconv.ParseUint(digits, base, 32)
	if err != nil || code > unicode.MaxRune {
		Fail(l.line, `the string has a malformed \%c escape`, text[0])
	}
	return string(rune(code)), size
}
