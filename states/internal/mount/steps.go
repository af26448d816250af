package mount

import (
	"cmp"
	"fmt"
	"slices"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

// step is one thing that a state does, or with no act, one remark of its comment.
type step struct {
	predicted, done string
	key             string // of its change, if it reports one
	change          any
	act             func(w host.Writer) error
}

func remark(format string, args ...any) step { return step{done: fmt.Sprintf(format, args...)} }

func sentences(before, after string) string {
	if before == "" || after == "" {
		return before + after
	}
	return before + ". " + after
}

// planSteps carries the steps out in order, and stops at the first that fails.
func planSteps(steps ...step) states.Plan {
	var prediction string
	for _, s := range steps {
		prediction = sentences(prediction, cmp.Or(s.predicted, s.done))
	}
	if !slices.ContainsFunc(steps, func(s step) bool { return s.act != nil }) {
		return states.Settled("%s", prediction)
	}
	return states.Predict(prediction, nil, func(w host.Writer) (states.Result, error) {
		result := states.Result{Changes: value.NewDict()}
		for _, s := range steps {
			if s.act != nil {
				if err := s.act(w); err != nil {
					return result, err
				}
			}
			result.Comment = sentences(result.Comment, s.done)
			if s.key != "" {
				result.Changes.Set(s.key, s.change)
			}
		}
		return result, nil
	})
}

// persistStep makes fstab list a mount or a swap device.
func persistStep(env *states.Env, config string, wanted row, matchOn []string, keep bool) (step, error) {
	f, outcome, err := editFstab(env, config, wanted, matchOn, keep)
	if err != nil || outcome == linePresent {
		return remark("Entry already exists in the fstab."), err
	}
	if outcome == lineAdded {
		return f.saveStep("It needs to be written to the fstab in order to be made persistent.",
			"Added new entry to the fstab.", "new"), nil
	}
	return f.saveStep("Its fstab entry must be updated.", "Updated the entry in the fstab.", "update"), nil
}

func (f *fstab) saveStep(predicted, done, change string) step {
	return step{predicted: predicted, done: done, key: "persist", change: change, act: f.save}
}
