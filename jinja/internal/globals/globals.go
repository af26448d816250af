// Package globals holds the functions that every template can call, such as range and namespace.
package globals

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"formula/jinja/internal/methods"
	"formula/jinja/internal/ops"
	"formula/jinja/value"
)

// maxRangeLength is the limit of Jinja's sandbox, which Salt uses.
const maxRangeLength = 100_000

var functions = map[string]any{
	"range":     value.Func(newRange),
	"dict":      dictType{},
	"odict":     dictType{ordered: true},
	"namespace": value.Func(newNamespace),
	"cycler":    value.Func(newCycler),
	"joiner":    value.Func(newJoiner),
	"lipsum":    value.Func(lipsum),
	"raise":     value.Func(raise),
}

// Find returns the function of that name.
func Find(name string) (any, bool) {
	function, ok := functions[name]
	return function, ok
}

// Names lists the functions in order.
func Names() []string { return slices.Sorted(maps.Keys(functions)) }

func newRange(args value.Args) (any, error) {
	bounds := []int{0, 0, 1}
	given := args.Positional
	if len(given) == 0 || len(given) > len(bounds) || args.Keywords.Len() > 0 {
		return nil, errors.New("range takes 1 to 3 positional arguments")
	}
	if len(given) == 1 {
		given = []any{0, given[0]}
	}
	for i, bound := range given {
		if err := value.Defined(bound); err != nil {
			return nil, err
		}
		var ok bool
		bounds[i], ok = value.AsInt(bound)
		if !ok {
			return nil, fmt.Errorf("range takes whole numbers, not %s", value.TypeName(bound))
		}
	}
	r := ops.Range{Start: bounds[0], Stop: bounds[1], Step: bounds[2]}
	if r.Step == 0 {
		return nil, errors.New("the step of a range cannot be zero")
	}
	if r.Len() > maxRangeLength {
		return nil, fmt.Errorf("the range is longer than the limit of %d items", maxRangeLength)
	}
	return r, nil
}

type dictType struct{ ordered bool }

func (t dictType) Call(args value.Args) (any, error) {
	dict := &value.Dict{Ordered: t.ordered}
	methods.Find(dict, "update").Call("dict", dict, args)
	return dict, nil
}

func (t dictType) Attr(name string) (any, bool) {
	if name != "fromkeys" {
		return nil, false
	}
	return methods.Attr(&value.Dict{Ordered: t.ordered}, name)
}

func raise(args value.Args) (any, error) {
	message := args.Keywords.Get("msg")
	if len(args.Positional) > 0 {
		message = args.Positional[0]
	}
	return nil, errors.New(value.Str(message))
}

// SimpleTypes copies data, with what is not plain data replaced by its repr.
func SimpleTypes(data any) any {
	var walk value.Walk
	return simplify(&walk, data)
}

func simplify(walk *value.Walk, data any) any {
	walk.Enter(0)
	defer walk.Leave()
	switch data := data.(type) {
	case nil, string, value.Markup, int, float64, bool:
		return data
	case *value.Dict:
		dict := value.NewDict()
		for key, v := range data.All() {
			dict.Set(key, simplify(walk, v))
		}
		return dict
	case *value.List, value.Tuple:
		list := value.NewList()
		for _, item := range value.OneOrMany(data) {
			list.Append(simplify(walk, item))
		}
		return list
	}
	return value.Repr(data)
}
