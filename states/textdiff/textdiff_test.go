package textdiff

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestFiles(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{"same", "same", ""},
		{"a\nb", "a\nb\n", "--- \n+++ \n@@ -1,2 +1,2 @@\n a\n-b+b\n"},
		{"", "x\n", "--- \n+++ \n@@ -0,0 +1 @@\n+x\n"},
		{"caf\xe9\n", "", "--- \n+++ \n@@ -1 +0,0 @@\n-café\n"},
		{"text", "\x00", "Replace text file with binary file"},
		{"\xff\xfe", "\x00", "Replace binary file"},
	} {
		if got := Files(c.old, c.new); got != c.want {
			t.Errorf("%q to %q: got %q, want %q", c.old, c.new, got, c.want)
		}
	}
}

func TestTheLinearDiffTurnsOldIntoNew(t *testing.T) {
	lines := rapid.SliceOf(rapid.SampledFrom([]string{"a", "b", "c", "d"}))
	rapid.Check(t, func(t *rapid.T) {
		old, updated := lines.Draw(t, "old"), lines.Draw(t, "new")
		var patched []string
		at := 0
		for _, hunk := range group(anchoredSteps(old, updated)) {
			for _, step := range hunk {
				patched, at = append(patched, old[at:step.I1]...), step.I2
				if step.Tag == 'e' {
					patched = append(patched, old[step.I1:step.I2]...)
				} else {
					patched = append(patched, updated[step.J1:step.J2]...)
				}
			}
		}
		patched = append(patched, old[at:]...)
		if !slices.Equal(patched, updated) {
			t.Fatalf("got %v", patched)
		}
	})
}

func TestLongTextsGiveTheHunksOfShortOnes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var old, updated strings.Builder
		for i := range rapid.IntRange(0, 400).Draw(t, "lines") {
			line := strconv.Itoa(i) + "\n"
			fate := rapid.IntRange(0, 60).Draw(t, "fate")
			if fate != 20 {
				old.WriteString(line)
			}
			if fate != 21 {
				updated.WriteString(line)
			}
		}
		want := Unified(old.String(), updated.String(), "", "")
		if got := changedParts(old.String(), updated.String()); got != strings.TrimPrefix(want, heading("", "")) {
			t.Fatalf("got\n%s\nwant\n%s", got, want)
		}
	})
}

func TestManyScatteredChangesAvoidDifflib(t *testing.T) {
	const count = 20_000
	old, updated := make([]string, count), make([]string, count)
	for i := range count {
		old[i], updated[i] = strconv.Itoa(i)+"\n", strconv.Itoa(i)+strings.Repeat("!", i%2)+"\n"
	}
	if isAffordable(old, updated) {
		t.Fatal("difflib would take quadratic time")
	}
	if got := strings.Count(UnifiedLines(old, updated, "", ""), "!"); got != count/2 {
		t.Errorf("%d lines were added", got)
	}
}
