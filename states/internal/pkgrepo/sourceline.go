package pkgrepo

import (
	"slices"
	"strings"

	"formula/jinja/value"
)

// sourceLine is an entry of sources.list(5), as its one-line form spells it.
type sourceLine struct {
	disabled        bool
	kind, uri, dist string
	options         []string // each NAME=VALUE, with commas between several values
	comps           []string
	comment         string
}

func parseSourceLine(text string) (s sourceLine, ok bool) {
	text, s.disabled = strings.CutPrefix(strings.TrimSpace(text), "#")
	text, s.comment, _ = strings.Cut(text, "#")
	words := splitWords(text)
	if len(words) < 3 || words[0] != "deb" && words[0] != "deb-src" {
		return s, false
	}
	s.kind = words[0]
	words = words[1:]
	if inside, bracketed := strings.CutPrefix(words[0], "["); bracketed {
		s.options = strings.Fields(strings.TrimSuffix(inside, "]"))
		words = words[1:]
	}
	if len(words) < 2 || !strings.Contains(words[0], ":") { // every URI has a scheme, and prose has none
		return s, false
	}
	s.uri = words[0]
	s.dist = words[1]
	s.comps = words[2:]
	return s, true
}

// splitWords splits at white space outside brackets, which hold the options or the title of a CD-ROM.
func splitWords(text string) []string {
	var words []string
	for {
		text = strings.TrimSpace(text)
		if text == "" {
			return words
		}
		end := wordEnd(text)
		words = append(words, text[:end])
		text = text[end:]
	}
}

func wordEnd(text string) int {
	inBrackets := false
	for i, c := range text {
		switch {
		case c == '[':
			inBrackets = true
		case c == ']' && text[0] == '[':
			return i + 1
		case c == ']':
			inBrackets = false
		case (c == ' ' || c == '\t') && !inBrackets:
			return i
		}
	}
	return len(text)
}

// String is the line as Salt writes it, down to the space after a flat repository's folder.
func (s sourceLine) String() string {
	words := []string{s.kind}
	if s.disabled {
		words = []string{"#", s.kind}
	}
	if len(s.options) > 0 {
		words = append(words, "["+strings.Join(s.options, " ")+"]")
	}
	words = append(words, s.uri, s.dist, strings.Join(s.comps, " "))
	if s.comment != "" {
		words = append(words, "#"+s.comment)
	}
	return strings.Join(words, " ")
}

func (s sourceLine) optionIndex(name string) int {
	return slices.IndexFunc(s.options, func(option string) bool { return strings.HasPrefix(option, name+"=") })
}

func (s sourceLine) option(name string) string {
	if i := s.optionIndex(name); i >= 0 {
		return s.options[i][len(name)+1:]
	}
	return ""
}

// withOption returns the line with an option set. Empty text changes nothing.
func (s sourceLine) withOption(name, text string) sourceLine {
	if text == "" {
		return s
	}
	s.options = slices.Clone(s.options)
	if i := s.optionIndex(name); i >= 0 {
		s.options[i] = name + "=" + text
	} else {
		s.options = append(s.options, name+"="+text)
	}
	return s
}

func splitCommas(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' })
}

func (s sourceLine) architectures() []string { return splitCommas(s.option("arch")) }

// location is the URI without what does not tell repositories apart: a login, and a final slash.
func (s sourceLine) location() string {
	uri := strings.TrimRight(s.uri, "/")
	scheme, rest, hasHost := strings.Cut(uri, "://")
	if !hasHost {
		return uri
	}
	authority, _, _ := strings.Cut(rest, "/")
	return scheme + ":" + rest[strings.LastIndexByte(authority, '@')+1:]
}

// isNamedIn says whether apt's complaint refuses this repository, as for a missing or unsigned Release file.
func (s sourceLine) isNamedIn(complaint string) bool {
	_, place, _ := strings.Cut(s.location(), ":")
	for line := range strings.Lines(complaint) {
		if strings.HasPrefix(line, "E: ") && strings.Contains(line, place+" "+s.dist+" ") {
			return true
		}
	}
	return false
}

// sameRelease says whether apt checks two lines against one Release file, and so wants one signed-by for both.
func (s sourceLine) sameRelease(other sourceLine) bool {
	return s.dist == other.dist && s.location() == other.location()
}

// overlaps says whether two lines are for the same repository, and for some of the same components.
func (s sourceLine) overlaps(other sourceLine) bool {
	if s.kind != other.kind || !s.sameRelease(other) {
		return false
	}
	return len(s.comps) == 0 || len(other.comps) == 0 || slices.ContainsFunc(s.comps, other.hasComponent)
}

func (s sourceLine) hasComponent(name string) bool { return slices.Contains(s.comps, name) }

// componentsBeyond lists the line's components that the other lacks.
func (s sourceLine) componentsBeyond(other sourceLine) []string {
	return slices.DeleteFunc(slices.Clone(s.comps), other.hasComponent)
}

func (s sourceLine) sameArchitectures(other sourceLine) bool {
	return sameWords(s.architectures(), other.architectures())
}

// sameIndexes says whether two lines name the same lists of packages, whatever else they say about them.
func (s sourceLine) sameIndexes(other sourceLine) bool {
	return s.overlaps(other) && sameWords(s.comps, other.comps) && s.sameArchitectures(other)
}

// means says whether two lines tell apt the same thing.
func (s sourceLine) means(other sourceLine) bool {
	return s.sameIndexes(other) && s.disabled == other.disabled && s.uri == other.uri &&
		sameWords(s.sortedOptions(), other.sortedOptions())
}

// sortedOptions spells each option with its values in order.
func (s sourceLine) sortedOptions() []string {
	var options []string
	for _, option := range s.options {
		name, values, _ := strings.Cut(option, "=")
		options = append(options, name+"="+strings.Join(wordSet(splitCommas(values)), ","))
	}
	return options
}

func wordSet(words []string) []string { return slices.Compact(slices.Sorted(slices.Values(words))) }

func sameWords(a, b []string) bool { return slices.Equal(wordSet(a), wordSet(b)) }

// dict describes the line as Salt does.
func (s sourceLine) dict(file, line string) *value.Dict {
	return value.NewDict(
		"file", file, "comps", value.ListOf(s.comps), "disabled", s.disabled, "dist", s.dist, "type", s.kind,
		"uri", s.uri, "line", strings.TrimSpace(line), "architectures", value.ListOf(s.architectures()),
		"signedby", s.option("signed-by"))
}
