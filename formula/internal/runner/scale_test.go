package runner_test

import (
	"fmt"
	"strings"
	"testing"

	"formula/formula/internal/compile/compiletest"
)

// repeat fills in {i} and {next} for each number below n.
func repeat(n int, text string) string {
	var all strings.Builder
	for i := range n {
		all.WriteString(strings.ReplaceAll(strings.ReplaceAll(text, "{i}", fmt.Sprint(i)), "{next}", fmt.Sprint(i+1)))
	}
	return all.String()
}

// chain is a state for each number, and one more at the end for the last to name.
func chain(state string) func(int) compiletest.Files {
	return func(n int) compiletest.Files {
		return compiletest.Files{"s.sls": repeat(n, state+"\n") + fmt.Sprintf("s%d: {test.succeed_with_changes: [name: /srv/%[1]d/x]}\n", n)}
	}
}

// withLibrary is n/2 states of an included SLS, and text for each of them.
func withLibrary(head, text string) func(int) compiletest.Files {
	return func(n int) compiletest.Files {
		return compiletest.Files{
			"lib.sls": repeat(n/2, "l{i}: test.succeed_with_changes\n"),
			"s.sls":   "include: [lib]\n" + head + repeat(n/2, text+"\n"),
		}
	}
}

func includeChain(include string) func(int) compiletest.Files {
	return func(n int) compiletest.Files {
		files := compiletest.Files{"s.sls": "include: [f0x]", fmt.Sprintf("f%dx.sls", n): "end: test.nop"}
		for i := range n {
			files[fmt.Sprintf("f%dx.sls", i)] = fmt.Sprintf("include: ["+include+"]\ns%[2]d: {test.nop: [require: [sls: "+include+"]]}", i+1, i)
		}
		return files
	}
}

var shapes = []struct {
	name  string
	files func(states int) compiletest.Files
}{
	{"flat", chain("s{i}: test.nop")},
	{"require-chain", chain("s{i}: {test.nop: [require: [test: s{next}]]}")},
	{"prereq-chain", chain("s{i}: {test.succeed_with_changes: [prereq: [test: s{next}]]}")},
	{"require-in-by-name", chain("s{i}: {test.nop: [name: /srv/{i}/x, require_in: [test: /srv/{next}/x]]}")},
	{"distinct-globs", chain("s{i}: {test.nop: [name: /srv/{i}/x, require: [test: '*/{next}/*']]}")},
	{"shared-glob", withLibrary("", "s{i}: {test.nop: [onchanges: [test: 'l*']]}")},
	{"shared-sls", withLibrary("", "s{i}: {test.nop: [require: [sls: lib]]}")},
	{"one-watcher", withLibrary("", "s{i}: {test.succeed_with_changes: [watch_in: [test: l0]]}")},
	{"listen", withLibrary("", "s{i}: {test.nop: [listen: [test: l{i}]]}")},
	{"extend", withLibrary("extend:\n", "  l{i}: {test: [comment: x]}")},
	{"exclude", withLibrary("kept: test.nop\nexclude:\n", "  - id: l{i}")},
	{"names", withLibrary("many:\n test.nop:\n - names:\n", "   - n{i}")},
	{"includes", includeChain("f%[1]dx")},
	{"include-globs", includeChain("f%[1]dx*")},
}

// BenchmarkScale compiles and runs each shape at three sizes. The time for each state should stay level.
func BenchmarkScale(b *testing.B) {
	for _, shape := range shapes {
		for _, size := range []int{1000, 10_000, 100_000} {
			b.Run(fmt.Sprintf("%s/%d", shape.name, size), func(b *testing.B) {
				files := shape.files(size)
				b.ReportAllocs()
				for b.Loop() {
					apply(b, compiletest.Env(b, files))
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*size), "ns/state")
			})
		}
	}
}

func TestEveryShapeSucceeds(t *testing.T) {
	for _, shape := range shapes {
		env := compiletest.Env(t, shape.files(200))
		if results := apply(t, env); env.Run.Retcode() != 0 {
			t.Errorf("%s gave\n%s", shape.name, summary(results))
		}
	}
}
