package compile

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"formula/jinja/pyre"
)

func TestIndexedGlobsMatchAsScannedOnes(t *testing.T) {
	over := func(letters string) *rapid.Generator[string] {
		return rapid.StringOfN(rapid.RuneFrom([]rune(letters)), 0, 7, -1)
	}
	rapid.Check(t, func(t *rapid.T) {
		texts := rapid.SliceOfN(over("aab[]!"), 40, 80).Draw(t, "texts")
		index := &textIndex{texts: texts, scans: scansBeforeIndexing}
		for _, pattern := range rapid.SliceOfN(over("aab[]!**?"), 30, 30).Draw(t, "patterns") {
			want := slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return !pyre.Glob(pattern, text) })
			if got := index.matching(pattern); !slices.Equal(got, want) {
				t.Fatalf("%q matched %q, not %q", pattern, got, want)
			}
		}
	})
}
