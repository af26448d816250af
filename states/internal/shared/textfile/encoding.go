package textfile

import (
	"slices"
	"strings"
)

// EncodingName gives one spelling for the many by which Python knows an encoding: UTF-8 and utf_8 are utf8.
func EncodingName(spelling string) string {
	return strings.NewReplacer("-", "", "_", "", " ", "").Replace(strings.ToLower(spelling))
}

// IsPythonEncoding says whether a name is of one of Python's families of encodings, so that Salt would accept it.
func IsPythonEncoding(spelling string) bool {
	const families = "ascii big5 cp euc gb iso johab koi8 latin mac shiftjis sjis tis620 utf windows"
	name := EncodingName(spelling)
	return slices.ContainsFunc(strings.Fields(families), func(family string) bool {
		return strings.HasPrefix(name, family)
	})
}
