package secrets

import (
	"slices"
	"strings"
	"unicode"

	"formula/jinja/value"
)

// maskReplaced hides, in a diff, the lines that a masked line takes the place of.
// They hold the secret's old value, which the run has no other way to know.
func maskReplaced(text string) string {
	const lead = "\r\t\t" // before each line of the diff in a comment of file.keyvalue
	isLed := strings.Contains(text, "\n"+lead)
	separator := "\n"
	if isLed {
		separator += lead
	}
	isUnified := strings.HasPrefix(text, "@@ ") || strings.Contains(text, "\n@@ ")
	if !isUnified && !strings.Contains(text, separator+"+ ") {
		return text
	}
	lines := strings.Split(text, separator)
	for start := 0; start < len(lines); {
		middle := endOfSign(lines, start, '-')
		end := endOfSign(lines, middle, '+')
		maskRemoved(lines[start:middle], lines[middle:end])
		start = max(end, start+1)
	}
	maskMoved(lines)
	return strings.Join(lines, separator)
}

// maskMoved hides the rest of any removed line that starts as a masked added line does, wherever that was added.
func maskMoved(lines []string) {
	starts := map[string]string{} // by their first word
	for _, line := range lines {
		start, _, masked := strings.Cut(line, Placeholder)
		if masked && strings.HasPrefix(start, "+") && strings.ContainsFunc(start, unicode.IsLetter) {
			starts[firstWord(start[1:])] = "-" + start[1:]
		}
	}
	for i, line := range lines {
		start, found := starts[firstWord(strings.TrimPrefix(line, "-"))]
		if found && strings.HasPrefix(line, start) && !isMasked(line) {
			lines[i] = start + Placeholder
		}
	}
}

// maskOldValues does for changes that are data what maskReplaced does for a diff.
func maskOldValues(changes any) {
	dict, _ := changes.(*value.Dict)
	for _, member := range dict.All() {
		maskOldValues(member)
	}
	for _, pair := range [][2]string{{"old", "new"}, {"before", "after"}} {
		if dict.Has(pair[0]) {
			dict.Set(pair[0], maskedLike(dict.Get(pair[0]), dict.Get(pair[1])))
		}
	}
}

// maskedLike hides the parts of an old value in whose place the new one has a secret.
func maskedLike(old, now any) any {
	oldDict, wasDict := old.(*value.Dict)
	nowDict, isDict := now.(*value.Dict)
	switch {
	case wasDict && isDict:
		masked := oldDict.Copy()
		for key, member := range oldDict.All() {
			successor, _ := nowDict.Lookup(key)
			masked.Set(key, maskedLike(member, successor))
		}
		return masked
	case value.Truth(old) && isMasked(value.Str(now)):
		return Placeholder
	}
	return old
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
