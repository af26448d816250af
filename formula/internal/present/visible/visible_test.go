package visible

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestEscapes(t *testing.T) {
	const text = "é\t\x1b[2J\r\n\xff\u202e"
	if got, want := Line(text), `é\t\x1b[2J\r\n\xff\u202e`; got != want {
		t.Errorf("Line gave %s, want %s", got, want)
	}
	if got, want := Block(text), "é\t\\x1b[2J\\r\n\\xff\\u202e"; got != want {
		t.Errorf("Block gave %q, want %q", got, want)
	}
}

func TestCommandsOfCISystemsAreDisarmed(t *testing.T) {
	for text, want := range map[string]string{
		"a\n  ::error file=x::y": "a\n  \\x3a:error file=x::y",
		"x ##vso[task.complete]": `x #\x23vso[task.complete]`,
		"##[group]":              `#\x23[group]`,
		"::1 localhost":          "::1 localhost",
		"## a heading":           "## a heading",
	} {
		if got := Block(text); got != want {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
}

func TestAnyBytesBecomeOneLineOfText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		got := Line(string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes")))
		if !utf8.ValidString(got) || strings.ContainsFunc(got, unicode.IsControl) || Line(got) != got {
			t.Fatalf("got %q", got)
		}
	})
}
