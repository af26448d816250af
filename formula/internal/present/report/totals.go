// Package report shows a run of states to a person: each as it finishes, and then a summary.
package report

import (
	"fmt"
	"strings"

	"formula/jinja/value"
)

// verdict is what became of one state.
type verdict int

const (
	unchanged verdict = iota
	changed
	pending
	failed
)

func verdictOf(result *value.Dict) verdict {
	switch {
	case result.Get("result") == false:
		return failed
	case result.Get("result") == nil:
		return pending
	case result.Flag("changes"):
		return changed
	}
	return unchanged
}

// isNotable says whether a state changed, failed or warned.
func isNotable(result *value.Dict) bool {
	return verdictOf(result) != unchanged || result.Flag("warnings")
}

// Totals counts a run's states. Changed includes those that would change, in test mode.
type Totals struct{ Unchanged, Changed, Failed int }

// Count totals the return of a state function.
func Count(results *value.Dict) Totals {
	var totals Totals
	for _, result := range results.All() {
		result, _ := result.(*value.Dict)
		switch verdictOf(result) {
		case unchanged:
			totals.Unchanged++
		case failed:
			totals.Failed++
		default:
			totals.Changed++
		}
	}
	return totals
}

// Add adds another run's totals.
func (t *Totals) Add(other Totals) {
	t.Unchanged += other.Unchanged
	t.Changed += other.Changed
	t.Failed += other.Failed
}

// Summary is one line, such as "73 states: 2 changed, 71 unchanged".
func (t Totals) Summary(test bool) string {
	var parts []string
	if t.Failed > 0 {
		parts = append(parts, fmt.Sprintf("%d failed", t.Failed))
	}
	verb := "changed"
	if test {
		verb = "would change"
	}
	total := t.Unchanged + t.Changed + t.Failed
	noun := "states"
	if total == 1 {
		noun = "state"
	}
	parts = append(parts, fmt.Sprintf("%d %s", t.Changed, verb), fmt.Sprintf("%d unchanged", t.Unchanged))
	return fmt.Sprintf("%d %s: %s", total, noun, strings.Join(parts, ", "))
}

func (t Totals) color() string {
	if t.Failed > 0 {
		return red
	}
	return green
}
