package render

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"formula/formula/internal/input/fileserver"
	"formula/jinja/value"
	"formula/states"
)

// newEnv serves files from a temporary folder, which it also returns.
func newEnv(t *testing.T, files map[string]string) (*states.Env, string) {
	root := t.TempDir()
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(root, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	roots, err := fileserver.New(value.NewDict("base", value.NewList(root)), value.NewDict())
	if err != nil {
		t.Fatal(err)
	}
	return &states.Env{Context: t.Context(), Opts: value.NewDict(), Files: roots, Renderer: New(), Run: &states.Run{}}, root
}

func renderSLS(env *states.Env, source string) (any, error) {
	return env.Renderer.Data(env, "", states.Document{Content: []byte(source), Path: "a.sls", Name: "a.sls", SLS: "a"})
}

func TestPipes(t *testing.T) {
	env, _ := newEnv(t, map[string]string{"saved.yaml": "\uFEFFb: |\r\n  é\r\nc: 1\r\n"})
	for source, want := range map[string]string{
		" \n":                        "{}",
		"# nothing":                  "{}",
		"#!/bin/sh\na: {{ 1 }}":      "{'a': 1}",
		"#!yaml_jinja\na: {{ 1 }}":   "{'a': 1}",
		"#!jinja -s|json\n[{{ 1 }}]": "[1]",
		"#!jinja\r\n{{ sls }}\r\n":   `'#!jinja\r\na\r\n'`,
		"\uFEFF#!yaml\r\na: '{{'":    "{'a': '{{'}",
		"{% include 'saved.yaml' %}": `{'b': 'é\n', 'c': 1}`,
	} {
		if got, err := renderSLS(env, source); err != nil || value.Repr(got) != want {
			t.Errorf("%q gave %s, %v; want %s", source, value.Repr(got), err, want)
		}
	}
}

func TestErrorsNameTheSource(t *testing.T) {
	env, root := newEnv(t, map[string]string{
		"lib":    "{% macro m(v) %}\nfine: 1\nbad: {{ v }}\n{% endmacro %}",
		"latin1": "ok\n\xe9",
	})
	for source, want := range map[string]string{
		"#!mako|yaml":                              "a.sls: the renderer 'mako' is not available",
		"#!jinja -x\n":                             "a.sls: the jinja renderer has no option '-x'",
		"#!yaml|json\na: 1":                        "needs text, and the one before it gave a dict",
		"#!jinja|json\n{#\n#}[\n1,,]":              "a.sls:4: ",
		"{% include 'latin1' %}":                   "latin1:2: the file is not UTF-8",
		"{% include '../up' %}":                    "a.sls:1: the template '../up' was not found",
		"{% from 'lib' import m %}{{ m('a: b') }}": root + "/lib:3: ",
		"{% from 'lib' import m %}{{ m('@') }}":    "    3 | bad: {{ v }}\n  rendered as:\n    3 | bad: @\n  from a.sls",
	} {
		if _, err := renderSLS(env, source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q\n got %v\nwant %s", source, err, want)
		}
	}
}

func TestKeysKnowTheirSourceOnlyWhenAsked(t *testing.T) {
	env, _ := newEnv(t, nil)
	for _, want := range []string{"", "a.sls:3"} {
		data, err := renderSLS(env, "{#\n#}{% for n in [1, 2] %}\nk{{ n }}: 1\n{% endfor %}")
		if err != nil {
			t.Fatal(err)
		}
		if got := data.(*value.Dict).Origin("k2").String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		env.Run.TraceOrigins = true
	}
}

func TestFileTemplates(t *testing.T) {
	env, _ := newEnv(t, nil)
	for _, c := range []struct{ engine, source, want string }{
		{"jinja", "\uFEFF{{ 1 }}\r\n", "\uFEFF1\n"},
		{"jinja", "\x89PNG\x00{{", "\x89PNG\x00{{"},
		{"jinja", "\xe9 {{ 1 }}", "t:1: the file is not UTF-8; save it as UTF-8"},
		{"mako", "", "t: the template engine 'mako' is not available"},
	} {
		got, err := env.Renderer.Text(env, c.engine, states.Document{Content: []byte(c.source), Path: "t"})
		if got != c.want && (err == nil || !strings.HasPrefix(err.Error(), c.want)) {
			t.Errorf("%q gave %q, %v; want %q", c.source, got, err, c.want)
		}
	}
}

func TestRendersCannotStartEachOtherForEver(t *testing.T) {
	env, _ := newEnv(t, nil)
	for range maxNesting {
		j, err := New().start(env, states.Document{})
		if err != nil {
			t.Fatal(err)
		}
		env = j.env
	}
	if _, err := renderSLS(env, "a: 1"); err == nil || !strings.HasPrefix(err.Error(), "a.sls: templates render each other") {
		t.Errorf("got %v", err)
	}
}
