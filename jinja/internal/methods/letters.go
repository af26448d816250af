package methods

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
)

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
}

func isCased(r rune) bool { return unicode.IsLower(r) || unicode.IsUpper(r) || unicode.IsTitle(r) }

// Beyond ASCII one letter may become two, as ß does, which package strings does not know.

func lower(text string) string {
	if isASCII(text) {
		return strings.ToLower(text)
	}
	return cases.Lower(language.Und).String(text)
}

func upper(text string) string {
	if isASCII(text) {
		return strings.ToUpper(text)
	}
	return cases.Upper(language.Und).String(text)
}

func fold(text string) string { return cases.Fold().String(text) }

func capitalize(text string) string {
	_, size := utf8.DecodeRuneInString(text)
	if size <= 1 {
		return upper(text[:size]) + lower(text[size:])
	}
	return cases.Title(language.Und).String(text[:size]) + lower(text[size:])
}

func title(text string) string {
	var out strings.Builder
	for text != "" {
		rest := strings.TrimLeftFunc(strings.TrimLeftFunc(text, isCased), func(r rune) bool { return !isCased(r) })
		out.WriteString(capitalize(text[:len(text)-len(rest)]))
		text = rest
	}
	return out.String()
}

func swapCase(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsUpper(r) {
			out.WriteString(lower(string(r)))
		} else {
			out.WriteString(upper(string(r)))
		}
	}
	return out.String()
}

func converter(convert func(string) string) *Method {
	return &Method{0, "", func(c call) any { return c.like(convert(c.text())) }}
}

func casedAs(convert func(string) string) *Method {
	return &Method{0, "", func(c call) any { return strings.ContainsFunc(c.text(), isCased) && convert(c.text()) == c.text() }}
}

func everyRune(holds func(rune) bool, whenEmpty bool) *Method {
	return &Method{0, "", func(c call) any { return strings.TrimLeftFunc(c.text(), holds) == "" && (whenEmpty || c.text() != "") }}
}

func isIdentifier(c call) any {
	for i, r := range c.text() {
		if r != '_' && !unicode.IsLetter(r) && (i == 0 || !unicode.IsDigit(r) && !unicode.IsMark(r)) {
			return false
		}
	}
	return c.text() != ""
}
