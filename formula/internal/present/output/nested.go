package output

import (
	"math/big"
	"slices"
	"strings"
	"unicode/utf8"

	"formula/jinja/value"
)

func nested(data any, o Options) (string, error) {
	indent, _ := o.Opts.Get("nested_indent").(int)
	return nestedAt(max(indent, 0), data, o), nil
}

func nestedAt(indent int, data any, o Options) string {
	t := tree{Options: o}
	t.add(data, indent, "")
	return trimEnd(t.out.String())
}

type tree struct {
	Options
	out  strings.Builder
	walk value.Walk
}

func (t *tree) line(indent int, c color, text, suffix string) {
	if t.out.Len() > value.MaxBytes {
		value.Abort(value.ErrTooLong)
	}
	t.out.WriteString(strings.Repeat(" ", indent) + t.paint(c, text) + suffix + "\n")
}

func (t *tree) unlessFailed(c color) color {
	if t.Retcode != 0 {
		return red
	}
	return c
}

func (t *tree) add(v any, indent int, bullet string) {
	switch v := v.(type) {
	case nil, bool, int, *big.Int, float64:
		t.line(indent, lightYellow, bullet+value.Str(v), "")
	case *value.Dict:
		t.dict(v, indent)
	case *value.List, value.Tuple:
		items, _ := value.AsItems(v)
		t.list(items, indent)
	case value.Bytes:
		if utf8.ValidString(string(v)) {
			t.text(string(v), indent, bullet)
		} else {
			t.text(value.Repr(v), indent, bullet)
		}
	default:
		t.text(value.Str(v), indent, bullet)
	}
}

func (t *tree) text(text string, indent int, bullet string) {
	for _, line := range value.SplitLines(text, false) {
		t.line(indent, green, bullet+t.sanitize(line), "")
		bullet = strings.Repeat(" ", len(bullet))
	}
}

func (t *tree) list(items []any, indent int) {
	t.walk.Enter(len(items))
	defer t.walk.Leave()
	for _, item := range items {
		switch item.(type) {
		case *value.Dict, *value.List, value.Tuple:
			t.line(indent, t.unlessFailed(green), "|_", "")
			t.add(item, indent+2, "")
		default:
			t.add(item, indent, "- ")
		}
	}
}

func (t *tree) dict(dict *value.Dict, indent int) {
	t.walk.Enter(dict.Len())
	defer t.walk.Leave()
	if indent > 0 {
		t.line(indent, t.unlessFailed(cyan), "----------", "")
	}
	keys := dict.Keys()
	if len(keys) > 1 && !dict.Ordered {
		if err := value.Sort(keys); err != nil { // keys of mixed types are sorted as text
			slices.SortFunc(keys, func(a, b any) int { return strings.Compare(value.Str(a), value.Str(b)) })
		}
	}
	for _, key := range keys {
		t.line(indent, t.unlessFailed(cyan), t.sanitize(value.Str(key)), ":")
		item, _ := dict.Lookup(key)
		t.add(item, indent+4, "")
	}
}
