package pyre

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"formula/jinja/value"
)

// translator rewrites Python's syntax as the engine's. Named groups become plain ones, because
// the engine would number them last.
type translator struct {
	rest   []rune
	out    strings.Builder
	tokens []token // what out holds, in pieces
	names  []string
	global Flags
	flags  Flags   // in force here
	outer  []Flags // to restore as each open group closes
}

func translate(pattern string, flags Flags) (*translator, error) {
	if flags&Bytes != 0 {
		flags |= ASCII
	}
	t := &translator{rest: runesOf(pattern, flags), names: []string{""}, global: flags, flags: flags}
	for len(t.rest) > 0 {
		start := t.out.Len()
		if err := t.item(); err != nil {
			return nil, err
		}
		if t.out.Len() > start {
			t.tokens = append(t.tokens, token{t.out.String()[start:], t.flags})
		}
		if t.global != flags { // a flag such as (?i) also governs what came before it
			return translate(pattern, t.global)
		}
	}
	if len(t.outer) > 0 {
		return nil, errors.New("missing ), unterminated subpattern")
	}
	return t, nil
}

// next takes one character, or gives -1 at the end.
func (t *translator) next() rune {
	if len(t.rest) == 0 {
		return -1
	}
	r := t.rest[0]
	t.rest = t.rest[1:]
	return r
}

func (t *translator) accept(prefix string) bool {
	if len(t.rest) < len(prefix) || string(t.rest[:len(prefix)]) != prefix {
		return false
	}
	t.rest = t.rest[len(prefix):]
	return true
}

// span takes up to limit characters that are among allowed.
func (t *translator) span(allowed string, limit int) string {
	n := 0
	for n < min(limit, len(t.rest)) && strings.ContainsRune(allowed, t.rest[n]) {
		n++
	}
	taken := string(t.rest[:n])
	t.rest = t.rest[n:]
	return taken
}

func (t *translator) until(end rune) (string, error) {
	n := slices.Index(t.rest, end)
	if n < 0 {
		t.rest = nil
		return "", fmt.Errorf("missing %c", end)
	}
	taken := string(t.rest[:n])
	t.rest = t.rest[n+1:]
	return taken, nil
}

// item translates the next element of the pattern.
func (t *translator) item() error {
	r := t.next()
	switch {
	case t.flags&Verbose != 0 && strings.ContainsRune(" \t\n\r\v\f", r):
		// A verbose pattern ignores white space.
	case t.flags&Verbose != 0 && r == '#':
		_, _ = t.until('\n') // a comment may run to the end
	case r == '\\':
		return t.escape()
	case r == '[':
		return t.class()
	case r == '(':
		return t.open()
	case r == ')':
		if len(t.outer) == 0 {
			return errors.New("unbalanced parenthesis")
		}
		t.flags = t.outer[len(t.outer)-1]
		t.outer = t.outer[:len(t.outer)-1]
		t.out.WriteByte(')')
	case r == '{':
		t.repeat()
	case strings.ContainsRune(".^$*+?|", r):
		t.out.WriteRune(r)
	default:
		t.literal(r)
	}
	return nil
}

func (t *translator) literal(r rune) {
	if r > 0xffff || r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) {
		t.out.WriteRune(r)
	} else {
		fmt.Fprintf(&t.out, `\u%04x`, r)
	}
}

const digits = "0123456789"

// repeat translates {m,n}, whose { has been read. A { that begins no repeat is a plain character.
func (t *translator) repeat() {
	start := t.rest
	bounds := t.span(digits, len(t.rest))
	if t.accept(",") {
		bounds += "," + t.span(digits, len(t.rest))
	}
	if bounds != "" && t.accept("}") {
		t.out.WriteString("{0" + bounds + "}")
		return
	}
	t.rest = start
	t.literal('{')
}

// open translates the start of a group, whose ( has been read.
func (t *translator) open() error {
	if t.accept("?#") {
		_, err := t.until(')')
		return err
	}
	if t.accept("?P=") {
		return t.reference(`\k<%d>`)
	}
	t.outer = append(t.outer, t.flags)
	if len(t.outer) > value.MaxDepth {
		return fmt.Errorf("groups are nested more than %d deep", value.MaxDepth)
	}
	for _, kind := range [...]string{"?:", "?=", "?!", "?<=", "?<!"} {
		if t.accept(kind) {
			t.out.WriteString("(" + kind)
			return nil
		}
	}
	switch {
	case t.accept("?P<"):
		return t.namedGroup()
	case t.accept("?("):
		return t.reference("(?(%d)")
	case t.accept("?"):
		return t.inlineFlags()
	}
	t.names = append(t.names, "")
	t.out.WriteByte('(')
	return nil
}

func (t *translator) namedGroup() error {
	name, err := t.until('>')
	if err != nil {
		return err
	}
	isOdd := func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	if name == "" || strings.ContainsFunc(name, isOdd) || strings.Contains(digits, name[:1]) {
		return fmt.Errorf("bad character in group name '%s'", name)
	}
	if slices.Contains(t.names, name) {
		return fmt.Errorf("redefinition of group name '%s'", name)
	}
	t.names = append(t.names, name)
	t.out.WriteByte('(')
	return nil
}

func (t *translator) reference(format string) error {
	name, err := t.until(')')
	if err != nil {
		return err
	}
	number, err := groupNumber(t.names, name)
	fmt.Fprintf(&t.out, format, number)
	return err
}

func groupNumber(names []string, nameOrNumber string) (int, error) {
	if number, err := strconv.Atoi(nameOrNumber); err == nil {
		if number < 0 || number >= len(names) {
			return 0, fmt.Errorf("invalid group reference %d", number)
		}
		return number, nil
	}
	if number := slices.Index(names, nameOrNumber); number > 0 {
		return number, nil
	}
	return 0, fmt.Errorf("unknown group name '%s'", nameOrNumber)
}

func (t *translator) inlineFlags() error {
	read := func() (flags Flags, forEngine string) {
		for _, letter := range t.span("aiLmsux", len(t.rest)) {
			flag, _ := flagNamed(string(letter))
			flags |= flag
			if strings.ContainsRune("ims", letter) {
				forEngine += string(letter)
			}
		}
		return flags, forEngine
	}
	on, letters := read()
	if on != 0 && t.accept(")") {
		t.global |= on
		t.outer = t.outer[:len(t.outer)-1]
		return nil
	}
	t.flags |= on
	if t.accept("-") {
		off, offLetters := read()
		t.flags &^= off
		if offLetters != "" {
			letters += "-" + offLetters
		}
	}
	if !t.accept(":") {
		return errors.New("unknown extension after (?")
	}
	t.out.WriteString("(?" + letters + ":")
	return nil
}
