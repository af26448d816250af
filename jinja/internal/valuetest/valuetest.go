// Package valuetest generates data for property tests.
package valuetest

import (
	"math/big"
	"strings"

	"pgregory.net/rapid"

	"formula/jinja/value"
)

// text favours what YAML and JSON treat specially.
func text() *rapid.Generator[string] {
	pieces := []string{
		"a", "some long words ", " ", " ", "\n", "\r", "\t", ":", ": ", " #", "-", "- ", "?", ",", "[", "]", "{", "}",
		"'", `"`, `\`, "/", "é", "😀", "\u0085", "\u2028", "\uFEFF", "\x00", "0", "1", ".", "_", "e+1", "0x",
		"yes", "~", "=", "<<", "!", "*", "&", "%", "---", "2020-01-02",
	}
	join := func(parts []string) string { return strings.Join(parts, "") }
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 30), join)
}

// Data generates scalars, lists and dicts with text keys, nested up to depth.
func Data(depth int) *rapid.Generator[any] {
	choices := []*rapid.Generator[any]{
		text().AsAny(), text().AsAny(), rapid.String().AsAny(), rapid.Int().AsAny(), rapid.Float64().AsAny(),
		rapid.SampledFrom([]any{nil, true, false, new(big.Int).Lsh(big.NewInt(-3), 70)}),
	}
	if depth > 0 {
		inner := Data(depth - 1)
		choices = append(choices,
			rapid.Map(rapid.SliceOfN(inner, 0, 4), func(items []any) any { return value.NewList(items...) }),
			rapid.Map(rapid.MapOfN(text(), inner, 0, 4), func(pairs map[string]any) any { return value.Of(pairs) }))
	}
	return rapid.OneOf(choices...)
}
