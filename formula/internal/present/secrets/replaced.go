package secrets

import (
	"slices"
	"strings"
)

// maskReplaced hides, in a unified diff, the lines that a masked line takes the place of.
// They hold the secret's old value, which the run has no other way to know.
func maskReplaced(text string) string {
	if !strings.HasPrefix(text, "@@ ") && !strings.Contains(text, "\n@@ ") {
		return text
	}
	lines := strings.Split(text, "\n")
	for start := 0; start < len(lines); {
		middle := endOfSign(lines, start, '-')
		end := endOfSign(lines, middle, '+')
		maskRemoved(lines[start:middle], lines[middle:end])
		start = max(end, start+1)
	}
	return strings.Join(lines, "\n")
}

// endOfSign returns the index of the first line from start that lacks the sign. It passes "\ No newline at end of file".
func endOfSign(lines []string, start int, sign byte) int {
	end := start
	for end < len(lines) && lines[end] != "" && (lines[end][0] == sign || lines[end][0] == '\\') {
		end++
	}
	return end
}

// maskRemoved spares a removed line only if an added one that has no secret starts with the same word.
func maskRemoved(removed, added []string) {
	if !slices.ContainsFunc(added, isMasked) {
		return
	}
	starts := map[string]string{} // of the masked lines, up to the placeholder, by their first word
	plain := map[string]bool{}
	for _, line := range added {
		before, _, masked := strings.Cut(line[1:], Placeholder)
		if masked {
			starts[firstWord(before)] = before
		} else {
			plain[firstWord(before)] = true
		}
	}
	for i, line := range removed {
		word := firstWord(line[1:])
		start, replacesMasked := starts[word]
		if line[0] == '\\' || plain[word] && !replacesMasked {
			continue
		}
		for !strings.HasPrefix(line[1:], start) { // keep what both lines start with
			start = start[:len(start)-1]
		}
		removed[i] = "-" + start + Placeholder
	}
}

func isMasked(line string) bool { return strings.Contains(line, Placeholder) }

// firstWord is the name of the setting on a line, as far as one can tell.
func firstWord(line string) string {
	for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return strings.ContainsRune(" \t:=", r) }) {
		return word
	}
	return ""
}
