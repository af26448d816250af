package filters

import (
	"errors"
	"slices"

	"formula/jinja/value"
)

func init() {
	add("map", "Applies a filter to each item, or looks up an attribute of each.", mapFilter)
	add("select", "Keeps the items that pass a test.", selection(true, false))
	add("reject", "Drops the items that pass a test.", selection(false, false))
	add("selectattr", "Keeps the items whose attribute passes a test.", selection(true, true))
	add("rejectattr", "Drops the items whose attribute passes a test.", selection(false, true))
}

// generate makes a generator that yields items once.
func generate(items []any) *value.Generator {
	return &value.Generator{Next: func() (any, bool, error) {
		if len(items) == 0 {
			return nil, false, nil
		}
		item := items[0]
		items = items[1:]
		return item, true, nil
	}}
}

// stream loops over v without draining a generator.
func stream(v any) (*value.Generator, error) {
	if generator, ok := v.(*value.Generator); ok {
		return generator, nil
	}
	items, err := value.Iterate(v)
	return generate(items), err
}

// pipe passes each item of subject through step, which may drop it. A false subject, such as None, has no items.
func pipe(subject any, step func(item any) (result any, keep bool, err error)) (any, error) {
	if !value.Truth(subject) {
		return generate(nil), nil
	}
	source, err := stream(subject)
	return &value.Generator{Next: func() (any, bool, error) {
		for {
			item, ok, err := source.Next()
			if !ok || err != nil {
				return nil, false, err
			}
			if result, keep, err := step(item); keep || err != nil {
				return result, err == nil, err
			}
		}
	}}, err
}

func mapFilter(rt runtime, subject any, a *call) (any, error) {
	convert := func(item any) (any, error) {
		if len(a.Positional) == 0 {
			return nil, errors.New("map needs a filter's name, or attribute= with at most default=")
		}
		args := value.Args{Positional: a.Positional[1:], Keywords: a.Keywords}
		return rt.ApplyFilter(value.Str(a.Positional[0]), item, args)
	}
	isOther := func(name string) bool { return name != "attribute" && name != "default" }
	if len(a.Positional) == 0 && a.Keywords.Has("attribute") && !slices.ContainsFunc(a.Keywords.Names(), isOther) {
		convert = getter(rt, a.Keywords.Get("attribute"), a.Keywords.Get("default"))
	}
	return pipe(subject, func(item any) (any, bool, error) {
		result, err := convert(item)
		return result, true, err
	})
}

// selection makes a filter that keeps the items for which a test gives wanted.
func selection(wanted, byAttribute bool) func(runtime, any, *call) (any, error) {
	return func(rt runtime, subject any, a *call) (any, error) {
		var attribute any
		args := a.Positional
		if byAttribute {
			if len(args) == 0 {
				return nil, errors.New("missing the name of an attribute")
			}
			attribute = args[0]
			args = args[1:]
		}
		get := getter(rt, attribute, nil)
		test := truth
		if len(args) > 0 {
			test = func(v any) (bool, error) {
				return rt.ApplyTest(value.Str(args[0]), v, value.Args{Positional: args[1:], Keywords: a.Keywords})
			}
		}
		return pipe(subject, func(item any) (any, bool, error) {
			tested, err := get(item)
			if err != nil {
				return nil, false, err
			}
			passed, err := test(tested)
			return item, passed == wanted, err
		})
	}
}
