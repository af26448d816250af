// Package json reads and writes JSON as Python's json module does: keys keep their order, integers have any size,
// and NaN and Infinity are numbers.
package json

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"formula/jinja/value"
)

// Options adjust Dump. The zero value writes one line, in the dicts' own order, with text as UTF-8.
type Options struct {
	Indent        *int   // spaces for each level; nil for one line
	IndentText    string // the text for each level, in place of Indent
	SortKeys      bool
	ASCII         bool                     // escape every other character
	ItemSeparator string                   // ", " if empty, or "," when indenting
	KeySeparator  string                   // ": " if empty
	Default       func(v any) (any, error) // replaces a value that JSON has no form for
}

// Dump writes v as JSON, with no final newline.
func Dump(v any, o Options) (text string, err error) {
	defer value.Catch(&err)
	w := writer{Options: o, multiline: o.Indent != nil || o.IndentText != ""}
	if o.Indent != nil && o.IndentText == "" {
		if *o.Indent > value.MaxBytes {
			return "", value.ErrTooLong
		}
		w.IndentText = strings.Repeat(" ", max(*o.Indent, 0))
	}
	if w.multiline {
		w.ItemSeparator = cmp.Or(o.ItemSeparator, ",")
	}
	w.ItemSeparator = cmp.Or(w.ItemSeparator, ", ")
	w.KeySeparator = cmp.Or(o.KeySeparator, ": ")
	w.value(v)
	return w.out.String(), nil
}

type writer struct {
	Options
	out       strings.Builder
	walk      value.Walk
	multiline bool
	level     int
}

func (w *writer) value(v any) {
	if text, ok := value.AsText(v); ok {
		w.text(text)
	} else if text, ok := literal(v); ok {
		w.out.WriteString(text)
	} else if dict, ok := v.(*value.Dict); ok {
		w.dict(dict)
	} else if items, ok := value.AsItems(v); ok {
		w.container('[', ']', items, w.value)
	} else {
		w.other(v)
	}
}

func (w *writer) other(v any) {
	if err := value.Defined(v); err != nil {
		value.Abort(err)
	}
	if w.Default == nil {
		value.Abort(fmt.Errorf("an object of type %s is not JSON serializable", value.TypeName(v)))
	}
	replacement, err := w.Default(v)
	if err != nil {
		value.Abort(err)
	}
	w.walk.Enter(1)
	w.value(replacement)
	w.walk.Leave()
}

func literal(v any) (string, bool) {
	switch v := v.(type) {
	case nil:
		return "null", true
	case bool:
		return strconv.FormatBool(v), true
	case int, *big.Int:
		return value.Str(v), true
	case float64:
		switch {
		case math.IsNaN(v):
			return "NaN", true
		case math.IsInf(v, 1):
			return "Infinity", true
		case math.IsInf(v, -1):
			return "-Infinity", true
		}
		return value.Repr(v), true
	}
	return "", false
}

func (w *writer) dict(dict *value.Dict) {
	dict = dict.ForDump()
	keys := dict.Keys()
	if w.SortKeys {
		if err := value.Sort(keys); err != nil {
			value.Abort(fmt.Errorf("cannot sort the keys: %w", err))
		}
	}
	w.container('{', '}', keys, func(key any) {
		name, ok := value.AsText(key)
		if !ok {
			name, ok = literal(key)
		}
		if !ok {
			value.Abort(fmt.Errorf("keys must be str, int, float, bool or None, not %s", value.TypeName(key)))
		}
		w.text(name)
		w.out.WriteString(w.KeySeparator)
		item, _ := dict.Lookup(key)
		w.value(item)
	})
}

func (w *writer) container(opening, closing byte, items []any, write func(any)) {
	w.walk.Enter(len(items))
	w.out.WriteByte(opening)
	w.level++
	for i, item := range items {
		if i > 0 {
			w.out.WriteString(w.ItemSeparator)
		}
		w.newline()
		write(item)
	}
	w.level--
	if len(items) > 0 {
		w.newline()
	}
	w.out.WriteByte(closing)
	w.walk.Leave()
}

func (w *writer) newline() {
	if w.out.Len()+w.level*len(w.IndentText) > value.MaxBytes {
		value.Abort(value.ErrTooLong)
	}
	if w.multiline {
		w.out.WriteByte('\n')
		for range w.level {
			w.out.WriteString(w.IndentText)
		}
	}
}

// The characters that have a short escape, and the letter of each.
const (
	escaped = "\"\\\b\f\n\r\t/"
	escapes = `"\bfnrt/`
)

func (w *writer) text(text string) {
	// Grow doubles the buffer, where the small writes that follow would add only a quarter.
	w.out.Grow(len(text) + 256)
	w.out.WriteByte('"')
	written := 0
	for i := 0; i < len(text); {
		if c := text[i]; c >= ' ' && c < 0x7f && c != '"' && c != '\\' {
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(text[i:])
		w.out.WriteString(text[written:i])
		w.special(r)
		i += size
		written = i
	}
	w.out.WriteString(text[written:])
	w.out.WriteByte('"')
}

func (w *writer) special(r rune) {
	switch short := strings.IndexRune(escaped, r); {
	case short >= 0:
		w.out.WriteByte('\\')
		w.out.WriteByte(escapes[short])
	case r >= ' ' && !w.ASCII:
		w.out.WriteRune(r)
	default:
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&w.out, `\u%04x`, unit)
		}
	}
}
