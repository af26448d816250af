package filters

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"formula/jinja/internal/ops"
	"formula/jinja/value"
)

func init() {
	addOn(value.Iterate, "sort", "Sorts the items, ignoring case unless told otherwise.", sortFilter)
	addOn(asDict, "dictsort", "Gives a dict's pairs, sorted by key or by value.", dictsort)
	addOn(value.Iterate, "groupby", "Groups the items by an attribute, as sorted pairs of grouper and list.", groupby)
	addOn(value.Iterate, "sorted_ignorecase", "Sorts text, ignoring case.", sortIgnoringCase)
	addOn(value.Iterate, "is_sorted", "Says whether the items are in order.", isSorted)
	addOn(value.Iterate, "min", "Gives the smallest item.", extreme(-1))
	addOn(value.Iterate, "max", "Gives the largest item.", extreme(1))
}

type keyFunc = func(item any) (any, error)

// getter looks up a dotted path such as ports.0.name. A nil attribute gives the item itself.
func getter(rt runtime, attribute, fallback any) keyFunc {
	var path []any
	if text, ok := value.AsText(attribute); ok {
		for part := range strings.SplitSeq(text, ".") {
			if index, err := strconv.ParseUint(part, 10, 63); err == nil {
				path = append(path, int(index))
			} else {
				path = append(path, part)
			}
		}
	} else if attribute != nil {
		path = []any{attribute}
	}
	return func(item any) (_ any, err error) {
		for _, key := range path {
			item, err = rt.Item(item, key)
			if err != nil {
				return nil, err
			}
			if _, missing := item.(*value.Undefined); missing && fallback != nil {
				item = fallback
			}
		}
		return item, nil
	}
}

// folded puts the text that get gives in lower case, unless caseSensitive.
func folded(get keyFunc, caseSensitive bool) keyFunc {
	return func(item any) (any, error) {
		key, err := get(item)
		if text, ok := value.AsText(key); ok && !caseSensitive {
			return strings.ToLower(text), err
		}
		return key, err
	}
}

// sortBy is Python's sorted: stable in both directions, and a new slice.
func sortBy(items []any, reverse bool, key keyFunc) ([]any, error) {
	pairs, err := mapItems(items, func(item any) ([2]any, error) {
		k, err := key(item)
		return [2]any{k, item}, err
	})
	slices.SortStableFunc(pairs, func(a, b [2]any) int {
		order, failure := value.Compare(a[0], b[0])
		err = cmp.Or(err, failure)
		if reverse {
			return -order
		}
		return order
	})
	sorted := make([]any, len(pairs))
	for i, pair := range pairs {
		sorted[i] = pair[1]
	}
	return sorted, err
}

func sortFilter(rt runtime, items []any, a *struct {
	Reverse, CaseSensitive bool
	Attribute              any
}) (any, error) {
	attributes := []any{a.Attribute}
	if text, ok := value.AsText(a.Attribute); ok {
		attributes = value.ListOf(strings.Split(text, ",")).Items
	}
	getters := make([]keyFunc, len(attributes))
	for i, attribute := range attributes {
		getters[i] = folded(getter(rt, attribute, nil), a.CaseSensitive)
	}
	return listOf(sortBy(items, a.Reverse, func(item any) (any, error) {
		keys, err := mapItems(getters, func(get keyFunc) (any, error) { return get(item) })
		return value.Tuple(keys), err
	}))
}

func sortIgnoringCase(rt runtime, items []any, _ *none) (any, error) {
	lower := func(item any) (any, error) { return callMethod(rt, item, "lower") }
	return listOf(sortBy(items, false, lower))
}

func isSorted(_ runtime, items []any, _ *none) (any, error) {
	compare := func(a, b any) int { return must(value.Compare(a, b)) }
	return slices.IsSortedFunc(items, compare), nil
}

func pairsOf(dict *value.Dict) []any { return (&ops.View{Dict: dict, Part: "items"}).Elements() }

func dictsort(_ runtime, dict *value.Dict, a *struct {
	CaseSensitive bool
	By            string `default:"key"`
	Reverse       bool
}) (any, error) {
	side := slices.Index([]string{"key", "value"}, a.By)
	if side < 0 {
		return nil, errors.New(`the argument 'by' must be "key" or "value"`)
	}
	key := func(pair any) (any, error) { return pair.(value.Tuple)[side], nil }
	return listOf(sortBy(pairsOf(dict), a.Reverse, folded(key, a.CaseSensitive)))
}

func groupby(rt runtime, items []any, a *struct {
	Attribute     any `arg:",required"`
	Default       any
	CaseSensitive bool
}) (any, error) {
	get := getter(rt, a.Attribute, a.Default)
	key := folded(get, a.CaseSensitive)
	sorted, err := sortBy(items, false, key)
	if err != nil {
		return nil, err
	}
	groups := value.NewList()
	var members *value.List
	var previous any
	for i, item := range sorted {
		current, _ := key(item) // the sort has done these lookups without fault
		if i == 0 || !value.Equal(current, previous) {
			grouper, _ := get(item)
			members = value.NewList()
			groups.Append(&value.NamedTuple{Tuple: value.Tuple{grouper, members}, Names: []string{"grouper", "list"}})
		}
		members.Append(item)
		previous = current
	}
	return groups, nil
}

// extreme makes min for a sign of -1, and max for 1.
func extreme(sign int) func(runtime, []any, *none) (any, error) {
	return func(_ runtime, items []any, _ *none) (any, error) {
		if len(items) == 0 {
			return nil, errors.New("the sequence is empty")
		}
		best := items[0]
		for _, item := range items[1:] {
			order, err := value.Compare(item, best)
			if err != nil {
				return nil, err
			}
			if order == sign {
				best = item
			}
		}
		return best, nil
	}
}
