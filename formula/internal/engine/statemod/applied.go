package statemod

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"formula/formula/internal/engine"
	"formula/formula/internal/result"
	"formula/jinja/merge"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

type appliedArgs struct {
	Name      string `arg:",required"`
	Mods      any
	Pillar    *value.Dict
	Pillarenv string
	Exclude   any
}

func init() {
	states.Register(states.Spec[appliedArgs]{
		Name: "formula.applied", Doc: "Applies SLS files as one state, in a run of their own.",
		Check: func(env *states.Env, args *appliedArgs) (states.Plan, error) {
			if !env.Test {
				return states.Predict("", nil, func(host.Writer) (states.Result, error) { return args.run(env) }), nil
			}
			result, err := args.run(env)
			return states.Plan{Result: result}, err
		},
	})
}

// mostNested stops an SLS that applies itself.
const mostNested = 20

type nestingKey struct{}

func (a *appliedArgs) run(outer *states.Env) (states.Result, error) {
	depth, _ := outer.Context.Value(nestingKey{}).(int)
	if depth == mostNested {
		return states.Result{}, fmt.Errorf("formula.applied is nested more than %d levels deep", mostNested)
	}
	env := *outer
	env.Context = context.WithValue(outer.Context, nestingKey{}, depth+1)
	session, err := engine.Resume(&env, a.overrides(outer))
	if err != nil {
		return states.Result{}, err
	}
	mods := a.Mods
	if mods == nil {
		mods = a.Name
	}
	session.Env.Opts.Set("saltenv", env.Saltenv) // that of the SLS which declares this state
	results, err := session.Apply(engine.Selection{SLS: splitNames(mods), Exclude: splitInput(a.Exclude)})
	if err != nil {
		return states.Result{}, err
	}
	return sumUp(results), env.Context.Err()
}

// overrides lays the state's pillar over that of the run around it.
func (a *appliedArgs) overrides(outer *states.Env) engine.Overrides {
	o := engine.Overrides{Test: &outer.Test}
	if a.Pillar.Len() > 0 || a.Pillarenv != "" {
		o.Pillarenv = cmp.Or(a.Pillarenv, outer.PillarRequest.Pillarenv)
		o.Pillar = outer.PillarRequest.Override.DeepCopy()
		merge.Update(o.Pillar, a.Pillar, false)
	}
	return o
}

// sumUp makes one result of many. A failure that an onfail state has handled does not fail the run.
func sumUp(results *result.Run) states.Result {
	sum := states.Result{Changes: value.NewDict()}
	var failures []string
	for _, state := range results.States {
		if state.Changes.Len() > 0 {
			sum.Changes.Set(state.Tag, state.Changes)
		}
		switch state.Status {
		case states.Pending:
			sum.Status = states.Pending
		case states.Failed:
			failures = append(failures, fmt.Sprintf("\n%s: %s", state.ID, strings.TrimSpace(state.Comment)))
		}
	}
	if results.Failed && failures != nil {
		sum.Status = states.Failed
	}
	sum.Comment = fmt.Sprintf("States: %d, changed: %d, failed: %d%s",
		len(results.States), sum.Changes.Len(), len(failures), strings.Join(failures, ""))
	return sum
}
