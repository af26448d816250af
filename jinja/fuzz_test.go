package jinja

import (
	"errors"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"formula/jinja/diag"
	"formula/jinja/value"
)

func FuzzParse(f *testing.F) {
	for _, cases := range readRecording(f).Groups {
		for _, c := range cases {
			f.Add(c.Mode, c.Template)
		}
	}
	f.Fuzz(func(t *testing.T, mode, source string) {
		_, err := Parse("main", source, modes[mode])
		if err == nil {
			return
		}
		located, ok := errors.AsType[*diag.Error](err)
		if !ok || located.File != "main" || located.Line < 1 {
			t.Errorf("the error has no position: %v", err)
		}
	})
}

func TestAnyStringReadsBackFromItsRepr(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.String().Draw(t, "text")
		got, err := renderSource("{{ "+value.Repr(text)+" }}", Syntax{}, Options{})
		if err != nil || got.String() != text {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}

func TestLineEndingsMakeNoDifference(t *testing.T) {
	pieces := []string{
		"\n", " ", "a", "{{ 1 }}", "{{- '\n' -}}", "{#\n#}", "{% set a = [\n] %}", "{% raw %}\n{% endraw -%}",
	}
	rapid.Check(t, func(t *rapid.T) {
		source := strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "pieces"), "")
		syntax := Syntax{TrimBlocks: rapid.Bool().Draw(t, "trim"), LstripBlocks: rapid.Bool().Draw(t, "lstrip")}
		want, err := renderSource(source, syntax, Options{})
		got, errWithCRLF := renderSource(strings.ReplaceAll(source, "\n", "\r\n"), syntax, Options{})
		if err != nil || errWithCRLF != nil || got.String() != want.String() {
			t.Fatalf("got %q, %v; want %q, %v", got, errWithCRLF, want, err)
		}
	})
}
