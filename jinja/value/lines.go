package value

import (
	"strings"
	"unicode/utf8"
)

// SplitLines is Python's text.splitlines(keepEnds).
func SplitLines(text string, keepEnds bool) []string {
	var lines []string
	for text != "" {
		end := strings.IndexFunc(text, endsLine)
		if end < 0 {
			return append(lines, text)
		}
		_, size := utf8.DecodeRuneInString(text[end:])
		if strings.HasPrefix(text[end:], "\r\n") {
			size++
		}
		line, rest := text[:end], text[end+size:]
		if keepEnds {
			line = text[:end+size]
		}
		lines = append(lines, line)
		text = rest
	}
	return lines
}

func endsLine(r rune) bool {
	return r >= '\n' && r <= '\r' || r >= 0x1c && r <= 0x1e || r == 0x85 || r == 0x2028 || r == 0x2029
}
