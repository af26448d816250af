package ops

import (
	"math"
	"slices"

	"formula/jinja/value"
)

// Holds is "a operator b", for ==, !=, <, <=, >, >=, in and not in.
func Holds(operator string, a, b any) (bool, error) {
	switch operator {
	case "==", "!=":
		return equal(a, b) == (operator == "=="), nil
	case "in", "not in":
		found, err := Contains(b, a)
		return found == (operator == "in"), err
	}
	if operator[0] == '>' {
		a, b = b, a
	}
	orEqual := len(operator) == 2
	if isSetLike(a) && isSetLike(b) {
		return isSubset(a, b) && (orEqual || !isSubset(b, a)), nil
	}
	order, err := value.Compare(a, b)
	return (order < 0 || orEqual && order == 0) && !isNaN(a) && !isNaN(b), err
}

func equal(a, b any) bool {
	if isSetLike(a) && isSetLike(b) {
		return isSubset(a, b) && isSubset(b, a)
	}
	return value.Equal(a, b)
}

func isNaN(v any) bool {
	f, ok := v.(float64)
	return ok && math.IsNaN(f)
}

func isSetLike(v any) bool {
	if view, ok := v.(*View); ok {
		return view.Part != "values"
	}
	_, ok := v.(*value.Set)
	return ok
}

func isSubset(a, b any) bool {
	members, _ := value.Iterate(a)
	return !slices.ContainsFunc(members, func(member any) bool {
		found, _ := Contains(b, member)
		return !found
	})
}
