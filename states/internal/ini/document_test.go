package ini

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"formula/jinja/value"
	"formula/states/internal/shared/textfile"
)

func drawText(t *rapid.T) string {
	lines := []string{"[a]", "[b]", "load = x", "load=y", "port = 1", "  more", "\tdeep = 2", "#port = 0", "# note", "; caf\xe9", "", "bare"}
	return strings.Join(rapid.SliceOf(rapid.SampledFrom(lines)).Draw(t, "lines"), "\n")
}

func TestParseThenPrintKeepsEveryByte(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		if text := drawText(t); parse(text, "=").String() != text {
			t.Fatalf("%q came back as %q", text, parse(text, "=").String())
		}
	})
}

func TestSettingAnOptionChangesNoOther(t *testing.T) {
	others := func(text string) []string {
		return slices.DeleteFunc(textfile.Bodies(text), func(line string) bool {
			return !strings.Contains(line, "load") && !strings.Contains(line, "note") && line != "bare"
		})
	}
	rapid.Check(t, func(t *rapid.T) {
		text := drawText(t)
		d := parse(text, "=")
		if _, err := d.update(value.NewDict("a", value.NewDict("port", 9)), func(string, string, bool) {}); err != nil {
			t.Fatal(err)
		}
		want := parse(text, "=").tree()
		if !want.Has("a") {
			want.Set("a", value.NewDict())
		}
		want.Child("a").Set("port", "9")
		if got := d.String(); !value.Equal(parse(got, "=").tree(), want) || !slices.Equal(others(got), others(text)) {
			t.Fatalf("%q became %q", text, got)
		}
	})
}

func TestAnOptionDoesNotSwallowTheLineBelowItsComment(t *testing.T) {
	d := parse("[a]\n#port = 0\n  more\n", "=")
	if d.set("a", "port", "9"); d.String() != "[a]\n#port = 0\n  more\nport = 9\n" {
		t.Errorf("got %q", d.String())
	}
}

func TestRemovingASectionKeepsTheCommentOfTheNext(t *testing.T) {
	d := parse("[a]\nx = 1\n\n[b]\ny = 2\n\n# about c\n[c]\nz = 3\n", "=")
	d.removeSection("b")
	if got, want := d.String(), "[a]\nx = 1\n\n# about c\n[c]\nz = 3\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
