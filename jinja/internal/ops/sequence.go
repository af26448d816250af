package ops

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"formula/jinja/value"
)

// sequenceLike makes a tuple of items if model is one, and otherwise a list.
func sequenceLike(model any, items []any) any {
	if _, ok := model.(value.Tuple); ok {
		return value.Tuple(items)
	}
	return &value.List{Items: items}
}

// NewSet makes a set of what looping over v gives.
func NewSet(v any) (*value.Set, error) {
	members, err := value.Iterate(v)
	set := &value.Set{}
	for _, member := range members {
		set.Members.Set(member, nil)
	}
	return set, err
}

// Len is len(v).
func Len(v any) (int, error) {
	switch v := v.(type) {
	case string, value.Markup:
		return utf8.RuneCountInString(value.Str(v)), nil
	case value.Bytes:
		return len(v), nil
	case interface{ Len() int }:
		return v.Len(), nil
	case *value.Set:
		return v.Members.Len(), nil
	case value.Foreign:
		length, err := v.Operate("len", v)
		count, _ := value.AsInt(length)
		return count, err
	case *value.List, value.Tuple, value.Sequence, *value.Undefined:
		items, err := value.Iterate(v)
		return len(items), err
	}
	return 0, fmt.Errorf("object of type '%s' has no len()", value.TypeName(v))
}

// Container is a value that answers "in" without listing what it holds.
type Container interface {
	Contains(item any) (bool, error)
}

// Contains is "item in container".
func Contains(container, item any) (bool, error) {
	switch c := container.(type) {
	case *value.Dict:
		return c.Has(item), nil
	case *value.Set:
		return c.Members.Has(item), nil
	case string, value.Markup:
		part, ok := value.AsText(item)
		if !ok {
			return false, unsupported("in", item, container)
		}
		return strings.Contains(value.Str(c), part), nil
	case value.Bytes:
		if part, ok := item.(value.Bytes); ok {
			return strings.Contains(string(c), string(part)), nil
		}
		if _, ok := item.(int); !ok {
			return false, unsupported("in", item, container)
		}
	case Container:
		return c.Contains(item)
	}
	items, err := value.Iterate(container)
	return value.Index(items, item) >= 0, err
}

// Item is owner[key] for dicts, lists, tuples, ranges and text. It reports false where Python would raise.
func Item(owner, key any) (any, bool) {
	if dict, ok := owner.(*value.Dict); ok {
		if _, undefined := key.(*value.Undefined); !undefined && !value.Hashable(key) {
			return nil, false
		}
		return dict.Lookup(key)
	}
	if object, ok := owner.(value.Foreign); ok {
		item, err := object.Operate("[]", owner, key)
		return item, err == nil
	}
	index, ok := value.AsInt(key)
	if !ok {
		return nil, false
	}
	switch v := owner.(type) {
	case string, value.Markup:
		r, found := at([]rune(value.Str(v)), index)
		return TextLike(owner, string(r)), found
	case *value.List, value.Tuple, value.Bytes, value.Sequence:
		_, isView := v.(*View)
		items, _ := value.Iterate(v)
		item, found := at(items, index)
		return item, found && !isView
	}
	return nil, false
}

func at[T any](items []T, index int) (item T, found bool) {
	if index < 0 {
		index += len(items)
	}
	if index < 0 || index >= len(items) {
		return item, false
	}
	return items[index], true
}

// Slice is owner[start:stop:step]. A bound that is left out is None.
func Slice(owner, start, stop, step any) (any, error) {
	switch v := owner.(type) {
	case string, value.Markup:
		runes, err := pick([]rune(value.Str(v)), start, stop, step)
		return TextLike(owner, string(runes)), err
	case value.Bytes:
		data, err := pick([]byte(v), start, stop, step)
		return value.Bytes(data), err
	case Range:
		r, err := sliceRange(v.Len(), start, stop, step)
		return Range{v.Start + r.Start*v.Step, v.Start + r.Stop*v.Step, v.Step * r.Step}, err
	case *value.Undefined:
		return nil, v
	}
	items, ok := value.AsItems(owner)
	if !ok {
		return nil, fmt.Errorf("'%s' object cannot be sliced", value.TypeName(owner))
	}
	items, err := pick(items, start, stop, step)
	return sequenceLike(owner, items), err
}

func pick[T any](items []T, start, stop, step any) ([]T, error) {
	positions, err := sliceRange(len(items), start, stop, step)
	if err != nil {
		return nil, err
	}
	picked := make([]T, positions.Len())
	for i := range picked {
		picked[i] = items[positions.Start+i*positions.Step]
	}
	return picked, nil
}

// sliceRange gives the positions that a slice takes from a sequence of that length.
func sliceRange(length int, start, stop, step any) (Range, error) {
	for _, bound := range [...]any{start, stop, step} {
		if _, ok := value.AsInt(bound); !ok && bound != nil {
			err := errors.New("a slice's bounds must be whole numbers of at most 64 bits, or None")
			return Range{Step: 1}, cmp.Or(value.Defined(bound), err)
		}
	}
	stride, given := value.AsInt(step)
	if !given {
		stride = 1
	}
	if stride == 0 {
		return Range{Step: 1}, errors.New("slice step cannot be zero")
	}
	stride = min(max(stride, -length-1), length+1)
	first := 0
	last := length
	if stride < 0 {
		first = length - 1
		last = -1
	}
	clamp := func(bound any, fallback int) int {
		n, given := value.AsInt(bound)
		if !given {
			return fallback
		}
		if n < 0 {
			n += length
		}
		return min(max(n, min(first, last)), max(first, last))
	}
	return Range{clamp(start, first), clamp(stop, last), stride}, nil
}
