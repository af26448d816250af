// Package merge looks into nested data and merges it, as Salt does.
//
// Templates change what they are given, so each function says what its result shares with its arguments.
package merge

import (
	"fmt"

	"formula/jinja/value"
)

// Update merges from into dest, recursively and in place. Values of from are shared, not copied.
// With mergeLists, a list gains the items that it lacked; otherwise it is replaced.
// It aborts (see value.Catch) on data that contains itself.
func Update(dest, from *value.Dict, mergeLists bool) {
	var walk value.Walk
	update(&walk, dest, from, mergeLists)
}

func update(walk *value.Walk, dest, from *value.Dict, mergeLists bool) {
	walk.Enter(from.Len())
	defer walk.Leave()
	if dest.Len() == 0 {
		dest.Update(from)
		return
	}
	for key, incoming := range from.Unwatched().All() {
		switch typed := incoming.(type) {
		case *value.Dict:
			if existing, ok := member[*value.Dict](dest, key); ok {
				update(walk, existing, typed, mergeLists)
				incoming = existing
			}
		case *value.List:
			if existing, ok := member[*value.List](dest, key); ok && mergeLists {
				incoming = extended(existing, typed)
			}
		}
		dest.Set(key, incoming)
		dest.CopyOrigin(key, from)
	}
}

func member[T any](d *value.Dict, key any) (T, bool) {
	v, _ := d.Unwatched().Lookup(key)
	typed, ok := v.(T)
	return typed, ok
}

// extended is a deep copy of base, followed by the items of more that base lacks.
func extended(base, more *value.List) *value.List {
	var hashable value.Dict
	var others []any
	for _, item := range base.Items {
		if value.Hashable(item) {
			hashable.Set(item, nil)
		} else {
			others = append(others, item)
		}
	}
	merged := value.DeepCopy(base).(*value.List)
	for _, item := range more.Items {
		if value.Hashable(item) && hashable.Has(item) || value.Index(others, item) >= 0 {
			continue
		}
		merged.Append(item)
	}
	return merged
}

// Merge returns b merged over a. The result shares b's values. The strategies are:
//
//	smart, recurse  Update on a deep copy of a, so of a's kind; "" is the same
//	none            recurse, never merging lists
//	overwrite       b's top-level keys replace a's; those that both have are replaced in a too
//	aggregate       b's top-level keys replace a's, in an ordered dict that shares a's values
//	list            a's keys, in a plain dict; a key that both have holds both values in a list
func Merge(a, b *value.Dict, strategy string, mergeLists bool) (merged *value.Dict, err error) {
	defer value.Catch(&err)
	switch strategy {
	case "", "smart", "recurse":
		return recurse(a, b, mergeLists), nil
	case "none":
		return recurse(a, b, false), nil
	case "overwrite":
		for key, v := range b.Unwatched().All() {
			if a.Unwatched().Has(key) {
				a.Set(key, v)
			}
		}
		return recurse(a, b, mergeLists), nil
	case "aggregate":
		merged = a.Copy()
		merged.Ordered = true
		merged.Update(b)
		return merged, nil
	case "list":
		return paired(a, b), nil
	}
	return nil, fmt.Errorf(
		"unknown merge strategy '%s': use smart, recurse, overwrite, aggregate, list or none", strategy)
}

func recurse(a, b *value.Dict, mergeLists bool) *value.Dict {
	merged := a.DeepCopy()
	Update(merged, b, mergeLists)
	return merged
}

func paired(a, b *value.Dict) *value.Dict {
	merged := a.Copy()
	merged.Ordered = false
	for key, second := range b.All() {
		if first, both := a.Lookup(key); both {
			merged.Set(key, value.NewList(first, second))
		}
	}
	return merged
}
