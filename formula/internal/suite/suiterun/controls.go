package suiterun

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"formula/formula/internal/suite"
	"formula/formula/internal/suite/controls"
	"formula/formula/internal/suite/junit"
	"formula/formula/internal/suite/sandbox"
	"formula/jinja/diag"
	"formula/jinja/json"
)

// runsControls says whether converging a suite goes on to its controls.
func (s *session) runsControls(each *suite.Suite) bool {
	return !s.NoControls && slices.ContainsFunc(each.Verifier.Profiles, controls.MayHaveControls)
}

// controlsNotRun lists the controls that are written for a suite, each with the reason.
func controlsNotRun(each *suite.Suite, reason string) []controls.Control {
	return controls.NotRun(each.Verifier.Profiles, reason)
}

// controlsLeftOut has a result for each suite whose controls no converge has accounted for.
func (s *session) controlsLeftOut() []*Result {
	suites := s.set.Suites
	reason := "they need --converge"
	switch {
	case len(s.set.PassedOver) > 0:
		suites = s.set.PassedOver
		reason = "they belong to the kitchen file's suites, and need --kitchen --converge"
	case s.Converge:
		return nil
	}
	if s.NoControls {
		reason = "--no-controls"
	}
	var results []*Result
	for _, each := range suites {
		if !slices.ContainsFunc(results, func(r *Result) bool { return r.Title == each.Name }) {
			results = append(results, &Result{Title: each.Name, Controls: controlsNotRun(each, reason)})
		}
	}
	return results
}

// runControls runs the suite's controls against the root that this process is in, and notes each failure.
func (t *trial) runControls(ctx context.Context, job request) error {
	verifier := t.suite.Verifier
	for _, remote := range verifier.Remote {
		t.fail(fmt.Errorf("formula fetches no InSpec profile; check %s out, and name its path", remote))
	}
	if !t.runsControls(t.suite) {
		return nil
	}
	inputs, err := json.Dump(verifier.Inputs.Copy(), json.Options{})
	if err != nil {
		return err
	}
	wanted := controls.Request{
		Checkout: t.set.Dir, Profiles: verifier.Profiles, Only: verifier.Only,
		Inputs: []byte(inputs), InputFiles: verifier.InputFiles, Ruby: job.Ruby, Machine: sandbox.Machine(),
	}
	if !sandbox.Booted() {
		wanted.NoSystemd = cmp.Or(job.BootFault, "the root has no systemd")
	}
	t.Controls, err = controls.Run(ctx, wanted)
	if err != nil {
		t.Controls = controlsNotRun(t.suite, "ruby failed")
		return err
	}
	for _, control := range t.Controls {
		for _, failure := range control.Failures {
			at := diag.Position{File: failure.File, Line: failure.Line}
			t.note(fmt.Errorf("control '%s' failed: %s", control.Name, failure.Message), at, false)
		}
	}
	return nil
}

// controlTotals says how many controls ran, and why the others did not. It is "" for a formula that has none.
func (o *Outcome) controlTotals() string {
	var all, passed, failed int
	var notRun grouped
	for _, result := range slices.Concat(o.Results, o.Unconverged) {
		for _, control := range result.Controls {
			all++
			switch {
			case len(control.Failures) > 0:
				failed++
			case control.NotRun != "":
				notRun.add(control.NotRun, "'"+control.Name+"'")
			default:
				passed++
			}
		}
	}
	if all == 0 {
		return ""
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%d of %s ran", passed+failed, plural(all, "control"))
	if passed+failed > 0 {
		text.WriteString(": " + strings.Join(verdicts(failed, passed), ", "))
	}
	for _, reason := range notRun.keys {
		names := notRun.names[reason]
		fmt.Fprintf(&text, "\n  %d did not run: %s", len(names), reason)
		if len(names) < all {
			fmt.Fprintf(&text, " (%s)", abridged(slices.Compact(slices.Sorted(slices.Values(names))), ", "))
		}
	}
	return text.String() + "\n"
}

// controlCases has a JUnit case for each control.
func (o *Outcome) controlCases() []junit.Case {
	relative := func(path string) string { return strings.TrimPrefix(path, o.Set.Dir+"/") }
	var cases []junit.Case
	for _, result := range slices.Concat(o.Results, o.Unconverged) {
		for _, control := range result.Controls {
			c := junit.Case{
				Name: result.Title + ": " + control.Name, File: relative(control.File), Line: control.Line,
				Time: time.Duration(control.Seconds * float64(time.Second)),
			}
			for _, failure := range control.Failures {
				c.Failure += fmt.Sprintf("%s:%d: %s\n", relative(failure.File), failure.Line, failure.Message)
			}
			if c.Failure == "" {
				c.Skipped = control.NotRun
			}
			cases = append(cases, c)
		}
	}
	return cases
}
