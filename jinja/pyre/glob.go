package pyre

import (
	"strings"
	"unicode/utf8"
)

// Glob is Python's fnmatch: * and ? match any character, slashes too, and [a-z] and [!a-z] match a set.
func Glob(pattern, name string) bool {
	// On a mismatch, the last * takes one more character: the pattern resumes at afterStar, and the name at retry.
	var afterStar, retry string
	starred := false
	for {
		if rest, ok := strings.CutPrefix(pattern, "*"); ok {
			if rest == "" {
				return true
			}
			pattern = rest
			afterStar = rest
			retry = name
			starred = true
			continue
		}
		if name == "" {
			return pattern == ""
		}
		_, size := utf8.DecodeRuneInString(name)
		if rest, ok := globOne(pattern, name[:size]); ok {
			pattern = rest
			name = name[size:]
			continue
		}
		if !starred {
			return false
		}
		_, size = utf8.DecodeRuneInString(retry)
		retry = retry[size:]
		pattern = afterStar
		name = retry
	}
}

// globOne matches one character, and returns what is left of the pattern.
func globOne(pattern, char string) (string, bool) {
	if rest, ok := strings.CutPrefix(pattern, "?"); ok {
		return rest, true
	}
	if set, ok := strings.CutPrefix(pattern, "["); ok {
		set, negated := strings.CutPrefix(set, "!")
		// A ] that comes first is a member of the set.
		if end := strings.IndexByte(set[min(1, len(set)):], ']') + 1; end > 0 {
			return set[end+1:], inSet([]rune(set[:end]), []rune(char)[0]) != negated
		}
	}
	return strings.CutPrefix(pattern, char)
}

func inSet(set []rune, r rune) bool {
	for i := 0; i < len(set); i++ {
		low := set[i]
		if i+2 < len(set) && set[i+1] == '-' {
			i += 2
		}
		if low <= r && r <= set[i] {
			return true
		}
	}
	return false
}
