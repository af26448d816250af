package pyre

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func drawPattern(t *rapid.T, depth int) string {
	atoms := []string{"a", "ab", "B", "#", "é", " ", `\n`, `\s`, `\S`, ".", "[^a]", `[\s#]`, `\w`}
	anchors := []string{"^", "$", `\A`, `\Z`, `\b`, `\B`, "|", `(?<=\n)`, `(?<!a\s)`, `(?<=\Aa\n)`, `\1`}
	repeat := rapid.SampledFrom([]string{"", "", "", "*", "+", "?", "*?", "{2}", "{0,2}"})
	var pattern strings.Builder
	for range rapid.IntRange(1, 4).Draw(t, "length") {
		switch kind := rapid.IntRange(0, 5).Draw(t, "kind"); {
		case kind == 4:
			pattern.WriteString(rapid.SampledFrom(anchors).Draw(t, "anchor"))
		case kind == 5 && depth > 0:
			opening := rapid.SampledFrom([]string{"(", "(?:", "(?=", "(?!", "(?i:", "(?s:"}).Draw(t, "group")
			pattern.WriteString(opening + drawPattern(t, depth-1) + ")" + repeat.Draw(t, "repeat"))
		default:
			pattern.WriteString(rapid.SampledFrom(atoms).Draw(t, "atom") + repeat.Draw(t, "repeat"))
		}
	}
	return pattern.String()
}

func TestWindowsAndRequiredTextChangeNoMatch(t *testing.T) {
	piece := rapid.SampledFrom([]string{"a", "ab", "b", "#", "é", " ", "\n", "\n", "\n\n", "\xff"})
	rapid.Check(t, func(t *rapid.T) {
		flags := rapid.SampledFrom([]Flags{0, Multiline, Multiline | Bytes, IgnoreCase, DotAll}).Draw(t, "flags")
		windowed, err := compile(drawPattern(t, 1), flags)
		if err != nil {
			t.Skip("it refers to a group that it lacks")
		}
		whole := *windowed
		whole.required = ""
		windowed.windowSize = rapid.IntRange(0, 6).Draw(t, "window")
		text := strings.Join(rapid.SliceOfN(piece, 8, 25).Draw(t, "text"), "")
		got, gotErr := windowed.FindAll(text)
		want, wantErr := whole.FindAll(text)
		same := func(a, b *Match) bool { return slices.Equal(a.spans, b.spans) }
		if gotErr != nil || wantErr != nil || !slices.EqualFunc(got, want, same) {
			t.Fatalf("%q in %q: %d matches, %v; want %d, %v", whole.Pattern, text, len(got), gotErr, len(want), wantErr)
		}
	})
}

func TestRequiredText(t *testing.T) {
	for pattern, want := range map[string]string{
		`^\S+ host500\.blocked.*$`: " host500.blocked",
		`^#?\s*(Port) .*`:          "Port",
		`colou?r`:                  "colo",
		`yes|no`:                   "",
		`(?!comment)x(long)?`:      "x",
		`(?i)port 22`:              " 22",
	} {
		if re, err := Compile(pattern, 0); err != nil || re.required != want {
			t.Errorf("%s: got %+v, %v; want %q", pattern, re, err, want)
		}
	}
}

func TestALongTextIsNotTurnedIntoRunesWhole(t *testing.T) {
	re, _ := Compile(`^\s*(one|two)\s+\d+$`, Multiline)
	s := re.scan(strings.Repeat("an ordinary line\n", 20_000) + "two 2\n")
	defer s.close()
	if m, err := s.next(0, false); m == nil || cap(s.runes) > 4*windowSize {
		t.Errorf("found %v, %v with %d runes", m, err, cap(s.runes))
	}
}

func TestASearchOutlivesTheEnginesWallClock(t *testing.T) {
	re, _ := compile(`.*\d`, 0)
	re.search.MatchTimeout = -1e9 // as if the process had been suspended
	if m, err := re.Search("a\nb1"); err != nil || m.Group(0) != "b1" {
		t.Errorf("got %v, %v", m, err)
	}
}
