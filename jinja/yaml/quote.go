package yaml

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"
)

func isBreak(r rune) bool { return r == '\n' || r == '\r' || r == 0x85 || r == 0x2028 || r == 0x2029 }

func hasBreak(text string) bool {
	for _, r := range text {
		if isBreak(r) {
			return true
		}
	}
	return false
}

func (e *emitter) printable(r rune) bool {
	if r < utf8.RuneSelf || e.ascii {
		return r == '\n' || r >= ' ' && r <= '~'
	}
	return r >= 0xa0 && r <= 0xfffd && r != 0xfeff
}

func (e *emitter) scalar(n *node, at place, indent int) {
	switch {
	case n.shape == wordShape:
		e.token(n.text)
	case n.shape == binaryShape && !at.flow && n.text != "":
		e.literal(n.text, indent)
	case n.shape == binaryShape || e.needsEscapes(n.text):
		e.doubleQuoted(n.text, at, indent)
	case canBePlain(n.text, at.flow):
		e.token("")
		e.folded(n.text, at, indent)
	default:
		e.token("'")
		e.folded(strings.ReplaceAll(n.text, "'", "''"), at, indent)
		e.write("'")
	}
}

// needsEscapes says whether text would lose something in single quotes, which drop spaces around a line break.
func (e *emitter) needsEscapes(text string) bool {
	if !utf8.ValidString(text) {
		return true
	}
	var previous rune
	for _, r := range text {
		if !e.printable(r) || r == ' ' && isBreak(previous) || previous == ' ' && isBreak(r) {
			return true
		}
		previous = r
	}
	return false
}

var timestamp = sync.OnceValue(func() *regexp.Regexp {
	const time = `\d\d?:\d\d:\d\d(\.\d*)?`
	const zone = ` *(Z|[-+]\d\d?(:\d\d)?)`
	return regexp.MustCompile(`^\d{4}-(\d\d-\d\d|\d\d?-\d\d?([Tt]| +)` + time + `(` + zone + `)?)$`)
})

// isTimestamp spares most text the regular expression.
func isTimestamp(text string) bool {
	return len(text) > 9 && text[4] == '-' && startsWithDigit(text) && timestamp().MatchString(text)
}

// canBePlain says whether printable text reads back as itself without quotes.
func canBePlain(text string, flow bool) bool {
	if kindOf(text) != textKind || isTimestamp(text) {
		return false
	}
	first, last := text[0], text[len(text)-1]
	switch {
	case strings.IndexByte(" #,[]{}&*!|>'\"%@`", first) >= 0, last == ' ', last == ':':
		return false
	case (first == '-' || first == '?') && (len(text) == 1 || text[1] == ' '):
		return false
	case strings.HasPrefix(text, "---"), strings.HasPrefix(text, "..."):
		return false
	case flow && strings.ContainsAny(text, ",?[]{}:"):
		return false
	}
	return !strings.Contains(text, ": ") && !strings.Contains(text, " #") && !hasBreak(text)
}

// foldsAt says whether the space at text[i] becomes a line break.
func (e *emitter) foldsAt(text string, i int, at place) bool {
	return e.column > e.width && !at.simpleKey && i > 0 && i < len(text)-1 && text[i-1] != ' '
}

// folded writes plain or single-quoted text. There one line break reads as a space, so a newline takes two.
func (e *emitter) folded(text string, at place, indent int) {
	if text != "" && (e.column+len(text) <= e.width || !strings.Contains(text, " ")) && !hasBreak(text) {
		e.write(text) // most text has nowhere to fold
		return
	}
	afterBreak := false
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRuneInString(text[i:])
		switch {
		case isBreak(r):
			if r == '\n' && !afterBreak {
				e.lineBreak("\n")
			}
			e.lineBreak(text[i : i+size])
		case r == ' ' && e.foldsAt(text, i, at) && text[i+1] != ' ':
			e.startLine(indent)
		case afterBreak:
			e.startLine(indent)
			fallthrough
		default:
			size += wordLength(text[i+size:])
			e.write(text[i : i+size])
		}
		afterBreak = isBreak(r)
		i += size
	}
	if afterBreak {
		e.startLine(indent)
	}
}

// wordLength counts the bytes at the start of text that are ASCII, and neither a space nor a line break.
func wordLength(text string) int {
	for i := range len(text) {
		if text[i] <= ' ' || text[i] >= utf8.RuneSelf {
			return i
		}
	}
	return len(text)
}

func (e *emitter) doubleQuoted(text string, at place, indent int) {
	e.token(`"`)
	for i, r := range text {
		switch {
		case !e.printable(r), isBreak(r), r == '"', r == '\\', isInvalidByte(r, text[i:]):
			e.write(Escape(r))
		case r == ' ' && e.foldsAt(text, i, at):
			e.startLine(indent)
			if text[i+1] == ' ' {
				e.write(`\`)
			}
		default:
			e.write(text[i : i+utf8.RuneLen(r)])
		}
	}
	e.write(`"`)
}

// isInvalidByte says whether r, the first character of text, stands for a byte that is not UTF-8.
func isInvalidByte(r rune, text string) bool {
	return r == utf8.RuneError && !strings.HasPrefix(text, "\uFFFD")
}

// Escape writes a character as an escape sequence, for use in double quotes.
func Escape(r rune) string {
	// Each of these characters is escaped by the letter at the same index.
	const (
		characters = "\x00\a\b\t\n\v\f\r\x1b\"\\\u0085\u00a0\u2028\u2029"
		letters    = `0abtnvfre"\N_LP`
	)
	if before, _, found := strings.Cut(characters, string(r)); found {
		i := utf8.RuneCountInString(before)
		return `\` + letters[i:i+1]
	}
	switch {
	case r <= 0xff:
		return fmt.Sprintf(`\x%02X`, r)
	case r <= 0xffff:
		return fmt.Sprintf(`\u%04X`, r)
	}
	return fmt.Sprintf(`\U%08X`, r)
}

// literal writes whole lines of base64.
func (e *emitter) literal(text string, indent int) {
	e.token("|")
	for line := range strings.FieldsSeq(text) {
		e.startLine(indent)
		e.write(line)
	}
	e.lineBreak("\n")
}
