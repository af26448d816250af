// Package visible spells out the characters of users' text that a terminal or a report would act on.
package visible

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// Line returns text on one line. Control characters and bytes that are not UTF-8 become escapes such as \n and \x1b,
// and a CI system's commands are disarmed.
func Line(text string) string { return Disarm(escape(text, "")) }

// Block is Line that keeps newlines and tabs.
func Block(text string) string { return Disarm(escape(text, "\n\t")) }

// Output is Block for what a program printed, whose lines may end in CRLF.
func Output(text string) string { return Block(strings.ReplaceAll(text, "\r\n", "\n")) }

// CI systems read commands from a job's log. GitHub Actions and its kin take "::name args::" at the start of a line.
// They, Azure Pipelines and TeamCity take "##[", "##vso[" and "##teamcity[" anywhere.
var (
	lineCommand   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)(^|\r)([\s\pZ]*):(:[a-zA-Z][\w-]*(?: .*)?::)`) })
	inlineCommand = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)##((?:vso|teamcity)?\[)`) })
)

// Disarm writes one character of each CI system's command as an escape, so that the command is only shown.
func Disarm(text string) string {
	if strings.Contains(text, "::") {
		text = lineCommand().ReplaceAllString(text, `$1$2\x3a$3`)
	}
	if strings.Contains(text, "##") {
		text = inlineCommand().ReplaceAllString(text, `#\x23$1`)
	}
	return text
}

func escape(text, kept string) string {
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&out, `\x%02x`, text[0])
		case isActive(r) && !strings.ContainsRune(kept, r):
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			out.WriteRune(r)
		}
		text = text[size:]
	}
	return out.String()
}

// isActive also covers what breaks or reverses a line, and the two characters that XML forbids.
func isActive(r rune) bool {
	return unicode.IsControl(r) || r >= 0x600 && (unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp) || r == 0xfffe || r == 0xffff)
}
