package pyre

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

const (
	octalDigits = "01234567"
	asciiWord   = "[0-9A-Z_a-z]"
	lastRune    = string(unicode.MaxRune)
)

// category gives the members of \d, \s, \w or their negations, as written inside brackets.
func (t *translator) category(letter rune) (string, bool) {
	i := strings.IndexRune("dswDSW", letter)
	if i < 0 {
		return "", false
	}
	if t.flags&ASCII == 0 {
		// The engine ignores the members that follow a negated category, so complements are spelled out.
		return [...]string{
			`\d`, `\t-\r\x1c-\x20\x85\p{Z}`, `0-9A-Z_a-z\p{L}\p{N}`,
			`\p{L}\p{M}\p{Nl}\p{No}\p{P}\p{S}\p{Z}\p{C}`,
			`\x00-\x08\x0e-\x1b!-\x84\x86-\x9f\xa1-\u167f\u1681-\u1fff\u200b-\u2027` +
				`\u202a-\u202e\u2030-\u205e\u2060-\u2fff\u3001-` + lastRune,
			`\p{M}\p{S}\p{Z}\p{C}\p{Pd}\p{Ps}\p{Pe}\p{Pi}\p{Pf}\p{Po}` +
				`\u203f\u2040\u2054\ufe33\ufe34\ufe4d-\ufe4f\uff3f`,
		}[i], true
	}
	return [...]string{
		`0-9`, `\t-\r\x20`, `0-9A-Z_a-z`,
		`\x00-/:-` + lastRune, `\x00-\x08\x0e-\x1f!-` + lastRune,
		`\x00-/:-@\x5b-\x5e\x60\x7b-\u012f\u0131-\u2129\u212b-` + lastRune,
	}[i], true
}

func (t *translator) escape() error {
	r := t.next()
	if members, ok := t.category(r); ok {
		t.out.WriteString("[" + members + "]")
		return nil
	}
	switch {
	case r == 'Z':
		t.out.WriteString(`\z`)
	case r == 'b' && t.flags&ASCII != 0:
		fmt.Fprintf(&t.out, `(?:(?<=%[1]s)(?!%[1]s)|(?<!%[1]s)(?=%[1]s))`, asciiWord)
	case r == 'B' && t.flags&ASCII != 0:
		fmt.Fprintf(&t.out, `(?:(?<=%[1]s)(?=%[1]s)|(?<!%[1]s)(?!%[1]s|\A\z))`, asciiWord)
	case r == 'B':
		t.out.WriteString(`(?:\B(?!\A\z))`)
	case r == 'A' || r == 'b':
		t.out.WriteString(`\` + string(r))
	case t.startsGroupNumber(r):
		number, err := groupNumber(t.names, string(r)+t.span(digits, 1))
		fmt.Fprintf(&t.out, `\k<%d>`, number)
		return err
	default:
		char, err := t.character(r)
		t.literal(char)
		return err
	}
	return nil
}

// startsGroupNumber tells \1 and \12 from the octal \0 and \123.
func (t *translator) startsGroupNumber(r rune) bool {
	isOctal := func(r rune) bool { return r >= '0' && r <= '7' }
	threeOctals := isOctal(r) && len(t.rest) >= 2 && isOctal(t.rest[0]) && isOctal(t.rest[1])
	return r >= '1' && r <= '9' && !threeOctals
}

// character reads the escape that began with r and stands for one character.
func (t *translator) character(r rune) (rune, error) {
	if i := strings.IndexRune("abfnrtv", r); i >= 0 {
		return rune("\a\b\f\n\r\t\v"[i]), nil
	}
	switch i := strings.IndexRune("xuU", r); {
	case r < 0:
		return 0, errors.New("bad escape (end of pattern)")
	case i >= 0:
		hex := t.span("0123456789abcdefABCDEF", 2<<i)
		code, err := strconv.ParseInt(hex, 16, 32)
		if err != nil || len(hex) < 2<<i || code > unicode.MaxRune {
			return 0, fmt.Errorf(`incomplete escape \%c%s`, r, hex)
		}
		return rune(code), nil
	case strings.ContainsRune(octalDigits, r):
		code, err := strconv.ParseUint(string(r)+t.span(octalDigits, 2), 8, 8)
		if err != nil {
			return 0, errors.New("octal escape value outside of range 0-0o377")
		}
		return rune(code), nil
	case r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)):
		return 0, fmt.Errorf(`bad escape \%c`, r)
	}
	return r, nil
}

// class translates a character class, whose [ has been read.
func (t *translator) class() error {
	t.out.WriteByte('[')
	if t.accept("^") {
		t.out.WriteByte('^')
	}
	for first := true; first || !t.accept("]"); first = false {
		low, err := t.member()
		if err != nil {
			return err
		}
		if len(t.rest) < 2 || t.rest[1] == ']' || !t.accept("-") {
			continue
		}
		t.out.WriteByte('-')
		high, err := t.member()
		if err != nil {
			return err
		}
		if low < 0 || high < low {
			return errors.New("bad character range")
		}
	}
	t.out.WriteByte(']')
	return nil
}

// member translates one member of a class, and returns its character, or -1 for a category.
func (t *translator) member() (r rune, err error) {
	r = t.next()
	switch r {
	case -1:
		return 0, errors.New("unterminated character set")
	case '\\':
		r = t.next()
		if members, ok := t.category(r); ok {
			t.out.WriteString(members)
			return -1, nil
		}
		r, err = t.character(r)
	}
	t.literal(r)
	return r, err
}
