package filters

import (
	"formula/jinja/internal/ops"
	"formula/jinja/value"
)

func init() {
	addPlain("unique", "Drops repeated items.", unique)
	add("union", "Gives the items that are in either list, once each.", union)
	add("intersect", "Gives the items that are in both lists, once each.", overlap(true))
	add("difference", "Gives the items that are not in the other list, once each.", overlap(false))
	add("symmetric_difference", "Gives the items that are in just one of two lists.", symmetricDifference)
	add("compare_lists", "Gives the items that a list gained and lost, as new and old.", compareLists)
	add("compare_dicts", "Gives the old and new value of each key that differs.", compareDicts)
}

// bag answers "in" without a scan for the items that can be hashed.
type bag struct {
	hashed value.Dict
	others []any
}

func (b *bag) has(item any) bool {
	if value.Hashable(item) {
		return b.hashed.Has(item)
	}
	return value.Index(b.others, item) >= 0
}

func (b *bag) put(item any) {
	if value.Hashable(item) {
		b.hashed.Set(item, nil)
	} else {
		b.others = append(b.others, item)
	}
}

// filterByMembership keeps the items of subject that are in other, or those that are not.
func filterByMembership(subject, other any, wanted bool) ([]any, error) {
	items, err := value.Iterate(subject)
	if err != nil {
		return nil, err
	}
	contains := func(item any) (bool, error) { return ops.Contains(other, item) }
	if members, ok := value.AsItems(other); ok {
		var known bag
		for _, member := range members {
			known.put(member)
		}
		contains = func(item any) (bool, error) { return known.has(item), nil }
	}
	var kept []any
	for _, item := range items {
		found, err := contains(item)
		if err != nil {
			return nil, err
		}
		if found == wanted {
			kept = append(kept, item)
		}
	}
	return kept, nil
}

// mutable says whether Python would refuse to hash v's type. For any other, Salt's filters answer with a set.
func mutable(v any) bool {
	switch v := v.(type) {
	case *value.List, *value.Dict, *value.Set:
		return true
	case *ops.View:
		return v.Part != "values"
	}
	return false
}

func unique(subject any) (any, error) {
	if !mutable(subject) {
		return orderedSet(subject)
	}
	items, err := value.Iterate(subject)
	var seen bag
	kept := value.NewList()
	for _, item := range items {
		if !seen.has(item) {
			seen.put(item)
			kept.Append(item)
		}
	}
	return kept, err
}

type otherList struct {
	Other any `arg:"lst2,required"`
}

// asSets gives both operands as tuples where the answer is to be a set.
func asSets(a, b any) (_, _ any, err error) {
	if mutable(a) || mutable(b) {
		return a, b, nil
	}
	both, err := mapItems([]any{a, b}, value.Iterate)
	if err != nil {
		return nil, nil, err
	}
	return value.Tuple(both[0]), value.Tuple(both[1]), nil
}

// uniqueLike drops repeated items. It gives a list if a or b is mutable, and otherwise a set.
func uniqueLike(a, b any, items []any) (any, error) {
	if mutable(a) || mutable(b) {
		return unique(value.NewList(items...))
	}
	return unique(value.Tuple(items))
}

func union(_ runtime, subject any, a *otherList) (any, error) {
	left, right, err := asSets(subject, a.Other)
	if err != nil {
		return nil, err
	}
	both, err := ops.Add(left, right)
	if err != nil {
		return nil, err
	}
	return unique(both)
}

func overlap(wanted bool) func(runtime, any, *otherList) (any, error) {
	return func(_ runtime, subject any, a *otherList) (any, error) {
		left, right, err := asSets(subject, a.Other)
		if err != nil {
			return nil, err
		}
		kept, err := filterByMembership(left, right, wanted)
		if err != nil {
			return nil, err
		}
		return uniqueLike(left, right, kept)
	}
}

func symmetricDifference(rt runtime, subject any, a *otherList) (any, error) {
	left, right, err := asSets(subject, a.Other)
	if err != nil {
		return nil, err
	}
	all, err := union(rt, left, &otherList{right})
	if err != nil {
		return nil, err
	}
	shared, err := filterByMembership(left, right, true)
	if err != nil {
		return nil, err
	}
	kept, err := filterByMembership(all, value.Tuple(shared), false)
	if err != nil {
		return nil, err
	}
	return uniqueLike(left, right, kept)
}

func compareLists(_ runtime, old any, a *struct{ New any }) (any, error) {
	changes := value.NewDict()
	for _, side := range [...]struct{ name, list, other any }{{"new", a.New, old}, {"old", old, a.New}} {
		only, err := filterByMembership(side.list, side.other, false)
		if err != nil {
			return nil, err
		}
		if len(only) > 0 {
			changes.Set(side.name, value.NewList(only...))
		}
	}
	return changes, nil
}

func compareDicts(_ runtime, subject any, a *struct{ New *value.Dict }) (any, error) {
	old, err := asDict(subject)
	if err != nil && value.Truth(subject) {
		return nil, err
	}
	changes := value.NewDict()
	for key, now := range a.New.All() {
		if before, had := old.Lookup(key); !had {
			changes.Set(key, value.NewDict("old", "", "new", now))
		} else if !value.Equal(before, now) {
			changes.Set(key, value.NewDict("old", before, "new", now))
		}
	}
	for key, before := range old.All() {
		if !a.New.Has(key) {
			changes.Set(key, value.NewDict("new", "", "old", before))
		}
	}
	return changes, nil
}
