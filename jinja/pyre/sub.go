package pyre

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"formula/jinja/value"
)

// Sub replaces up to count matches, or all if count is 0. The template may hold \1, \g<name> and escapes such as \n.
func (re *Regexp) Sub(template, text string, count int) (string, error) {
	result, _, err := re.Subn(template, text, count)
	return result, err
}

// Subn is Sub that also says how many matches it replaced.
func (re *Regexp) Subn(template, text string, count int) (string, int, error) {
	pieces, err := re.parseTemplate(template)
	if err != nil {
		return "", 0, fmt.Errorf("bad replacement text: %w", err)
	}
	return re.replace(text, count, func(out *bytes.Buffer, m *Match) {
		for _, p := range pieces {
			out.WriteString(p.text)
			if p.group >= 0 && out.Len() <= value.MaxBytes {
				out.WriteString(m.Group(p.group))
			}
		}
	})
}

// SubFunc is Subn with each replacement given by a function, and taken as it is.
func (re *Regexp) SubFunc(replacement func(*Match) string, text string, count int) (string, int, error) {
	return re.replace(text, count, func(out *bytes.Buffer, m *Match) { out.WriteString(replacement(m)) })
}

// replace copies the text only if some replacement differs from what it replaces.
func (re *Regexp) replace(text string, count int, write func(*bytes.Buffer, *Match)) (string, int, error) {
	var out strings.Builder
	var replacement bytes.Buffer
	copied := 0 // how much of text is in out
	matches := 0
	err := re.each(text, count, func(m *Match) error {
		matches++
		replacement.Reset()
		write(&replacement, m)
		written := replacement.Bytes() // String would copy it
		if string(written) == m.Group(0) {
			return nil
		}
		if out.Cap() == 0 {
			out.Grow(len(text) + len(text)/4 + replacement.Len())
		}
		out.WriteString(text[copied:m.Start])
		out.Write(written)
		copied = m.End
		if out.Len() > max(value.MaxBytes, 2*len(text)) {
			return value.ErrTooLong
		}
		return nil
	})
	if err != nil {
		return text, 0, err
	}
	if out.Cap() == 0 {
		return text, matches, nil
	}
	out.WriteString(text[copied:])
	return out.String(), matches, nil
}

// piece is literal text, then a group unless that is -1.
type piece struct {
	text  string
	group int
}

func (re *Regexp) parseTemplate(template string) ([]piece, error) {
	var pieces []piece
	// One rune to a byte, so that the literal parts come through whatever their encoding.
	t := &translator{rest: runesOf(template, Bytes)}
	for r := t.next(); r >= 0; r = t.next() {
		if r != '\\' {
			t.out.WriteByte(byte(r))
			continue
		}
		group, err := re.templateEscape(t)
		if err != nil {
			return nil, err
		}
		if group >= 0 {
			pieces = append(pieces, piece{t.out.String(), group})
			t.out.Reset()
		}
	}
	return append(pieces, piece{t.out.String(), -1}), nil
}

// templateEscape returns the group that an escape names, or writes its text and returns -1.
func (re *Regexp) templateEscape(t *translator) (int, error) {
	r := t.next()
	switch {
	case r == 'g':
		if !t.accept("<") {
			return 0, errors.New(`missing < after \g`)
		}
		name, err := t.until('>')
		if err != nil {
			return 0, err
		}
		return groupNumber(re.Names, name)
	case t.startsGroupNumber(r):
		return groupNumber(re.Names, string(r)+t.span(digits, 1))
	case strings.ContainsRune("xuU", r):
		return 0, fmt.Errorf(`bad escape \%c`, r)
	case r == '\\':
		t.out.WriteByte('\\')
	case r > unicode.MaxASCII || r >= 0 && !unicode.IsLetter(r) && !unicode.IsDigit(r):
		t.out.Write([]byte{'\\', byte(r)})
	default:
		char, err := t.character(r)
		if re.flags&Bytes != 0 {
			t.out.WriteByte(byte(char))
		} else {
			t.out.WriteRune(char)
		}
		return -1, err
	}
	return -1, nil
}
