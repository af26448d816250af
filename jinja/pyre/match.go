package pyre

import (
	"strings"

	"github.com/dlclark/regexp2"

	"formula/jinja/value"
)

// Match is one match of a pattern.
type Match struct {
	Start, End int // byte offsets

	text  string
	spans []int // start and end of each group; -1 for one that took no part
}

// Span gives the byte offsets of a group, or -1 and -1 if it took no part.
func (m *Match) Span(group int) (start, end int) { return m.spans[2*group], m.spans[2*group+1] }

// Group is the text of a group, or "" if it took no part. Group 0 is the whole match.
func (m *Match) Group(group int) string {
	if start, end := m.Span(group); start >= 0 {
		return m.text[start:end]
	}
	return ""
}

// Groups is Python's groups(): the text of groups 1 and up, with None for those that took no part.
func (m *Match) Groups() value.Tuple {
	groups := make(value.Tuple, len(m.spans)/2-1)
	for i := range groups {
		if start, _ := m.Span(i + 1); start >= 0 {
			groups[i] = m.Group(i + 1)
		}
	}
	return groups
}

func (re *Regexp) anywhere() (*regexp2.Regexp, error) { return re.search, nil }

// anchored runs an engine that is held to the start of text.
func (re *Regexp) anchored(engine func() (*regexp2.Regexp, error), text string) (*Match, error) {
	if !strings.Contains(text, re.required) {
		return nil, nil
	}
	s := re.scan(text)
	defer s.close()
	s.load(text, 0, len(text), re.flags)
	return s.find(engine, 0)
}

// Search finds the first match, or gives nil.
func (re *Regexp) Search(text string) (*Match, error) {
	if len(text) <= re.windowSize && !strings.Contains(text, re.required) {
		return nil, nil // spares a caller that goes through many lines a scanner for each
	}
	s := re.scan(text)
	defer s.close()
	return s.next(0, false)
}

// Match matches at the start of text, or gives nil.
func (re *Regexp) Match(text string) (*Match, error) { return re.anchored(re.prefix, text) }

// FullMatch matches the whole of text, or gives nil.
func (re *Regexp) FullMatch(text string) (*Match, error) { return re.anchored(re.whole, text) }

// FindAll is Python's finditer: every match, in order.
func (re *Regexp) FindAll(text string) (matches []*Match, err error) {
	err = re.each(text, 0, func(m *Match) error {
		matches = append(matches, m)
		if len(matches) > value.MaxItems {
			return value.ErrTooMany
		}
		return nil
	})
	return matches, err
}

// FindAllValues is Python's findall: for each match its text, its one group, or a tuple of its groups.
func (re *Regexp) FindAllValues(text string) ([]any, error) {
	matches, err := re.FindAll(text)
	found := make([]any, len(matches))
	for i, m := range matches {
		if re.Groups <= 1 {
			found[i] = m.Group(re.Groups)
			continue
		}
		groups := make(value.Tuple, re.Groups)
		for j := range groups {
			groups[j] = m.Group(j + 1)
		}
		found[i] = groups
	}
	return found, err
}

// Split is Python's split: the text between matches, and each match's groups. A limit of 0 is none.
func (re *Regexp) Split(text string, limit int) (parts []any, err error) {
	done := 0
	err = re.each(text, limit, func(m *Match) error {
		parts = append(parts, text[done:m.Start])
		parts = append(parts, m.Groups()...)
		done = m.End
		if len(parts) > value.MaxItems {
			return value.ErrTooMany
		}
		return nil
	})
	return append(parts, text[done:]), err
}
