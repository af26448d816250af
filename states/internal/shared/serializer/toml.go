package serializer

import (
	"errors"
	"fmt"
	"iter"
	"math/big"
	"slices"
	"strings"
	"unicode"

	"formula/jinja/value"
)

// tomlTable is a dict with its dotted name.
type tomlTable struct {
	name string
	dict *value.Dict
}

// dumpTOML gives the layout of Python's toml package, so that a file that Salt wrote stays as it is.
func dumpTOML(data any, _ *Options) (text string, err error) {
	defer value.Catch(&err)
	root, ok := data.(*value.Dict)
	if !ok {
		return "", errors.New("the toml serializer needs a dict")
	}
	var w tomlWriter
	top, tables := w.split(tomlTable{dict: root})
	var out strings.Builder
	out.WriteString(top)
	for section := range w.breadthFirst(tables) {
		if section.body == "" && section.hasTables {
			continue
		}
		if out.Len() > 0 && !strings.HasSuffix(out.String(), "\n\n") {
			out.WriteByte('\n')
		}
		out.WriteString(section.String())
	}
	return out.String(), nil
}

type tomlWriter struct{ walk value.Walk }

type tomlSection struct {
	name, body string
	hasTables  bool
}

func (s tomlSection) String() string { return "[" + s.name + "]\n" + s.body }

// breadthFirst yields tables, and then all that they hold, a level at a time.
func (w *tomlWriter) breadthFirst(tables []tomlTable) iter.Seq[tomlSection] {
	return func(yield func(tomlSection) bool) {
		for depth := 0; len(tables) > 0; depth++ {
			if depth > value.MaxDepth {
				value.Abort(value.ErrTooDeep)
			}
			var below []tomlTable
			for _, table := range tables {
				body, inner := w.split(table)
				below = append(below, inner...)
				if !yield(tomlSection{table.name, body, len(inner) > 0}) {
					return
				}
			}
			tables = below
		}
	}
}

// split writes a table's own keys and then its arrays of tables, and hands back the tables in it. None is left out.
func (w *tomlWriter) split(table tomlTable) (body string, tables []tomlTable) {
	w.walk.Enter(table.dict.Len())
	defer w.walk.Leave()
	var keys, arrays strings.Builder
	for key, v := range table.dict.ForDump().All() {
		name := tomlKey(value.Str(key))
		dotted := strings.TrimPrefix(table.name+"."+name, ".")
		if dict, ok := v.(*value.Dict); ok {
			tables = append(tables, tomlTable{dotted, dict})
		} else if items, _ := value.AsItems(v); len(items) > 0 && !slices.ContainsFunc(items, isNotDict) {
			for _, item := range items {
				arrays.WriteString(w.arrayItem(tomlTable{dotted, item.(*value.Dict)}))
			}
		} else if v != nil {
			keys.WriteString(name + " = " + w.inline(dotted, v) + "\n")
		}
	}
	return keys.String() + arrays.String(), tables
}

func isNotDict(v any) bool {
	_, ok := v.(*value.Dict)
	return !ok
}

// arrayItem writes one [[table]]. A blank line follows its own keys, and a table with no keys is left out of it.
func (w *tomlWriter) arrayItem(table tomlTable) string {
	body, tables := w.split(table)
	if strings.HasPrefix(body, "[") {
		body = "\n" + body
	} else {
		body += "\n"
	}
	var out strings.Builder
	out.WriteString("[[" + table.name + "]]\n" + body)
	for section := range w.breadthFirst(tables) {
		if section.body != "" {
			out.WriteString(section.String())
		}
	}
	return out.String()
}

func (w *tomlWriter) inline(name string, v any) string {
	switch v := v.(type) {
	case bool, int, *big.Int:
		return strings.ToLower(value.Str(v))
	case float64:
		return strings.Replace(value.Str(v), "e-0", "e-", 1)
	case *value.Dict:
		value.Abort(fmt.Errorf("the toml serializer cannot write %s: "+
			"a list that holds a dict must hold only dicts, and be in no other list", name))
	}
	items, ok := value.AsItems(v)
	if !ok {
		return tomlString(value.Str(v))
	}
	w.walk.Enter(len(items))
	defer w.walk.Leave()
	var out strings.Builder
	for _, item := range items {
		out.WriteString(" " + w.inline(name, item) + ",")
	}
	return "[" + out.String() + "]"
}

func tomlKey(key string) string {
	needsQuotes := func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '-'
	}
	if key == "" || strings.ContainsFunc(key, needsQuotes) {
		return tomlString(key)
	}
	return key
}

func tomlString(text string) string {
	var out strings.Builder
	for _, r := range text {
		at := strings.IndexRune("\"\\\n\r\t", r)
		switch {
		case at >= 0:
			out.WriteString(`\` + `"\nrt`[at:at+1])
		case unicode.IsPrint(r):
			out.WriteRune(r)
		case r <= 0xffff:
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			fmt.Fprintf(&out, `\U%08x`, r)
		}
	}
	return `"` + out.String() + `"`
}
