package value

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Str is Python's str(v). It aborts on a strict Undefined.
func Str(v any) string {
	switch v := v.(type) {
	case string:
		return v
	case Markup:
		return string(v)
	case int:
		return strconv.Itoa(v)
	case *Undefined:
		if !v.Lenient {
			Abort(v)
		}
		return ""
	case fmt.Stringer:
		return v.String()
	}
	return ExactRepr(v)
}

// Printed is what {{ v }} writes: Str, but Salt has an ordered dict print with braces there.
func Printed(v any) string {
	switch v.(type) {
	case *Dict, *List, Tuple:
		return Repr(v)
	}
	return Str(v)
}

// Strs is Str of each item.
func Strs(items []any) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = Str(item)
	}
	return texts
}

// Repr is Python's repr(v), but both kinds of dict print with braces.
func Repr(v any) string { return (&printer{}).text(v) }

// ExactRepr is Python's repr(v), in which an ordered dict is OrderedDict([(key, value), ...]).
func ExactRepr(v any) string { return (&printer{exact: true}).text(v) }

type printer struct {
	strings.Builder
	exact  bool
	pretty bool // for pprint, where data that contains itself is an error
	sorted bool // the keys of plain dicts
	walk   Walk
	open   []any // the lists and dicts being printed, to catch one that contains itself
}

func (p *printer) text(v any) string {
	p.print(v)
	return p.String()
}

func (p *printer) print(v any) {
	if p.Len() > MaxBytes {
		Abort(ErrTooLong)
	}
	switch v := v.(type) {
	case *List:
		p.container(v, "[", "]", v.Items, nil)
	case Tuple:
		if len(v) == 1 {
			p.container(nil, "(", ",)", v, nil)
		} else {
			p.container(nil, "(", ")", v, nil)
		}
	case *Dict:
		p.dict(v)
	case *Set:
		if v.Members.Len() == 0 {
			p.WriteString("set()")
		} else {
			p.container(nil, "{", "}", v.Members.Keys(), nil)
		}
	default:
		p.WriteString(scalarRepr(v))
	}
}

func (p *printer) dict(dict *Dict) {
	view := dict.ForDump()
	switch {
	case p.exact && isOrdered(dict) && view.Len() == 0:
		p.WriteString("OrderedDict()")
	case p.exact && isOrdered(dict):
		sorted := p.sorted
		p.sorted = false
		p.container(dict, "OrderedDict([", "])", pairs(view), nil)
		p.sorted = sorted
	case p.sorted:
		p.container(dict, "{", "}", sortedKeys(view), view)
	default:
		p.container(dict, "{", "}", view.Keys(), view)
	}
}

func isOrdered(dict *Dict) bool { return dict != nil && dict.Ordered }

func pairs(dict *Dict) []any {
	items := make([]any, 0, dict.Len())
	for key, v := range dict.All() {
		items = append(items, Tuple{key, v})
	}
	return items
}

// sortedKeys leaves keys that cannot be compared in their order.
func sortedKeys(dict *Dict) []any {
	keys := dict.Keys()
	if err := Sort(keys); err != nil {
		return dict.Keys()
	}
	return keys
}

// container prints items between brackets. With values, the items are its keys.
// The identity is the list or dict being printed, or nil for a type that cannot contain itself.
func (p *printer) container(identity any, opening, closing string, items []any, values *Dict) {
	p.WriteString(opening)
	defer p.WriteString(closing)
	if identity != nil && !p.pretty && slices.Contains(p.open, identity) {
		p.WriteString("...")
		return
	}
	p.walk.Enter(len(items))
	p.open = append(p.open, identity)
	for i, item := range items {
		if i > 0 {
			p.WriteString(", ")
		}
		p.print(item)
		if values != nil {
			p.WriteString(": ")
			v, _ := values.Lookup(item)
			p.print(v)
		}
	}
	p.open = p.open[:len(p.open)-1]
	p.walk.Leave()
}

func scalarRepr(v any) string {
	switch v := v.(type) {
	case nil:
		return "None"
	case bool:
		if v {
			return "True"
		}
		return "False"
	case int:
		return strconv.Itoa(v)
	case *big.Int:
		return v.String()
	case float64:
		return floatRepr(v)
	case string:
		return quote([]rune(v), unicode.MaxRune)
	case Markup:
		return "Markup(" + Repr(string(v)) + ")"
	case Bytes:
		runes := make([]rune, len(v))
		for i := range runes {
			runes[i] = rune(v[i])
		}
		return "b" + quote(runes, unicode.MaxASCII)
	case *Undefined:
		return "Undefined"
	case Named:
		return v.Repr()
	}
	return "<" + TypeName(v) + ">"
}

func floatRepr(f float64) string {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return "nan"
	case math.IsInf(f, 1):
		return "inf"
	case math.IsInf(f, -1):
		return "-inf"
	case size != 0 && (size < 1e-4 || size >= 1e16):
		return strconv.FormatFloat(f, 'e', -1, 64)
	case f == math.Trunc(f):
		return strconv.FormatFloat(f, 'f', 1, 64)
	}
	return strconv.FormatFloat(f, 'f', -1, 64)
}

// quote writes a Python literal, escaping what is unprintable or above highest.
func quote(runes []rune, highest rune) string {
	mark := '\''
	if slices.Contains(runes, '\'') && !slices.Contains(runes, '"') {
		mark = '"'
	}
	var out strings.Builder
	out.WriteRune(mark)
	for _, r := range runes {
		switch {
		case r == mark || r == '\\':
			out.WriteByte('\\')
			out.WriteRune(r)
		case r == '\n':
			out.WriteString(`\n`)
		case r == '\r':
			out.WriteString(`\r`)
		case r == '\t':
			out.WriteString(`\t`)
		case r <= highest && unicode.IsPrint(r):
			out.WriteRune(r)
		case r <= 0xff:
			fmt.Fprintf(&out, `\x%02x`, r)
		case r <= 0xffff:
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			fmt.Fprintf(&out, `\U%08x`, r)
		}
	}
	out.WriteRune(mark)
	return out.String()
}
