package fileedit

import (
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"
)

// markers are the texts that start and end a block.
type markers struct {
	start, end string
	// partial lets a marker end in the middle of a word. Otherwise "BEGIN app" does not mark the block "BEGIN app-2".
	partial bool
}

// span is the content of a block: from the line after its start marker up to its end marker.
type span struct{ start, end int }

// validate refuses a block that would not be found again as it is written, and so would grow at every run.
func (m markers) validate(whole, content string) error {
	if strings.TrimSpace(m.start) == "" || strings.TrimSpace(m.end) == "" {
		return errors.New("marker_start and marker_end must not be blank")
	}
	blocks, err := m.find(whole)
	if err != nil || len(blocks) != 1 || whole[blocks[0].start:blocks[0].end] != content {
		return errors.New("The content holds marker_start or marker_end. Choose markers that it does not hold.")
	}
	return nil
}

// find lists the blocks of a text. A start marker that another follows before any end marker has lost its own end,
// so the lines between the two are no block's content.
func (m markers) find(text string) (blocks []span, err error) {
	const outside = -1
	contentStart := outside
	starts := m.finder(text, m.start)
	ends := m.finder(text, m.end)
	for at := 0; ; {
		start := starts(at)
		end := ends(at)
		// Where one marker is part of the other, the longer one is meant. Equal markers take turns.
		overlap := start >= 0 && end >= 0 && start < end+len(m.end) && end < start+len(m.start)
		isEnd := end >= 0 && (start < 0 || end < start)
		if overlap {
			isEnd = len(m.end) > len(m.start) || m.end == m.start && contentStart != outside
		}
		switch {
		case isEnd:
			if contentStart != outside {
				blocks = append(blocks, span{contentStart, end})
			}
			contentStart = outside
			at = end + len(m.end)
		case start >= 0:
			at = nextLine(text, start+len(m.start))
			contentStart = at
		case contentStart != outside:
			return nil, errors.New("Unterminated marked block. End of file reached before marker_end.")
		default:
			return blocks, nil
		}
	}
}

// finder returns a function that gives the marker's first place at or after an offset, or -1. Offsets must not go back.
func (m markers) finder(text, marker string) func(from int) int {
	found := m.index(text, marker, 0)
	return func(from int) int {
		if found >= 0 && found < from {
			found = m.index(text, marker, from)
		}
		return found
	}
}

func (m markers) index(text, marker string, from int) int {
	for ; ; from++ {
		skipped := strings.Index(text[from:], marker)
		if skipped < 0 {
			return -1
		}
		from += skipped
		if m.partial || !goesOn(marker, text[from+len(marker):]) {
			return from
		}
	}
}

// goesOn says whether the last word of a marker goes on in the text that follows it, as "app" does in "app-2".
func goesOn(marker, following string) bool {
	isWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	last, _ := utf8.DecodeLastRuneInString(marker)
	next, _ := utf8.DecodeRuneInString(strings.TrimLeft(following, "-_./@"))
	return isWord(last) && isWord(next)
}

// nextLine gives where the line after that of an offset starts.
func nextLine(text string, at int) int {
	length := strings.IndexByte(text[at:], '\n')
	if length < 0 {
		return len(text)
	}
	return at + length + 1
}
