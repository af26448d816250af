package lexer

import (
	"strconv"
	"strings"
	"unicode"
)

// digitsForPrefix returns the digits that may follow text's 0b, 0o or 0x, or "" if it has no such prefix.
func digitsForPrefix(text string) string {
	if len(text) <= 2 {
		return ""
	}
	switch text[1] {
	case 'b', 'B':
		return "01"
	case 'o', 'O':
		return "01234567"
	case 'x', 'X':
		return decimalDigits + "abcdefABCDEF"
	}
	return ""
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

// escape decodes what follows a backslash, and says how many bytes of text that took.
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
		size = 1 + 2<<strings.IndexByte("xuU", text[0]) // the letter, then 2, 4 or 8 digits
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
