package textfile

import (
	"slices"
	"strings"

	"formula/jinja/value"
)

// EncodingName gives one spelling for the many by which Python knows an encoding: UTF-8 and utf_8 are utf8.
func EncodingName(spelling string) string {
	isSeparator := func(r rune) bool { return r == '-' || r == '_' || r == ' ' }
	return strings.Join(strings.FieldsFunc(strings.ToLower(spelling), isSeparator), "")
}

// LacksEncoding returns the Spec.Lacks of a state with that parameter, which has only some of Python's encodings.
func LacksEncoding(parameter string, has func(encoding string) bool) func(string, *value.Dict) string {
	return func(argument string, args *value.Dict) string {
		if argument != parameter {
			return ""
		}
		if encoding := args.Text(argument); isPythonEncoding(encoding) && !has(encoding) {
			return encoding
		}
		return ""
	}
}

// isPythonEncoding says whether a name is of one of Python's families of encodings, so that Salt would accept it.
func isPythonEncoding(spelling string) bool {
	const families = "ascii big5 cp euc gb iso johab koi8 latin mac shiftjis sjis tis620 utf windows"
	name := EncodingName(spelling)
	return slices.ContainsFunc(strings.Fields(families), func(family string) bool {
		return strings.HasPrefix(name, family)
	})
}
