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

// Outside ASCII one letter may become two, as ß does. Package strings does not know that, so x/text is used there.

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
		// Take one word, and what separates it from the next.
		rest := strings.TrimLeftFunc(text, isCased)
		rest = strings.TrimLeftFunc(rest, func(r rune) bool { return !isCased(r) })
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

// casedAs makes a test such as islower: the text has letters, and convert leaves it as it is.
func casedAs(convert func(string) string) *Method {
	return &Method{0, "", func(c call) any {
		return strings.ContainsFunc(c.text(), isCased) && convert(c.text()) == c.text()
	}}
}

// everyRune makes a test such as isalpha.
func everyRune(holds func(rune) bool, whenEmpty bool) *Method {
	return &Method{0, "", func(c call) any {
		if c.text() == "" {
			return whenEmpty
		}
		return strings.TrimLeftFunc(c.text(), holds) == ""
	}}
}

func isIdentifier(c call) any {
	for i, r := range c.text() {
		if r != '_' && !unicode.IsLetter(r) && (i == 0 || !unicode.IsDigit(r) && !unicode.IsMark(r)) {
			return false
		}
	}
	return c.text() != ""
}
