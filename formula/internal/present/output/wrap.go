package output

import (
	"strings"
	"unicode"
)

// wrap fills lines of that width. It breaks at spaces and after a word's hyphen, and cuts a word that no line can hold.
func wrap(text string, width int) (lines []string) {
	rest := []rune(strings.ReplaceAll(strings.TrimSpace(text), "\n", " "))
	for len(rest) > width {
		end := width
		for end > 0 && !breaksBefore(rest, end) {
			end--
		}
		next := width
		for next < len(rest) && next-end <= width && !breaksBefore(rest, next) {
			next++
		}
		if end == 0 || next-end > width {
			end = width
		}
		lines = append(lines, trimEnd(string(rest[:end])))
		rest = rest[end:]
		for rest[0] == ' ' {
			rest = rest[1:]
		}
	}
	return append(lines, string(rest))
}

func breaksBefore(text []rune, i int) bool {
	letters := func(at int) bool {
		return at >= 0 && at+1 < len(text) && unicode.IsLetter(text[at]) && unicode.IsLetter(text[at+1])
	}
	return text[i] == ' ' || text[i-1] == ' ' || text[i-1] == '-' && letters(i-3) && letters(i)
}
