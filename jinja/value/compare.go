package value

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"slices"
)

// Hashable says whether v can be a dict's key.
func Hashable(v any) bool {
	switch v := v.(type) {
	case nil, string, int, *big.Int, bool, float64, Markup, Bytes:
		return true
	case Tuple:
		return !slices.ContainsFunc(v, func(item any) bool { return !Hashable(item) })
	}
	return false
}

type (
	bigKey   string
	tupleKey struct{ before, last any }
)

// hashKey maps keys that Python holds equal, such as 1, 1.0 and True, to one comparable Go value.
func hashKey(key any) any {
	switch k := key.(type) {
	case string, int, nil, Bytes, hole:
		return key
	case Markup:
		return string(k)
	case bool:
		return boolToInt(k)
	case float64:
		if k == math.Trunc(k) && math.Abs(k) < 1<<63 {
			return int(k)
		}
		return key
	case *big.Int:
		return bigKey(k.String())
	case Tuple:
		var chain any = tupleKey{}
		for _, item := range k {
			chain = tupleKey{chain, hashKey(item)}
		}
		return chain
	case *Undefined:
		if k.Lenient {
			return key
		}
		Abort(k)
	}
	Abort(fmt.Errorf("unhashable type: '%s'", TypeName(key)))
	return nil
}

func compareNumbers(a, b any) (order int, ok bool) {
	x, aIsInt := AsInt(a)
	y, bIsInt := AsInt(b)
	if aIsInt && bIsInt {
		return cmp.Compare(x, y), true
	}
	f, aIsNumber := AsFloat(a)
	g, bIsNumber := AsFloat(b)
	if !aIsNumber || !bIsNumber {
		return 0, false
	}
	m, aIsWhole := AsBig(a)
	n, bIsWhole := AsBig(b)
	if aIsWhole && bIsWhole {
		return m.Cmp(n), true
	}
	return cmp.Compare(f, g), true
}

// Equal is Python's a == b. It aborts on a strict Undefined.
func Equal(a, b any) bool {
	var walk Walk
	return equal(&walk, a, b)
}

func equal(walk *Walk, a, b any) bool {
	if err := cmp.Or(Defined(a), Defined(b)); err != nil {
		Abort(err)
	}
	switch x := a.(type) {
	case nil:
		return b == nil
	case string, Markup:
		y, ok := AsText(b)
		return ok && Str(x) == y
	case bool, int, float64, *big.Int:
		order, ok := compareNumbers(a, b)
		f, _ := a.(float64)
		return ok && order == 0 && !math.IsNaN(f)
	case *List:
		y, ok := b.(*List)
		return ok && (x == y || equalItems(walk, x.Items, y.Items))
	case Tuple:
		y, ok := b.(Tuple)
		return ok && equalItems(walk, x, y)
	case *Dict:
		y, ok := b.(*Dict)
		return ok && (x == y || equalDicts(walk, x, y))
	case *Set:
		y, ok := b.(*Set)
		return ok && equalDicts(walk, &x.Members, &y.Members)
	case *Undefined:
		_, ok := b.(*Undefined)
		return ok
	case Sequence:
		y, ok := b.(Sequence)
		return ok && TypeName(x) == TypeName(y) && equalItems(walk, x.Elements(), y.Elements())
	}
	if object, ok := a.(Foreign); ok {
		return foreignHolds(object, "==", a, b)
	}
	return reflect.ValueOf(a).Comparable() && a == b
}

func equalItems(walk *Walk, a, b []any) bool {
	walk.Enter(len(a))
	defer walk.Leave()
	return slices.EqualFunc(a, b, func(x, y any) bool { return equal(walk, x, y) })
}

func equalDicts(walk *Walk, a, b *Dict) bool {
	if a.Len() != b.Len() {
		return false
	}
	walk.Enter(a.Len())
	defer walk.Leave()
	for key, x := range a.All() {
		if y, ok := b.Lookup(key); !ok || !equal(walk, x, y) {
			return false
		}
	}
	return true
}

// Index returns the position of the first item that equals v, or -1.
func Index(items []any, v any) int {
	return slices.IndexFunc(items, func(item any) bool { return Equal(item, v) })
}

// Compare orders a and b as Python's < does, giving -1, 0 or 1.
func Compare(a, b any) (int, error) {
	if order, ok := compareNumbers(a, b); ok {
		return order, nil
	}
	for _, v := range [...]any{a, b} {
		if u, ok := v.(*Undefined); ok {
			return 0, u
		}
	}
	x, aIsText := AsText(a)
	y, bIsText := AsText(b)
	if aIsText && bIsText {
		return cmp.Compare(x, y), nil
	}
	if object, ok := EitherForeign(a, b); ok {
		return compareForeign(object, a, b), nil
	}
	if TypeName(a) == TypeName(b) {
		if x, ok := a.(Bytes); ok {
			return cmp.Compare(x, b.(Bytes)), nil
		}
		if x, ok := AsItems(a); ok {
			y, _ := AsItems(b)
			return compareItems(x, y)
		}
	}
	return 0, fmt.Errorf("'<' not supported between instances of '%s' and '%s'", TypeName(a), TypeName(b))
}

func compareItems(a, b []any) (int, error) {
	for i := range min(len(a), len(b)) {
		if !Equal(a[i], b[i]) {
			return Compare(a[i], b[i])
		}
	}
	return cmp.Compare(len(a), len(b)), nil
}

// Sort orders items in place, stably, as Python's sort does.
func Sort(items []any) (err error) {
	slices.SortStableFunc(items, func(a, b any) int {
		order, failure := Compare(a, b)
		err = cmp.Or(err, failure)
		return order
	})
	return err
}
