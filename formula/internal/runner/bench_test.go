package runner_test

import "testing"

// BenchmarkChain compiles and runs a thousand states, each of which requires the next. tests/bench has the other shapes.
func BenchmarkChain(b *testing.B) {
	for b.Loop() {
		apply(b, envOf(b, `{% for i in range(1000) %}
s{{ i }}: {test.nop: [require: [test: s{{ i + 1 }}]]}
{% endfor %}
s1000: test.nop`))
	}
}
