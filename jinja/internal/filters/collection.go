package filters

import (
	"errors"
	"slices"
	"strings"

	"formula/jinja/internal/library"
	"formula/jinja/internal/ops"
	"formula/jinja/value"
)

func init() {
	add("default", "Gives a fallback for an undefined value, or with boolean for any false one.",
		defaultFilter).TakesUndefined = true
	library.Filters.Alias("d", "default")
	addPlain("length", "Counts the items or characters.", ops.Len)
	library.Filters.Alias("count", "length")
	addPlain("list", "Makes a list of the items.", func(v any) (any, error) { return listOf(value.Iterate(v)) })
	addPlain("items", "Gives a dict's pairs, or none for an undefined value.", items).TakesUndefined = true
	addPlain("reverse", "Reverses text or the order of items.", reverse)
	addOn(stream, "first", "Gives the first item.", first)
	add("last", "Gives the last item.", last)
	addOn(value.Iterate, "join", "Joins the items as text, with a separator.", join)
	addOn(value.Iterate, "batch", "Cuts the items into lists of a given length.", batch)
	addOn(value.Iterate, "slice", "Cuts the items into a given number of lists.", slice)
	add("attr", "Looks up an attribute, and never a dict's key.", attr)
	add("method_call", "Calls a method by name, or gives None if there is no such method.", methodCall)
}

func defaultFilter(_ runtime, subject any, a *struct {
	DefaultValue any `default:""`
	Boolean      bool
}) (any, error) {
	if _, undefined := subject.(*value.Undefined); undefined || a.Boolean && !value.Truth(subject) {
		return a.DefaultValue, nil
	}
	return subject, nil
}

func items(subject any) (any, error) {
	if _, undefined := subject.(*value.Undefined); undefined {
		return generate(nil), nil
	}
	dict, err := asDict(subject)
	return generate(pairsOf(dict)), err
}

func reverse(subject any) (any, error) {
	if _, ok := value.AsText(subject); ok {
		return ops.Slice(subject, nil, nil, -1)
	}
	items, err := value.Iterate(subject)
	items = slices.Clone(items)
	slices.Reverse(items)
	switch subject.(type) {
	case *value.Generator, *value.Set:
		return value.NewList(items...), err
	}
	return generate(items), err
}

func first(rt runtime, items *value.Generator, _ *none) (any, error) {
	item, ok, err := items.Next()
	if !ok {
		return rt.Undefined("there is no first item, because the sequence is empty"), err
	}
	return item, err
}

func last(rt runtime, subject any, _ *none) (any, error) {
	switch subject.(type) {
	case *value.Generator, *value.Set:
		return nil, errors.New("a " + value.TypeName(subject) + " has no last item; put |list before |last")
	}
	items, err := value.Iterate(subject)
	if len(items) == 0 {
		return rt.Undefined("there is no last item, because the sequence is empty"), err
	}
	if _, ok := subject.(value.Markup); ok {
		return value.Markup(value.Str(items[len(items)-1])), nil
	}
	return items[len(items)-1], nil
}

func join(rt runtime, items []any, a *struct {
	D         any `default:""`
	Attribute any
}) (any, error) {
	var out strings.Builder
	get := getter(rt, a.Attribute, nil)
	separator := value.Str(a.D)
	for i, item := range items {
		part, err := get(item)
		if err != nil {
			return nil, err
		}
		if i > 0 {
			out.WriteString(separator)
		}
		text := value.Str(part)
		if out.Len()+len(text) > value.MaxBytes {
			return nil, value.ErrTooLong
		}
		out.WriteString(text)
	}
	return out.String(), nil
}

func batch(_ runtime, items []any, a *struct {
	Linecount int `arg:",required"`
	FillWith  any
}) (any, error) {
	if a.Linecount > value.MaxItems && a.FillWith != nil {
		return nil, value.ErrTooMany
	}
	var rows []any
	row := value.NewList()
	for _, item := range items {
		if len(row.Items) == a.Linecount {
			rows = append(rows, row)
			row = value.NewList()
		}
		row.Append(item)
	}
	if len(row.Items) > 0 {
		for a.FillWith != nil && len(row.Items) < a.Linecount {
			row.Append(a.FillWith)
		}
		rows = append(rows, row)
	}
	return generate(rows), nil
}

func slice(_ runtime, items []any, a *struct {
	Slices   int `arg:",required"`
	FillWith any
}) (any, error) {
	if a.Slices == 0 {
		return nil, errors.New("the number of slices is zero")
	}
	if a.Slices > value.MaxItems {
		return nil, value.ErrTooMany
	}
	var columns []any
	size := len(items) / a.Slices
	longer := len(items) % a.Slices
	for i := range a.Slices {
		// The first few columns take one item more, so that none is left over.
		start := i*size + min(i, longer)
		end := (i+1)*size + min(i+1, longer)
		column := value.ListOf(items[start:end])
		if a.FillWith != nil && i >= longer {
			column.Append(a.FillWith)
		}
		columns = append(columns, column)
	}
	return generate(columns), nil
}

// attributeOnly is Python's getattr, where rt.Attr would fall back to a dict's keys.
func attributeOnly(rt runtime, owner any, name string) (any, error) {
	attribute, err := rt.Attr(owner, name)
	if _, isDict := owner.(*value.Dict); isDict {
		if _, isMethod := attribute.(value.Callable); !isMethod {
			return rt.Undefined("a dict has no attribute '" + name + "'"), err
		}
	}
	return attribute, err
}

func attr(rt runtime, subject any, a *struct {
	Name string `arg:",required"`
}) (any, error) {
	return attributeOnly(rt, subject, a.Name)
}

func methodCall(rt runtime, subject any, a *struct {
	FName      string      `arg:"f_name,required"`
	Positional []any       `arg:",rest"`
	Keywords   *value.Dict `arg:",extra"`
}) (any, error) {
	attribute, err := attributeOnly(rt, subject, a.FName)
	switch method := attribute.(type) {
	case value.Callable:
		return method.Call(value.Args{Positional: a.Positional, Keywords: a.Keywords})
	case *value.Undefined, nil:
		return nil, err
	}
	return nil, wrongType("a method", attribute)
}
