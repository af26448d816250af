// Package filters registers Jinja's built-in filters and those that Salt adds. Each file holds one family.
package filters

import (
	"fmt"

	"formula/jinja/internal/library"
	"formula/jinja/internal/ops"
	"formula/jinja/value"
)

type (
	runtime = library.Runtime
	none    = library.None
)

// call is the signature of a filter that passes its arguments on.
type call struct {
	Positional []any       `arg:",rest"`
	Keywords   *value.Dict `arg:",extra"`
}

// add registers a filter. P points to the struct that its arguments are bound to.
func add[P any](name, doc string, filter func(rt runtime, subject any, args P) (any, error)) *library.Entry {
	return library.Add(library.Filters, name, doc, filter)
}

// addOn registers a filter whose subject is first converted by as.
func addOn[S, P any](
	as func(any) (S, error), name, doc string, filter func(rt runtime, subject S, args P) (any, error),
) {
	add(name, doc, func(rt runtime, subject any, args P) (any, error) {
		converted, err := as(subject)
		if err != nil {
			return nil, err
		}
		return filter(rt, converted, args)
	})
}

// addPlain registers a filter that takes no arguments.
func addPlain[R any](name, doc string, filter func(subject any) (R, error)) *library.Entry {
	entry := add(name, doc, func(_ runtime, subject any, _ *none) (any, error) { return filter(subject) })
	withBinding := entry.Call
	// The usual call has no arguments and skips the binder, which is needed only to refuse some.
	entry.Call = func(rt runtime, subject any, args value.Args) (any, error) {
		if len(args.Positional) == 0 && args.Keywords.Len() == 0 {
			return filter(subject)
		}
		return withBinding(rt, subject, args)
	}
	return entry
}

// addText registers a filter of text that takes no arguments and cannot fail.
func addText[R any](as func(any) (string, error), name, doc string, filter func(text string) R) {
	addPlain(name, doc, func(subject any) (any, error) {
		text, err := as(subject)
		if err != nil {
			return nil, err
		}
		return filter(text), nil
	})
}

func wrongType(wanted string, v any) error {
	if u, ok := v.(*value.Undefined); ok {
		return u
	}
	return fmt.Errorf("expected %s, not %s", wanted, value.TypeName(v))
}

func asText(v any) (string, error) {
	if text, ok := value.AsText(v); ok {
		return text, nil
	}
	return "", wrongType("text", v)
}

func asTextOrBytes(v any) (string, error) {
	if text, ok := ops.RawText(v); ok {
		return text, nil
	}
	return "", wrongType("text", v)
}

func asPrinted(v any) (string, error) { return value.Str(v), nil }

func asDict(v any) (*value.Dict, error) {
	if dict, ok := v.(*value.Dict); ok {
		return dict, nil
	}
	return nil, wrongType("a dict", v)
}

// softText is v as text. Markup stays Markup.
func softText(v any) any {
	switch v.(type) {
	case string, value.Markup:
		return v
	}
	return value.Str(v)
}

// callMethod is owner.name(args...), which keeps one definition of each of Python's methods.
func callMethod(rt runtime, owner any, name string, args ...any) (any, error) {
	attribute, err := rt.Attr(owner, name)
	if err != nil {
		return nil, err
	}
	method, ok := attribute.(value.Callable)
	if !ok {
		return nil, fmt.Errorf("'%s' object has no method '%s'", value.TypeName(owner), name)
	}
	return method.Call(value.Positional(args...))
}

// must aborts the render on an error.
func must[T any](result T, err error) T {
	if err != nil {
		value.Abort(err)
	}
	return result
}

func truth(v any) (bool, error) { return value.Truth(v), value.Defined(v) }

func mapItems[T, R any](items []T, convert func(T) (R, error)) ([]R, error) {
	converted := make([]R, len(items))
	for i, item := range items {
		var err error
		converted[i], err = convert(item)
		if err != nil {
			return nil, err
		}
	}
	return converted, nil
}

func listOf[T any](items []T, err error) (any, error) { return value.ListOf(items), err }
