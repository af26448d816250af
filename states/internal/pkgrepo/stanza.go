package pkgrepo

import (
	"fmt"
	"slices"
	"strings"
)

// stanza is the lines of one paragraph of a .sources file, the deb822 form of sources.list(5).
// It stands for an entry for each of its types, URIs and suites.
type stanza []string

// stanzaOption pairs an option of the one-line form with its field.
type stanzaOption struct{ option, field string }

var stanzaOptions = []stanzaOption{
	{"arch", "Architectures"}, {"arch+", "Architectures-Add"}, {"arch-", "Architectures-Remove"},
	{"lang", "Languages"}, {"lang+", "Languages-Add"}, {"lang-", "Languages-Remove"},
	{"target", "Targets"}, {"target+", "Targets-Add"}, {"target-", "Targets-Remove"},
	{"pdiffs", "PDiffs"}, {"by-hash", "By-Hash"}, {"signed-by", "Signed-By"}, {"trusted", "Trusted"},
	{"allow-insecure", "Allow-Insecure"}, {"allow-weak", "Allow-Weak"},
	{"allow-downgrade-to-insecure", "Allow-Downgrade-To-Insecure"},
	{"check-valid-until", "Check-Valid-Until"}, {"valid-until-min", "Valid-Until-Min"},
	{"valid-until-max", "Valid-Until-Max"}, {"check-date", "Check-Date"}, {"date-max-future", "Date-Max-Future"},
	{"inrelease-path", "InRelease-Path"}, {"snapshot", "Snapshot"},
}

// embeddedKey stands for the value of a Signed-By field that holds the key itself.
const embeddedKey = "(embedded)"

// fitsStanza refuses a line with an option that has no field.
func fitsStanza(line sourceLine) error {
	for _, option := range line.options {
		name, _, _ := strings.Cut(option, "=")
		if !slices.ContainsFunc(stanzaOptions, func(known stanzaOption) bool { return known.option == name }) {
			return fmt.Errorf("a .sources file has no field for the option '%s'", name)
		}
	}
	return nil
}

// fieldLines returns the numbers of a field's lines: the one with its name, and the indented ones that continue it.
func (s stanza) fieldLines(field string) []int {
	var numbers []int
	inside := false
	for i, line := range s {
		if isComment(line) {
			continue
		}
		if !isContinuation(line) {
			name, _, _ := strings.Cut(line, ":")
			inside = strings.EqualFold(strings.TrimSpace(name), field)
		}
		if inside {
			numbers = append(numbers, i)
		}
	}
	return numbers
}

func isContinuation(line string) bool {
	return strings.HasPrefix(line, " ") || strings.HasPrefix(line, "\t")
}

// words returns a field's values. Of a field that is given twice, apt reads the last.
func (s stanza) words(field string) []string {
	var words []string
	for _, i := range s.fieldLines(field) {
		text := s[i]
		if !isContinuation(text) {
			_, text, _ = strings.Cut(text, ":")
			words = nil
		}
		words = append(words, strings.Fields(text)...)
	}
	return words
}

// with returns a copy in which a field has these values. Without any, the field is gone.
func (s stanza) with(field string, words ...string) stanza {
	if slices.Equal(s.words(field), words) {
		return s
	}
	edited := slices.Clone(s)
	at := len(edited)
	for _, i := range slices.Backward(s.fieldLines(field)) {
		edited = slices.Delete(edited, i, i+1)
		at = i
	}
	if len(words) == 0 {
		return edited
	}
	return slices.Insert(edited, at, field+": "+strings.Join(words, " "))
}

func (s stanza) isDisabled() bool {
	word := strings.ToLower(strings.Join(s.words("Enabled"), " "))
	return slices.Contains([]string{"no", "false", "without", "off", "disable", "0"}, word)
}

func (s stanza) option(field string) string {
	text := strings.Join(s.words(field), ",")
	if strings.Contains(text, "-----BEGIN") {
		return embeddedKey
	}
	return text
}

// entries spells out what the stanza stands for.
func (s stanza) entries() []sourceLine {
	common := sourceLine{disabled: s.isDisabled(), comps: s.words("Components")}
	for _, known := range stanzaOptions {
		common = common.withOption(known.option, s.option(known.field))
	}
	var lines []sourceLine
	for _, common.kind = range s.words("Types") {
		for _, common.uri = range s.words("URIs") {
			for _, common.dist = range s.words("Suites") {
				lines = append(lines, common)
			}
		}
	}
	return lines
}

// isolate splits the stanza into one that stands for the entry alone, and those that stand for all its others.
func (s stanza) isolate(entry sourceLine) (alone stanza, others []stanza) {
	alone = s
	for _, part := range []struct{ field, word string }{
		{"Types", entry.kind}, {"URIs", entry.uri}, {"Suites", entry.dist},
	} {
		rest := slices.DeleteFunc(alone.words(part.field), func(word string) bool { return word == part.word })
		if len(rest) > 0 {
			others = append(others, alone.with(part.field, rest...))
			alone = alone.with(part.field, part.word).withoutComments()
		}
	}
	return alone, others
}

func isComment(line string) bool { return strings.HasPrefix(line, "#") }

func (s stanza) withoutComments() stanza { return slices.DeleteFunc(slices.Clone(s), isComment) }

func (s stanza) comments() stanza {
	return slices.DeleteFunc(slices.Clone(s), func(line string) bool { return !isComment(line) })
}

// saying returns a copy that stands for the line. Comments, and fields that a line cannot express, stay.
func (s stanza) saying(line sourceLine) stanza {
	s = s.with("Types", line.kind).with("URIs", line.uri).with("Suites", line.dist).with("Components", line.comps...)
	for _, known := range stanzaOptions {
		if text := line.option(known.option); text != s.option(known.field) {
			s = s.with(known.field, splitCommas(text)...)
		}
	}
	if line.disabled {
		return s.with("Enabled", "no")
	}
	if s.isDisabled() {
		return s.with("Enabled", "yes")
	}
	return s
}
