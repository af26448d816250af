package value_test

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"formula/jinja/value"
)

// spellings are keys that Python holds equal.
func spellings(n int) []any {
	switch n % 4 {
	case 0:
		return []any{n, float64(n)}
	case 1:
		return []any{value.Tuple{n, "x"}, value.Tuple{float64(n), value.Markup("x")}}
	}
	return []any{fmt.Sprint(n), value.Markup(fmt.Sprint(n))}
}

func TestDictAgreesWithAList(t *testing.T) {
	const keys = 60
	rapid.Check(t, func(t *rapid.T) {
		dict := value.NewDict()
		order := []int{}
		for _, step := range rapid.SliceOfN(rapid.IntRange(0, 8*keys), 150, 300).Draw(t, "steps") {
			n := step % keys
			action := step / keys
			key := spellings(n)[action%2]
			switch at := slices.Index(order, n); {
			case action < 4:
				dict.Set(key, n)
				if at < 0 {
					order = append(order, n)
				}
			case action < 7:
				dict.Delete(key)
				if at >= 0 {
					order = slices.Delete(order, at, at+1)
				}
			default:
				original := dict
				dict = dict.Copy()
				original.Set(key, "not in the copy")
			}
		}
		for n := range keys {
			for _, key := range spellings(n) {
				if got, found := dict.Lookup(key); found != slices.Contains(order, n) || found && got != n {
					t.Fatalf("%v gave %v, %v", key, got, found)
				}
			}
		}
		var values []int
		for _, n := range dict.All() {
			values = append(values, n.(int))
		}
		if !slices.Equal(values, order) || dict.Len() != len(order) {
			t.Fatalf("got %v, want %v", values, order)
		}
	})
}

func BenchmarkDeepCopy(b *testing.B) {
	dict := value.NewDict()
	for i := range 100 {
		dict.Set(fmt.Sprint("key", i), value.NewDict("port", i, "tags", value.NewList("a", "b")))
	}
	for b.Loop() {
		dict.DeepCopy()
	}
}
