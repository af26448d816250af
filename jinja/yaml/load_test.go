package yaml

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"formula/jinja/diag"
	"formula/jinja/value"
)

func TestLoadTypesAsSaltDoes(t *testing.T) {
	for text, want := range map[string]string{
		"":                                     "None",
		"[0644, -0644, 0888, 0x1F, 0b11, 1_0]": "[644, -420, '0888', 31, 3, 10]",
		"[22:22, 80:80, 1:30.5, 1.10, 1e3]":    "[1342, '80:80', 90.5, 1.1, '1e3']",
		"[-.5, .5, -.INF, 1.0e+3, 1.2.3]":      "['-.5', 0.5, -inf, 1000.0, '1.2.3']",
		"18446744073709551616":                 "18446744073709551616",
		"[yes, Off, y, ~, None, 2020-01-02]":   "[True, False, 'y', None, 'None', '2020-01-02']",
		"[!!str 1, !!float 1, !!binary aGk=]":  "['1', 1.0, b'hi']",
		"[!!set {a}, !!pairs [a: 1]]":          "[{'a'}, [('a', 1)]]",
		"[http://h/?q=1, is it ?, {? k: v}]":   "['http://h/?q=1', 'is it ?', {'k': 'v'}]",
		`["\/", '\/', "\\/"]`:                  `['/', '\\/', '\\/']`,
		"%YAML 1.2\n---\na: 1":                 "{'a': 1}",
		"a: NB:\u00a0x\u00a0!\nb: '\u00a01'":   `{'a': 'NB:\xa0x\xa0!', 'b': '\xa01'}`,
		"é: !\nunset:\n":                       "{'é': '', 'unset': None}",
		"\uFEFFa: |\r\n  x\r\nb: 1":            `{'a': 'x\n', 'b': 1}`,
		"[&a {x: 1, y: 2}, {y: 3, <<: *a}]":    "[{'x': 1, 'y': 2}, {'x': 1, 'y': 3}]",
	} {
		if got, err := Load(text, LoadOptions{}); err != nil || value.Repr(got) != want {
			t.Errorf("%q: got %s, %v; want %s", text, value.Repr(got), err, want)
		}
	}
}

func TestPlainIsStandardYAML(t *testing.T) {
	got, err := Load("{a: 1, a: 010, <<: [{b: 1}, {b: 2}]}", LoadOptions{Plain: true})
	if err != nil || value.Repr(got) != "{'b': 1, 'a': 8}" || got.(*value.Dict).Ordered {
		t.Errorf("got %s, %v", value.Repr(got), err)
	}
}

