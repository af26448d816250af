package runner_test

import (
	"fmt"
	"strings"
	"testing"
)

// BenchmarkChain compiles and runs a thousand states, each of which requires the next. tests/bench has the other shapes.
func BenchmarkChain(b *testing.B) {
	var source strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&source, "s%d: {test.nop: [require: [test: s%d]]}\n", i, i+1)
	}
	source.WriteString("s1000: test.nop\n")
	for b.Loop() {
		apply(b, envOf(b, source.String()))
	}
}
