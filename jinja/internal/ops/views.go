package ops

import (
	"fmt"

	"formula/jinja/value"
)

// Range is Python's range. Step is never 0.
type Range struct{ Start, Stop, Step int }

// Len is the number of items.
func (r Range) Len() int {
	switch {
	case r.Step > 0 && r.Start < r.Stop:
		return int(min(uint(r.Stop-r.Start-1)/uint(r.Step), 1<<62)) + 1
	case r.Step < 0 && r.Start > r.Stop:
		return int(min(uint(r.Start-r.Stop-1)/uint(-r.Step), 1<<62)) + 1
	}
	return 0
}

// Elements lists the numbers.
func (r Range) Elements() []any {
	items := make([]any, r.Len())
	for i := range items {
		items[i] = r.Start + i*r.Step
	}
	return items
}

// TypeName is "range".
func (Range) TypeName() string { return "range" }

// Repr is the call that makes r.
func (r Range) Repr() string {
	if r.Step == 1 {
		return fmt.Sprintf("range(%d, %d)", r.Start, r.Stop)
	}
	return fmt.Sprintf("range(%d, %d, %d)", r.Start, r.Stop, r.Step)
}

// View is what a dict's keys(), values() or items() gives. It follows later changes to the dict.
type View struct {
	Dict *value.Dict
	Part string // "keys", "values" or "items"
}

// Len is the number of keys.
func (v *View) Len() int { return v.Dict.Len() }

// Elements lists the keys, the values or the pairs.
func (v *View) Elements() []any {
	items := v.Dict.Keys()
	for i, key := range items {
		items[i] = v.Element(key)
	}
	return items
}

// Element is what the view shows for one of the dict's keys.
func (v *View) Element(key any) any {
	if v.Part == "keys" {
		return key
	}
	item, _ := v.Dict.Lookup(key)
	if v.Part == "values" {
		return item
	}
	return value.Tuple{key, item}
}

// Contains is "item in v".
func (v *View) Contains(item any) (bool, error) {
	if v.Part == "keys" {
		return v.Dict.Has(item), nil
	}
	return value.Index(v.Elements(), item) >= 0, nil
}

// TypeName is dict_keys, dict_values or dict_items, with an o in front for an ordered dict.
func (v *View) TypeName() string {
	if v.Dict.Ordered {
		return "odict_" + v.Part
	}
	return "dict_" + v.Part
}

// Repr is the type's name around a list of the elements.
func (v *View) Repr() string {
	return v.TypeName() + "(" + value.ExactRepr(value.NewList(v.Elements()...)) + ")"
}
