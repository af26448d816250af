package pkg

import (
	"slices"
	"strings"

	"formula/jinja/value"
)

// sourceLine is an entry of sources.list(5), in its one-line form.
type sourceLine struct {
	disabled        bool
	kind, uri, dist string
	options, comps  []string
	comment         string
}

func parseSourceLine(text string) (s sourceLine, ok bool) {
	text, s.disabled = strings.CutPrefix(strings.TrimSpace(text), "#")
	text, s.comment, _ = strings.Cut(text, "#")
	words := strings.Fields(text)
	if len(words) < 3 || words[0] != "deb" && words[0] != "deb-src" {
		return s, false
	}
	s.kind, text = words[0], strings.Join(words[1:], " ")
	if inside, bracketed := strings.CutPrefix(text, "["); bracketed {
		inside, text, _ = strings.Cut(inside, "]")
		s.options = strings.Fields(inside)
	}
	if words = strings.Fields(text); len(words) < 2 {
		return s, false
	}
	s.uri, s.dist, s.comps = words[0], words[1], words[2:]
	return s, true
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

// setOption changes nothing if text is empty.
func (s *sourceLine) setOption(name, text string) {
	switch i := s.optionIndex(name); {
	case text == "":
	case i >= 0:
		s.options[i] = name + "=" + text
	default:
		s.options = append(s.options, name+"="+text)
	}
}

func (s sourceLine) architectures() []string {
	return strings.FieldsFunc(s.option("arch"), func(r rune) bool { return r == ',' })
}

// overlaps says whether two lines are for the same repository, and for some of the same components.
func (s sourceLine) overlaps(other sourceLine) bool {
	if s.kind != other.kind || s.dist != other.dist || strings.TrimRight(s.uri, "/") != strings.TrimRight(other.uri, "/") {
		return false
	}
	return len(s.comps) == 0 || len(other.comps) == 0 || slices.ContainsFunc(s.comps, other.hasComponent)
}

func (s sourceLine) hasComponent(name string) bool { return slices.Contains(s.comps, name) }

// means says whether two lines tell apt the same thing.
func (s sourceLine) means(other sourceLine) bool {
	return s.overlaps(other) && s.disabled == other.disabled && s.uri == other.uri &&
		sameWords(s.comps, other.comps) && sameWords(s.options, other.options)
}

func sameWords(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

func (s sourceLine) dict(file, line string) *value.Dict {
	return value.NewDict("file", file, "comps", value.ListOf(s.comps), "disabled", s.disabled, "dist", s.dist, "type", s.kind, "uri", s.uri,
		"line", strings.TrimSpace(line), "architectures", value.ListOf(s.architectures()), "signedby", s.option("signed-by"))
}
