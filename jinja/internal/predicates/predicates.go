// Package predicates registers Jinja's and Salt's tests: the words that follow "is".
package predicates

import (
	"fmt"
	"math/big"
	"reflect"
	"slices"

	"formula/jinja/bind"
	"formula/jinja/internal/library"
	"formula/jinja/internal/methods"
	"formula/jinja/internal/ops"
	"formula/jinja/pyre"
	"formula/jinja/value"
)

func init() {
	addPlain("defined", "Holds for a value that exists.", func(v any) bool { return !isUndefined(v) })
	addPlain("undefined", "Holds for a missing variable, key or attribute.", isUndefined)
	addPlain("true", "Holds for True itself.", func(v any) bool { return v == true })
	addPlain("false", "Holds for False itself.", func(v any) bool { return v == false })
	addType("none", "Holds for None.", "NoneType")
	addType("boolean", "Holds for True and False.", "bool")
	addType("integer", "Holds for a whole number that is not a boolean.", "int")
	addType("float", "Holds for a float.", "float")
	addType("number", "Holds for any number, and for a boolean.", "int", "float", "bool")
	addType("string", "Holds for text.", "str", "Markup")
	addType("escaped", "Holds for text that is marked safe.", "Markup")
	addType("mapping", "Holds for a dict.", "dict")
	addType("list", "Holds for a list.", "list")
	addPlain("sequence", "Holds for what has a length and can be subscripted: text, a list, a dict.", isSequence)
	addPlain("iterable", "Holds for what a loop can run over.", isIterable).TakesUndefined = false
	addPlain("callable", "Holds for a function, a method or a macro.", func(v any) bool {
		_, ok := v.(value.Callable)
		return ok || isUndefined(v)
	})
	addPlain("lower", "Holds for text in lower case.", textIs("islower"))
	addPlain("upper", "Holds for text in upper case.", textIs("isupper"))
	addPlain("filter", "Holds for the name of a filter.", func(v any) bool {
		return library.Filters[value.Str(v)] != nil
	})
	addPlain("test", "Holds for the name of a test.", func(v any) bool { return library.Tests[value.Str(v)] != nil })
	add("odd", "Holds for an odd number.", func(v any, _ *library.None) (bool, error) {
		return hasRemainder(v, 2, 1)
	})
	add("even", "Holds for an even number.", func(v any, _ *library.None) (bool, error) {
		return hasRemainder(v, 2, 0)
	})
	add("divisibleby", "Holds for a multiple of num.", func(v any, a *divisor) (bool, error) {
		return hasRemainder(v, a.Num, 0)
	})
	add("in", "Holds for an item of seq.", func(v any, a *container) (bool, error) { return ops.Contains(a.Seq, v) })
	add("sameas", "Holds for the very same object.", func(v any, a *other) (bool, error) {
		return same(v, a.Other), nil
	})
	add("match", "Holds for text whose start matches a regular expression.", match)
	addComparison("==", "eq", "equalto")
	addComparison("!=", "ne")
	addComparison("<", "lt", "lessthan")
	addComparison("<=", "le")
	addComparison(">", "gt", "greaterthan")
	addComparison(">=", "ge")
}

type (
	divisor struct {
		Num any `arg:",required"`
	}
	container struct {
		Seq any `arg:",required"`
	}
	other struct {
		Other any `arg:",required"`
	}
	pattern struct {
		Rgx                   string `arg:",required"`
		Ignorecase, Multiline bool
	}
)

func add[P any](name, doc string, test func(v any, args P) (bool, error)) {
	entry := library.Add(library.Tests, name, doc, func(_ library.Runtime, v any, args P) (any, error) {
		return test(v, args)
	})
	entry.TakesUndefined = true
}

// addPlain registers a test with no arguments. These are the commonest, and skip the binder.
func addPlain(name, doc string, test func(v any) bool) *library.Entry {
	entry := &library.Entry{Name: name, Doc: doc, Signature: bind.Of[library.None], TakesUndefined: true}
	entry.Call = func(_ library.Runtime, v any, args value.Args) (any, error) {
		if len(args.Positional) > 0 || args.Keywords.Len() > 0 {
			return nil, fmt.Errorf("the test '%s' takes no arguments", name)
		}
		return test(v), nil
	}
	library.Tests[name] = entry
	return entry
}

func addType(name, doc string, types ...string) {
	addPlain(name, doc, func(v any) bool { return slices.Contains(types, value.TypeName(v)) })
}

func addComparison(operator, name string, aliases ...string) {
	add(name, "Holds when the value is "+operator+" other.", func(v any, a *other) (bool, error) {
		return ops.Holds(operator, v, a.Other)
	})
	for _, alias := range append(aliases, operator) {
		library.Tests.Alias(alias, name)
	}
}

func isUndefined(v any) bool {
	_, ok := v.(*value.Undefined)
	return ok
}

func isSequence(v any) bool {
	switch v := v.(type) {
	case *value.Undefined:
		return v.Lenient
	case *value.Set, *ops.View, *value.Generator:
		return false
	}
	return isIterable(v)
}

func isIterable(v any) bool {
	switch v.(type) {
	case string, value.Markup, value.Bytes, *value.List, value.Tuple, *value.Dict,
		*value.Set, value.Sequence, *value.Generator, *value.Undefined:
		return true
	}
	return false
}

func textIs(method string) func(v any) bool {
	return func(v any) bool { return methods.Find("", method).Call(method, value.Str(v), value.Args{}) == true }
}

func hasRemainder(v, divisor any, remainder int) (bool, error) {
	rest, err := ops.Mod(v, divisor)
	return err == nil && value.Equal(rest, remainder), err
}

// same is Python's "is". Equal scalars count as one object.
func same(a, b any) bool {
	switch a.(type) {
	case value.Tuple, *big.Int:
		return value.TypeName(a) == value.TypeName(b) && value.Equal(a, b)
	}
	if a == nil {
		return b == nil
	}
	return reflect.TypeOf(a).Comparable() && a == b
}

func match(v any, a *pattern) (bool, error) {
	if err := value.Defined(v); err != nil {
		return false, err
	}
	text, ok := value.AsText(v)
	if !ok {
		return false, fmt.Errorf("the test 'match' takes text, not %s", value.TypeName(v))
	}
	var flags pyre.Flags
	if a.Ignorecase {
		flags |= pyre.IgnoreCase
	}
	if a.Multiline {
		flags |= pyre.Multiline
	}
	expression, err := pyre.Compile(a.Rgx, flags)
	if err != nil {
		return false, err
	}
	found, err := expression.Match(text)
	return found != nil, err
}
