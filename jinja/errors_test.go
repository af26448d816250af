package jinja

import (
	"context"
	"errors"
	"strings"
	"testing"

	"formula/jinja/value"
)

func TestErrorsSayWhereAndWhat(t *testing.T) {
	imports := sources{
		"outer":   "\n{% from 'inner' import m %}{{ m() }}",
		"inner":   "{% macro m() %}\n\n{{ pillar.pasword }}\n{% endmacro %}",
		"syntax":  "\n{% for %}",
		"data":    "a: 1\n{% if true %}\nb: {{ '[' }}}\n{% endif %}",
		"forever": "{% include 'forever' %}",
	}
	for source, want := range map[string]string{
		"{% include 'outer' %}": "inner:3: the dict has no key 'pasword'; did you mean 'password'?\n" +
			"    3 | {{ pillar.pasword }}\n  from outer:2\n  from main:1",
		"\r\n{% import 'syntax' as s %}": "syntax:2: expected a name, and found the end of the tag\n" +
			"    2 | {% for %}\n  from main:2",
		"{% import_yaml 'data' as d %}": "    3 | b: {{ '[' }}}\n  rendered as:\n    3 | b: [}\n  from main:1",
		"{{ pilar }}":                   "main:1: 'pilar' is undefined; did you mean 'pillar'?",
		"{{ [1,\n 2|uper] }}":           "main:2: there is no filter named 'uper'; did you mean 'upper'?",
		"{% if 1 %}\n{% endfor %}": "main:2: unknown or misplaced tag 'endfor'; " +
			"the open block ends with 'elif' or 'else' or 'endif'",
		"\n{% for a in b %}\n\n":             "main:2: this block is not closed with 'else' or 'endfor'",
		"{% from 'inner' import n %}{{ n }}": "inner does not export 'n'",
		"{% include 'forever' %}":            "nested more than 500 levels deep",
		"{{ 'x' * 10**12 }}":                 "longer than the limit",
		"{{ 9**(9**9) }}":                    "larger than the limit",
		"{{ range(10**9) }}":                 "longer than the limit",
		"{{ '%999999999d' % 1 }}":            "above the limit",
		"{{ " + strings.Repeat("(", 9999) + "1" + strings.Repeat(")", 9999) + " }}": "nested more than 200 levels deep",
		"{{ 1" + strings.Repeat("+1", 9999) + " }}":                                 "chains more than 2000 operations",
	} {
		variables := value.NewDict("pillar", value.NewDict("password", "hunter2"))
		_, err := renderSource(source, Syntax{}, Options{Variables: variables, Loader: imports, MapLines: true})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.60s\n got %v\nwant %s", source, err, want)
		}
	}
}

func TestALoopStopsWhenTheContextEnds(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	source := "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}"
	_, err := renderSource(source, Syntax{}, Options{Context: ctx})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestOutputLinesKnowTheirSource(t *testing.T) {
	imports := sources{"lib": "{% macro m() -%}\nfirst\nsecond\n{%- endmacro %}", "part": "\npart"}
	source := "{% from 'lib' import m -%}\n\ntop\n  {{ m()|indent(2) }}\n{% include 'part' %}\n{{ 'a\\nb' }}\nend"
	output, err := renderSource(source, Syntax{}, Options{Loader: imports, MapLines: true})
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range strings.Fields("main:3 lib:2 lib:3 part:1 part:2 main:6 main:6 main:7") {
		if got := output.Position(i + 1).String(); got != want {
			t.Errorf("line %d of %q came from %s, want %s", i+1, output, got, want)
		}
	}
}

func TestTracedDictsKnowTheirSource(t *testing.T) {
	seen := value.NewDict()
	source := "{% import_yaml 'data' as d %}{% do seen.update(d) %}{% do seen.update({\n'b': 2}) %}"
	_, err := renderSource(source, Syntax{}, Options{
		Variables:    value.NewDict("seen", seen),
		Loader:       sources{"data": "{#\n#}\na: 1"},
		TraceOrigins: true,
	})
	if got := seen.Origin("a").String() + " " + seen.Origin("b").String(); err != nil || got != "data:3 main:2" {
		t.Errorf("got %s, %v", got, err)
	}
}
