package json

import (
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"formula/jinja/diag"
	"formula/jinja/value"
)

// maxDigits is Python's limit on digits: reading more takes quadratic time.
const maxDigits = 4300

// Load reads the JSON value in text, making plain dicts. A syntax error is a *diag.Error with a line of text.
func Load(text string) (data any, err error) {
	defer value.Catch(&err)
	r := reader{text: strings.TrimPrefix(text, "\uFEFF")}
	top := r.value()
	r.skipSpace()
	if r.at < len(r.text) {
		r.fail("extra data after the JSON value")
	}
	return top, nil
}

type reader struct {
	text      string
	at, depth int
}

func (r *reader) fail(problem string) {
	before := r.text[:r.at]
	column := utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1
	at := diag.Position{Line: strings.Count(before, "\n") + 1}
	value.Abort(diag.Errorf(at, "%s, at column %d", problem, column))
}

func (r *reader) skipSpace() { r.skip(" \t\r\n") }

// skip passes any of those characters, and says whether there was one.
func (r *reader) skip(characters string) bool {
	start := r.at
	r.at = len(r.text) - len(strings.TrimLeft(r.text[start:], characters))
	return r.at > start
}

func (r *reader) take(word string) bool {
	found := strings.HasPrefix(r.text[r.at:], word)
	if found {
		r.at += len(word)
	}
	return found
}

func (r *reader) token(word string) bool {
	r.skipSpace()
	return r.take(word)
}

func (r *reader) value() any {
	switch {
	case r.token(`"`):
		return r.quoted()
	case r.take("{"):
		dict := value.NewDict()
		r.members("}", func() { r.pair(dict) })
		return dict
	case r.take("["):
		list := value.NewList()
		r.members("]", func() { list.Append(r.value()) })
		return list
	case r.take("null"):
		return nil
	case r.take("true"):
		return true
	case r.take("false"):
		return false
	case r.take("NaN"):
		return math.NaN()
	case r.take("Infinity"):
		return math.Inf(1)
	case r.take("-Infinity"):
		return math.Inf(-1)
	}
	return r.number()
}

func (r *reader) members(closing string, read func()) {
	r.depth++
	if r.depth > value.MaxDepth {
		r.fail("the JSON is nested more than the limit of " + strconv.Itoa(value.MaxDepth) + " levels deep")
	}
	for first := true; !r.token(closing); first = false {
		if !first && !r.take(",") {
			r.fail("expected ',' or '" + closing + "'")
		}
		read()
	}
	r.depth--
}

func (r *reader) pair(dict *value.Dict) {
	if !r.token(`"`) {
		r.fail("expected a key in double quotes")
	}
	key := r.quoted()
	if !r.token(":") {
		r.fail("expected ':'")
	}
	dict.Set(key, r.value())
}

func (r *reader) number() any {
	const digits = "0123456789"
	start := r.at
	r.take("-")
	if !r.take("0") && !r.skip(digits) {
		r.fail("expected a JSON value")
	}
	whole := r.at
	if r.take(".") && !r.skip(digits) {
		r.fail("expected a digit")
	}
	if r.take("e") || r.take("E") {
		if !r.take("+") {
			r.take("-")
		}
		if !r.skip(digits) {
			r.fail("expected a digit")
		}
	}
	text := r.text[start:r.at]
	if r.at > whole {
		f, _ := strconv.ParseFloat(text, 64) // out of range gives an infinity, as in Python
		return f
	}
	if n, err := strconv.Atoi(text); err == nil {
		return n
	}
	if len(text) > maxDigits {
		r.fail("the number is too long")
	}
	n, _ := new(big.Int).SetString(text, 10)
	return n
}

// quoted reads a string whose opening quote has been taken.
func (r *reader) quoted() string {
	var out []byte
	for start := r.at; r.at < len(r.text); {
		switch c := r.text[r.at]; {
		case c == '"':
			r.at++
			if out == nil {
				return r.text[start : r.at-1]
			}
			return string(append(out, r.text[start:r.at-1]...))
		case c == '\\':
			out = append(out, r.text[start:r.at]...)
			out = utf8.AppendRune(out, r.escape())
			start = r.at
		case c < ' ':
			r.fail("a string holds a line break or another control character")
		default:
			r.at++
		}
	}
	r.fail("a string is never closed")
	return ""
}

func (r *reader) escape() rune {
	if !r.take(`\u`) {
		r.at++
		for i := range len(escapes) {
			if r.take(escapes[i : i+1]) {
				return rune(escaped[i])
			}
		}
		r.fail("invalid escape")
	}
	first := r.codeUnit()
	after := r.at
	if utf16.IsSurrogate(first) && r.take(`\u`) {
		if pair := utf16.DecodeRune(first, r.codeUnit()); pair != utf8.RuneError {
			return pair
		}
		r.at = after
	}
	return first
}

func (r *reader) codeUnit() rune {
	end := min(r.at+4, len(r.text))
	unit, err := strconv.ParseUint(r.text[r.at:end], 16, 16)
	if err != nil || end < r.at+4 {
		r.fail(`expected four hexadecimal digits after \u`)
	}
	r.at = end
	return rune(unit)
}
