package snapshot

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func text() *rapid.Generator[string] {
	pieces := rapid.SampledFrom([]string{"\n", "\r", heading, indent, "a", "é", `\ no final newline`, `"`, " (2)"})
	return rapid.Map(rapid.SliceOfN(pieces, 0, 6), func(all []string) string { return strings.Join(all, "") })
}

func TestStoredFormReadsBackUnderEitherLineEnding(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		taken := &Snapshot{}
		for range rapid.IntRange(0, 4).Draw(t, "sections") {
			taken.Add("file "+text().Draw(t, "title"), text().Draw(t, "body"))
		}
		ending := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "ending")
		stored, err := Parse(strings.ReplaceAll(taken.String(), "\n", ending))
		if err != nil {
			t.Fatal(err)
		}
		if diff := Text(Diff(stored, taken)); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestDifferentTextsDiffer(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var before, after Snapshot
		a := text().Draw(t, "a")
		b := text().Draw(t, "b")
		before.Add("file", a)
		after.Add("file", b)
		if diff := Text(Diff(&before, &after)); (diff == "") != (a == b) {
			t.Fatalf("%q and %q gave %q", a, b, diff)
		}
	})
}
