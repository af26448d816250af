// Package value is the one data model of templates, YAML, pillar and results. It behaves as Python's does.
//
// A value is an any that holds nil, bool, int, *big.Int (only beyond int), float64, string, Markup, Bytes,
// *List, Tuple, *Dict, *Set, *Undefined, or a type with some of this file's optional interfaces.
// Go maps and slices of other types are never values: see Of.
package value

import (
	"fmt"
	"maps"
	"math/big"
	"slices"
	"unicode/utf8"
)

// Markup is text that Jinja treats as already escaped.
type Markup string

// Bytes is Python's bytes.
type Bytes string

// List is a mutable sequence, shared by reference.
type List struct {
	Items []any

	anchored bool
}

// Tuple is an immutable sequence.
type Tuple []any

// Set is Python's set. Its members are the keys of Members.
type Set struct{ Members Dict }

// Args are the arguments of a call. Keywords may be nil.
type Args struct {
	Positional []any
	Keywords   *Dict
}

// Callable is a value that can be called.
type Callable interface {
	Call(args Args) (any, error)
}

// Func makes a Go function a Callable.
type Func func(args Args) (any, error)

// Call calls f.
func (f Func) Call(args Args) (any, error) { return f(args) }

// Object is a value with attributes of its own. Subscripts with a string reach them too.
type Object interface {
	Attr(name string) (any, bool)
}

// Sequence is a value that can be looped over, such as a range or a dict's view.
type Sequence interface {
	Elements() []any
}

// Named is a value that knows its Python type name and repr.
type Named interface {
	TypeName() string
	Repr() string
}

// NewList makes a list of items.
func NewList(items ...any) *List { return &List{Items: items} }

// ListOf makes a list from a Go slice of values.
func ListOf[T any](items []T) *List {
	list := &List{Items: make([]any, len(items))}
	for i, item := range items {
		list.Items[i] = item
	}
	return list
}

// Append adds items to the end.
func (l *List) Append(items ...any) { l.Items = append(l.Items, items...) }

// Positional makes arguments with no keywords.
func Positional(args ...any) Args { return Args{Positional: args} }

// Of turns plain Go data, as a decoder gives it, into a value. The keys of a map are sorted.
func Of(data any) any {
	switch data := data.(type) {
	case uint64:
		return Integer(new(big.Int).SetUint64(data))
	case int64:
		return int(data)
	case []byte:
		return Bytes(data)
	case []string:
		return ListOf(data)
	case []any:
		list := &List{Items: make([]any, len(data))}
		for i, item := range data {
			list.Items[i] = Of(item)
		}
		return list
	case map[string]string:
		return ofMap(data)
	case map[string]any:
		return ofMap(data)
	}
	return data
}

func ofMap[T any](data map[string]T) *Dict {
	dict := NewDict()
	for _, key := range slices.Sorted(maps.Keys(data)) {
		dict.Set(key, Of(data[key]))
	}
	return dict
}

// Integer returns n as an int where it fits.
func Integer(n *big.Int) any {
	if n.IsInt64() {
		return int(n.Int64())
	}
	return n
}

// AsText returns the text of a string or of Markup.
func AsText(v any) (string, bool) {
	switch v := v.(type) {
	case string:
		return v, true
	case Markup:
		return string(v), true
	}
	return "", false
}

// AsItems returns the items of a list or a tuple. The slice is shared.
func AsItems(v any) ([]any, bool) {
	switch v := v.(type) {
	case *List:
		return v.Items, true
	case Tuple:
		return v, true
	case *NamedTuple:
		return v.Tuple, true
	}
	return nil, false
}

// OneOrMany returns the items of a list or tuple, nothing for None, and any other value alone.
func OneOrMany(v any) []any {
	if items, ok := AsItems(v); ok || v == nil {
		return items
	}
	return []any{v}
}

// Iterate returns what a for loop over v sees. The slice may be shared.
func Iterate(v any) ([]any, error) {
	if items, ok := AsItems(v); ok {
		return items, nil
	}
	var items []any
	switch v := v.(type) {
	case *Dict:
		return v.Keys(), nil
	case *Set:
		return v.Members.Keys(), nil
	case string, Markup:
		if utf8.RuneCountInString(Str(v)) > MaxItems {
			return nil, ErrTooMany
		}
		for _, r := range Str(v) {
			items = append(items, string(r))
		}
	case Bytes:
		if len(v) > MaxItems {
			return nil, ErrTooMany
		}
		for _, b := range []byte(v) {
			items = append(items, int(b))
		}
	case *Undefined:
		return nil, v.Err()
	case *Generator:
		return v.Drain()
	case Sequence:
		return v.Elements(), nil
	case Foreign:
		listed, err := v.Operate("iter", v)
		return OneOrMany(listed), err
	default:
		return nil, fmt.Errorf("'%s' object is not iterable", TypeName(v))
	}
	return items, nil
}

// Truth is Python's bool(v). An Undefined is false: see Defined.
func Truth(v any) bool {
	switch v := v.(type) {
	case nil, *Undefined:
		return false
	case bool:
		return v
	case int:
		return v != 0
	case float64:
		return v != 0
	case string:
		return v != ""
	case Markup:
		return v != ""
	case Bytes:
		return v != ""
	case *List:
		return len(v.Items) > 0
	case Tuple:
		return len(v) > 0
	case *Dict:
		return v.Len() > 0
	case *Set:
		return v.Members.Len() > 0
	case Sequence:
		return len(v.Elements()) > 0
	case Foreign:
		return foreignHolds(v, "truth", v)
	}
	return true
}

// TypeName is the name of v's Python type.
func TypeName(v any) string {
	switch v := v.(type) {
	case nil:
		return "NoneType"
	case bool:
		return "bool"
	case int, *big.Int:
		return "int"
	case float64:
		return "float"
	case string:
		return "str"
	case Markup:
		return "Markup"
	case Bytes:
		return "bytes"
	case *List:
		return "list"
	case Tuple:
		return "tuple"
	case *Dict:
		return "dict"
	case *Set:
		return "set"
	case *Undefined:
		return "Undefined"
	case Named:
		return v.TypeName()
	case Callable:
		return "function"
	}
	return "object"
}
