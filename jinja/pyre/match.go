package pyre

import (
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/dlclark/regexp2"

	"formula/jinja/value"
)

// subject is text as the engine reads it.
type subject struct {
	text    string
	runes   []rune
	offsets []int // of each rune and of the end; nil when every rune is one byte
}

func newSubject(text string, flags Flags) *subject {
	s := &subject{text: text, runes: make([]rune, 0, len(text))}
	for at := 0; at < len(text); {
		r, size := rune(text[at]), 1
		if r >= utf8.RuneSelf && flags&Bytes == 0 {
			if r, size = utf8.DecodeRuneInString(text[at:]); size == 1 {
				r = 0xdc00 + rune(text[at]) // as Python's surrogateescape does
			}
		}
		if size > 1 && s.offsets == nil {
			s.offsets = make([]int, at+1, len(text)+1)
			for i := range s.offsets {
				s.offsets[i] = i
			}
		}
		s.runes = append(s.runes, r)
		if at += size; s.offsets != nil {
			s.offsets = append(s.offsets, at)
		}
	}
	return s
}

func (s *subject) offset(index int) int {
	if s.offsets == nil {
		return index
	}
	return s.offsets[index]
}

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

func (re *Regexp) tooSlow() error {
	return fmt.Errorf("the regular expression '%s' ran past the time limit of %v; look for a repeat inside a repeat", re.Pattern, TimeLimit)
}

// find also returns the index of the rune after the match.
func (re *Regexp) find(engine func() (*regexp2.Regexp, error), s *subject, from int) (*Match, int, error) {
	compiled, err := engine()
	if err != nil {
		return nil, 0, err
	}
	found, err := compiled.FindRunesMatchStartingAt(s.runes, from)
	if err != nil { // the engine's message quotes the text, which may be secret
		return nil, 0, re.tooSlow()
	}
	if found == nil {
		return nil, 0, nil
	}
	m := &Match{text: s.text, spans: make([]int, 0, 2*len(re.Names))}
	for number := range re.Names {
		if group := found.GroupByNumber(number); len(group.Captures) > 0 {
			m.spans = append(m.spans, s.offset(group.Index), s.offset(group.Index+group.Length))
		} else {
			m.spans = append(m.spans, -1, -1)
		}
	}
	m.Start, m.End = m.Span(0)
	return m, found.Index + found.Length, nil
}

func (re *Regexp) anywhere() (*regexp2.Regexp, error) { return re.search, nil }

func (re *Regexp) first(engine func() (*regexp2.Regexp, error), text string) (*Match, error) {
	m, _, err := re.find(engine, newSubject(text, re.flags), 0)
	return m, err
}

// Search finds the first match, or gives nil.
func (re *Regexp) Search(text string) (*Match, error) { return re.first(re.anywhere, text) }

// Match matches at the start of text, or gives nil.
func (re *Regexp) Match(text string) (*Match, error) { return re.first(re.prefix, text) }

// FullMatch matches the whole of text, or gives nil.
func (re *Regexp) FullMatch(text string) (*Match, error) { return re.first(re.whole, text) }

// each visits up to count matches, or all if count is 0.
func (re *Regexp) each(text string, count int, visit func(*Match) error) error {
	s, engine, from := newSubject(text, re.flags), re.anywhere, 0
	// Many slow matches add up, but a long text may fairly take longer.
	deadline := time.Now().Add(TimeLimit + time.Duration(len(text))*2*time.Microsecond)
	for seen := 0; count == 0 || seen < count; seen++ {
		m, end, err := re.find(engine, s, from)
		if m == nil {
			return err
		}
		if err := visit(m); err != nil {
			return err
		}
		if time.Now().After(deadline) {
			return re.tooSlow()
		}
		if engine, from = re.anywhere, end; m.Start == m.End {
			engine = re.advancing
		}
	}
	return nil
}

// FindAll is Python's finditer: every match, in order.
func (re *Regexp) FindAll(text string) (matches []*Match, err error) {
	err = re.each(text, 0, func(m *Match) error {
		if matches = append(matches, m); len(matches) > value.MaxItems {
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
		parts = append(append(parts, text[done:m.Start]), m.Groups()...)
		if done = m.End; len(parts) > value.MaxItems {
			return value.ErrTooMany
		}
		return nil
	})
	return append(parts, text[done:]), err
}
