package ini

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"formula/jinja/value"
	"formula/states/internal/shared/edittest"
	"formula/states/internal/shared/textfile"
)

func drawText(t *rapid.T) string {
	lines := []string{
		"[a]", "[b]", "load = x", "load=y", "port = 1", "  more", "\tdeep", "#port = 0", "# note", "; caf\xe9", "",
		"bare",
	}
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
		got := d.String()
		if !value.Equal(parse(got, "=").tree(), want) || !slices.Equal(others(got), others(text)) {
			t.Fatalf("%q became %q", text, got)
		}
	})
}

func TestAnOptionDoesNotSwallowTheLineBelowItsComment(t *testing.T) {
	d := parse("[a]\n#port = 0\n  more\n", "=")
	d.set("a", "port", "9")
	if d.String() != "[a]\n#port = 0\n  more\nport = 9\n" {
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

func TestUntidyINIFiles(t *testing.T) {
	editor := func(state string, sections any) edittest.Editor {
		return edittest.Editor{
			State:  state,
			Args:   func(path string) *value.Dict { return value.NewDict("name", path, "sections", sections) },
			Others: []string{"[a]", "[a] ; first", "[b]", "load = x", "load=y", "\tdeep = 2", "; caf\xe9", "# port", "bare"},
			Named:  []string{"", "port = 1", "port=9", "  port = 3", "#port = 0", "port"},
		}
	}
	present := editor("ini.options_present", value.NewDict("a", value.NewDict("port", 9)))
	present.Done = regexp.MustCompile(`(?s)\[a\].*port ?= ?9`).MatchString
	present.Run(t, "present")
	lines := editor("ini.options_present", value.NewDict("c", value.NewDict("list", "one\ntwo = 2\n")))
	lines.Run(t, "a value of several lines")
	editor("ini.options_absent", value.NewDict("a", value.NewList("port"))).Run(t, "absent")
	editor("ini.sections_present", value.NewList("a", "c")).Run(t, "sections")
	remove := editor("ini.sections_absent", value.NewList("c"))
	remove.Named = []string{"[c] # old\nport = 1\n[b]", "[ c ]\n\n[b]"}
	remove.Done = func(text string) bool { return !strings.Contains(text, "c]") && !strings.Contains(text, "[ c") }
	remove.Run(t, "no section")
}

func TestAListThatCommentsInterruptIsOneValue(t *testing.T) {
	d := parse("[a]\nneeds =\n    x\n    # why\n    y\n\n    z\n\n# next\nzip = no\n", "=")
	if before, _ := d.set("a", "needs", "w"); before != "\n    x\n    y\n\n    z" {
		t.Errorf("it was %q", before)
	}
	if got, want := d.String(), "[a]\nneeds = w\n\n# next\nzip = no\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
