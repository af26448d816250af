package runner_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"formula/formula/internal/engine/compile/compiletest"
	"formula/formula/internal/engine/runner"
	"formula/formula/internal/result"
	"formula/jinja/value"
	"formula/states"
	_ "formula/states/builtin"
)

type nameOnly struct{ Name string }

func reportTies(env *states.Env, _ *nameOnly) (states.Plan, error) {
	var names []string
	for _, tie := range env.Requisites() {
		names = append(names, tie.Low.Text("name"))
	}
	return states.Settled("%s", strings.Join(names, " ")), nil
}

func init() {
	states.Register(states.Spec[nameOnly]{Name: "broken.ties", Check: reportTies})
	states.Register(states.Spec[nameOnly]{Name: "broken.panic", Check: func(*states.Env, *nameOnly) (states.Plan, error) { panic("boom") }})
}

func apply(tb testing.TB, env *states.Env) *value.Dict {
	tb.Helper()
	_, chunks, err := compiletest.Chunks(env, "s")
	if err != nil {
		tb.Fatal(err)
	}
	return runner.Run(env, chunks, runner.Options{}).Returns(false)
}

func envOf(tb testing.TB, source string) *states.Env {
	return compiletest.Env(tb, compiletest.Files{"s.sls": source})
}

func summary(results *value.Dict) string {
	var lines []string
	for _, tag := range results.Names() {
		result := results.Child(tag)
		lines = append(lines, result.Text("name")+" "+result.Text("result")+" "+result.Text("comment"))
	}
	return strings.Join(lines, "\n")
}

func TestFaultsFailOneState(t *testing.T) {
	for source, want := range map[string]string{
		"a: broken.panic\nb: test.nop":                                                                                   "a False An exception occurred in this state: boom\nb True Success!",
		"a: {broken.panic: [parallel: true]}\nb: test.nop":                                                               "a False An exception occurred in this state: boom\nb True Success!",
		"a: {test.configurable_test_state: [coment: x]}":                                                                 "a False 'coment' is an invalid keyword argument for 'test.configurable_test_state'; did you mean 'comment'?",
		"a: {test.fail_without_changes: [prereq: [b]]}\nb: test.succeed_with_changes":                                    "a False Failure!\nb False One or more requisite failed: s.a",
		"a: {test.nop: [prereq: [b]]}\nb: {test.nop: [onchanges: [c]]}\nc: {test.nop: [order: first]}":                   "c True Success!\nb True State was not run because none of the onchanges reqs changed\na True No changes detected",
		"a: {test.nop: [require: [b]]}\nb: {test.nop: [require: [c]]}\nc: {test.fail_without_changes: [failhard: true]}": "c False Failure!",
	} {
		if got := summary(apply(t, envOf(t, source))); got != want {
			t.Errorf("%s\ngave\n%s\nwant\n%s", source, got, want)
		}
	}
}

// canceller ends the run when its first state finishes.
func TestAnInterruptedRunReportsWhatWasDone(t *testing.T) {
	env := envOf(t, "slow: {test.fail_without_changes: [parallel: true, retry: {interval: 3600}]}\na: test.nop\nb: test.nop")
	ctx, cancel := context.WithCancel(env.Context)
	env.Context = ctx
	_, chunks, err := compiletest.Chunks(env, "s")
	if err != nil {
		t.Fatal(err)
	}
	results := runner.Run(env, chunks, runner.Options{Send: func(event states.Event) {
		if _, finished := event.(result.StateFinished); finished {
			cancel()
		}
	}})
	if got := summary(results.Returns(false)); got != "slow False Failure!\na True Success!" || !results.Failed {
		t.Errorf("gave %v and\n%s", results.Failed, got)
	}
}

func TestEveryStateOfAnyGraphIsReportedOnce(t *testing.T) {
	kinds := strings.Fields("require require_any watch watch_any prereq onchanges onfail onfail_all")
	rapid.Check(t, func(rt *rapid.T) {
		const count = 6
		var source strings.Builder
		for i := range count {
			function := rapid.SampledFrom([]string{"nop", "succeed_with_changes", "fail_with_changes"}).Draw(rt, "function")
			fmt.Fprintf(&source, "s%d:\n  test.%s:\n  - parallel: %t\n", i, function, rapid.Bool().Draw(rt, "parallel"))
			for _, kind := range rapid.SliceOfNDistinct(rapid.SampledFrom(kinds), 0, 2, rapid.ID).Draw(rt, "kinds") {
				fmt.Fprintf(&source, "  - %s: ['%s']\n", kind, rapid.StringMatching(`s[0-5*]`).Draw(rt, "target"))
			}
		}
		if results := apply(t, envOf(t, source.String())); results.Len() != count {
			rt.Fatalf("%s\ngave\n%s", source.String(), summary(results))
		}
	})
}

func TestAStateIsToldOfEveryStateThatARequisiteTiesToIt(t *testing.T) {
	results := apply(t, envOf(t, `
asker:
  broken.ties: [require: [test: "glob-*", bare], watch_any: [test: by-name], listen: [test: heard]]
glob-1: test.nop
bare: test.nop
named: {test.nop: [names: [by-name, other-name]]}
heard: test.nop
before: {test.nop: [require_in: [broken: asker]]}
after: {test.nop: [onchanges: [asker]]}
stranger: {test.nop: [require: [bare]]}
`))
	const want = "glob-1 bare by-name heard before after"
	if got := results.Child("broken_|-asker_|-asker_|-ties").Text("comment"); got != want {
		t.Errorf("gave %q, want %q", got, want)
	}
}
