package jinja_test

import (
	"strings"
	"testing"

	"formula/jinja"
)

var benchSource = strings.Repeat(`{% set app = {'root': '/srv', 'ports': [80, 443], 'user': 'www'} %}
{% for port in app.ports if port > 0 %}
site-{{ port }}:
  file.managed:
    - name: {{ app.root ~ '/' ~ port|string|replace('0', 'o') }}
    {%- if app.get('user') %}
    - context: {{ app|yaml }}
    {%- endif %}
{% endfor %}
`, 20)

func BenchmarkParse(b *testing.B) {
	for b.Loop() {
		if _, err := jinja.Parse("s.sls", benchSource, jinja.Syntax{}); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkRender(b *testing.B) {
	template, err := jinja.Parse("s.sls", benchSource, jinja.Syntax{})
	for err == nil && b.Loop() {
		_, err = template.Render(jinja.Options{MapLines: true})
	}
	if err != nil {
		b.Fatal(err)
	}
}