func TestErrorsNameTheLineAtFault(t *testing.T) {
	bomb := "- &a0 [z, z, z, z, z, z, z, z, z]\n"
	for i := range 12 {
		bomb += fmt.Sprintf("- &a%d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 9))
	}
	for _, c := range []struct {
		text    string
		line    int
		message string
	}{
		{"a: 1\nb: 2\na: 3", 3, "conflicting ID 'a'"},
		{"a: 1\nb:\n    c: 1\n  d: 2\n", 4, "did not find expected key"},
		{"a: 1\nb: c: d\n", 2, "mapping values are not allowed"},
		{"a: 1\nb\nc: 2\n", 2, "expected ':'"},
		{"a:\n\tb: 1\n", 2, "tab"},
		{"a: 1\nb: 'open\nc: 2\n", 2, "never closed"},
		{"a: 1\nb: *nope\n", 2, "unknown anchor"},
		{"a: 1\nb: \x1b\n", 2, "U+001B"},
		{"a: 1\nb: caf\xe9 noir\n", 2, "not UTF-8"},
		{"a: 1\nb: {{ x }}\n", 2, "Jinja"},
		{"a: 1\n---\nb: 2\n", 2, "single document"},
		{"a: [x?y]\nb: {c:, d: 1}\n", 2, "unexpected ':'"},
		{"a: &x 1\nb: &x 2\n", 2, "duplicate anchor"},
		{"a: &x [*x]\n", 1, "its own anchor"},
		{"a: !secret x\n", 1, "'!secret'"},
		{"a: {<<: [{k: 1}, {k: 2}]}\n", 1, "conflicting ID 'k'"},
		{strings.Repeat("[", 600) + strings.Repeat("]", 600), 1, "levels deep"},
		{strings.Repeat("[", 20000), 1, "levels deep"},
		{bomb, 8, "aliases expand"},
		{"a: 'open\nb: 1\n", 1, "never closed"},
		{"a: [1,\n  2\n  3: 4: 5,\n  6]\nb: 1\n", 3, "begins on line 1"},
		{"a: [1,\n  2,\n  '3' 4,\n  6]\nb: 1\n", 3, "begins on line 1"},
		{"a:\n  - 1\n  - 2\n  b: 3\n# one\n# two\n\n\n\nc: 1\n", 4, "begins on line 2"},
		{"a: 1\nb: *nope\n\n\n# later\nc: 1\nd: 2\n", 2, "unknown anchor"},
		{"a: \"one\n  two \\q\"\n", 2, "unknown escape"},
		{"a:\n\u00a0\u00a0b: 1\n", 2, "no-break"},
		{"a:\n  b: 1\n  \u202fc: 1\n", 3, "no-break"},
		{"a:\n  b:\u00a01\n", 2, "no-break"},
		{"a:\n  -\u00a0one\n", 2, "no-break"},
		{"a: 1\nb: false\u00a0\n", 2, "no-break"},
		{"a: \u00a0[1, 2]\n", 1, "no-break"},
	} {
		_, err := Load(c.text, LoadOptions{File: "a.sls"})
		fault, ok := errors.AsType[*diag.Error](err)
		want := diag.Position{File: "a.sls", Line: c.line}
		if !ok || fault.Position != want || !strings.Contains(fault.Err.Error(), c.message) {
			t.Errorf("%.40q: got %v; want line %d and %q", c.text, err, c.line, c.message)
		}
	}
}

func TestKeysKnowTheirOrigin(t *testing.T) {
	origin := func(line int) diag.Position { return diag.Position{File: "a.sls", Line: line} }
	data, err := Load("base: &base\n  x: 1\nmore:\n  <<: *base\n  y: 2\n", LoadOptions{Origin: origin})
	if err != nil {
		t.Fatal(err)
	}
	if more := data.(*value.Dict).Child("more"); more.Origin("x") != origin(2) || more.Origin("y") != origin(5) {
		t.Errorf("got %v and %v", more.Origin("x"), more.Origin("y"))
	}
}

func TestArgumentsKeepWhatYAMLWouldLose(t *testing.T) {
	for text, want := range map[string]string{
		"None": "None", "True": "True", "010": "10", "1_0": "'1_0'", "": "''", "|": "'|'",
		"a #b": "'a #b'", "1 #b": "1",
		"a: b": "'a: b'", "{a: b}": "{'a': 'b'}", "- a": "'- a'", "[a]": "['a']",
		"'1'": "'1'", "{a": "'{a'", "1\n": `'1\n'`,
	} {
		if got := value.Repr(Argument(text)); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func FuzzLoad(f *testing.F) {
	for _, seed := range []string{
		"a: [1, {b: 0644}]\nc: |\n  text\n",
		"- &a {x: 1}\n- {<<: *a, y: !}\n",
		`[a?b, "\/", 1:30.5, !!binary aGk=]`,
		"&a {k: 1, k: 2}",
		"&a [{k:}]",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		data, err := Load(text, LoadOptions{})
		if err != nil {
			if _, ok := errors.AsType[*diag.Error](err); !ok {
				t.Fatalf("%v has no position", err)
			}
			return
		}
		written, err := Dump(data, DumpOptions{})
		if err != nil || strings.Contains(text, "!") { // tuples, from !!pairs, come back as lists
			return
		}
		if again, err := Load(written, LoadOptions{}); err != nil || value.Repr(again) != value.Repr(data) {
			t.Fatalf("%q read back as %s, %v; want %s", written, value.Repr(again), err, value.Repr(data))
		}
	})
}

func BenchmarkLoad(b *testing.B) {
	const state = `

/etc/app/%d.conf:
  file.managed:
    - source: salt://app/files/app.conf
    - mode: 0644
    - makedirs: true
    - require:
      - pkg: app
`
	var text strings.Builder
	for i := range 200 {
		fmt.Fprintf(&text, state, i)
	}
	b.SetBytes(int64(text.Len()))
	for b.Loop() {
		if _, err := Load(text.String(), LoadOptions{}); err != nil {
			b.Fatal(err)
		}
	}
}
