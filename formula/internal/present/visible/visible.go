// Package visible spells out the characters of users' text that a terminal or a report would act on.
package visible

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Line returns text on one line. Control characters and bytes that are not UTF-8 become escapes such as \n and \x1b.
func Line(text string) string { return escape(text, "") }

// Block is Line that keeps newlines and tabs.
func Block(text string) string { return escape(text, "\n\t") }

func escape(text, kept string) string {
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&out, `\x%02x`, text[0])
		case isActive(r) && !strings.ContainsRune(kept, r):
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			out.WriteRune(r)
		}
		text = text[size:]
	}
	return out.String()
}

// isActive also covers what breaks or reverses a line, and the two characters that XML forbids.
func isActive(r rune) bool {
	return unicode.IsControl(r) || r >= 0x600 && (unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp) || r == 0xfffe || r == 0xffff)
}
