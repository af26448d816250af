package pyre

import (
	"runtime"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dlclark/regexp2"
)

const (
	// windowSize is about how many bytes of a long text are turned into runes at a time.
	windowSize = 16 << 10
	// The engine leaves half a kilobyte of garbage for each match. Beside a huge text, the collector would let that
	// grow to several times the text's size, so it is run after this many matches.
	matchesPerCollection = 20_000
	hugeText             = 8 << 20
)

// window is a part of a text, as the runes that the engine reads.
type window struct {
	start   int // in the text
	runes   []rune
	offsets []int // from start, of each rune and of the end; empty when every rune is one byte
}

// load fills the window with text[start:end], and reuses its memory.
func (w *window) load(text string, start, end int, flags Flags) {
	text = text[start:end]
	w.start = start
	w.runes = slices.Grow(w.runes[:0], len(text))
	w.offsets = w.offsets[:0]
	for at := 0; at < len(text); {
		r := rune(text[at])
		size := 1
		if r >= utf8.RuneSelf && flags&Bytes == 0 {
			r, size = utf8.DecodeRuneInString(text[at:])
			if size == 1 {
				r = 0xdc00 + rune(text[at]) // as Python's surrogateescape does
			}
		}
		if size > 1 && len(w.offsets) == 0 {
			for i := range at + 1 {
				w.offsets = append(w.offsets, i)
			}
		}
		w.runes = append(w.runes, r)
		at += size
		if len(w.offsets) > 0 {
			w.offsets = append(w.offsets, at)
		}
	}
}

func runesOf(text string, flags Flags) []rune {
	var w window
	w.load(text, 0, len(text), flags)
	return w.runes
}

// offset gives where in the text the rune of an index starts.
func (w *window) offset(index int) int {
	if len(w.offsets) == 0 {
		return w.start + index
	}
	return w.start + w.offsets[index]
}

// index is the inverse of offset.
func (w *window) index(offset int) int {
	if len(w.offsets) == 0 {
		return offset - w.start
	}
	index, _ := slices.BinarySearch(w.offsets, offset-w.start)
	return index
}

// scanner finds the matches of a pattern in one text. It skips to where the pattern's required text is, and shows the
// engine only the lines that a match could reach from there. Close it when done.
type scanner struct {
	re   *Regexp
	text string
	window
	// A match that starts before this offset lies wholly inside the window, with all that it looks at.
	trusted int
	meter
}

func (re *Regexp) scan(text string) *scanner {
	return &scanner{re: re, text: text, meter: newMeter(len(text))}
}

// moveTo loads the next window in which a match may start, at from or later. It returns where to search from,
// or -1 if no match is left.
func (s *scanner) moveTo(from int) int {
	skipped := strings.Index(s.text[from:], s.re.required)
	if skipped < 0 {
		return -1
	}
	start := 0
	end := len(s.text)
	s.trusted = len(s.text) + 1
	if len(s.text) > s.re.windowSize && !s.re.reach().unbounded {
		reach := s.re.reach()
		from = max(from, reach.back(s.text, from+skipped, reach.barriers))
		// One more barrier on each side keeps anchors from taking the window's edge for the text's.
		start = reach.back(s.text, from, reach.barriers+1)
		last := lineEnd(s.text, min(from+skipped+s.re.windowSize, len(s.text)))
		end = reach.forward(s.text, last, reach.barriers+1)
		if end < len(s.text) {
			s.trusted = last
		}
	}
	s.load(s.text, start, end, s.re.flags)
	return from
}

// next gives the first match that starts at from or later, or nil. With advance, it may not be empty and at from.
func (s *scanner) next(from int, advance bool) (*Match, error) {
	for {
		start := from
		if from >= s.trusted {
			start = s.moveTo(from)
		}
		if start < 0 {
			return nil, nil
		}
		engine := s.re.anywhere
		if advance && start == from {
			engine = s.re.advancing
		}
		m, err := s.find(engine, start)
		if err != nil || m != nil && m.Start < s.trusted {
			return m, err
		}
		if s.trusted > len(s.text) {
			return nil, nil
		}
		from = s.trusted
		advance = false
	}
}

// find runs an engine on the window, from an offset of the text.
func (s *scanner) find(engine func() (*regexp2.Regexp, error), from int) (*Match, error) {
	compiled, err := engine()
	if err != nil {
		return nil, err
	}
	found, inTime := s.run(compiled, s.re.flags, s.runes, s.index(from))
	if !inTime {
		return nil, s.re.tooSlow()
	}
	if found == nil {
		return nil, nil
	}
	m := &Match{text: s.text, spans: make([]int, 0, 2*len(s.re.Names))}
	for number := range s.re.Names {
		if group := found.GroupByNumber(number); len(group.Captures) > 0 {
			m.spans = append(m.spans, s.offset(group.Index), s.offset(group.Index+group.Length))
		} else {
			m.spans = append(m.spans, -1, -1)
		}
	}
	m.Start, m.End = m.Span(0)
	return m, nil
}

// each visits up to count matches, or all if count is 0.
func (re *Regexp) each(text string, count int, visit func(*Match) error) error {
	s := re.scan(text)
	defer s.close()
	from := 0
	wasEmpty := false
	for seen := 1; count == 0 || seen <= count; seen++ {
		m, err := s.next(from, wasEmpty)
		if m == nil {
			return err
		}
		if err := visit(m); err != nil {
			return err
		}
		from = m.End
		wasEmpty = m.Start == m.End
		if len(text) > hugeText && seen%matchesPerCollection == 0 {
			runtime.GC()
		}
	}
	return nil
}
