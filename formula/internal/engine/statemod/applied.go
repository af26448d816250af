package statemod

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"formula/formula/internal/engine/compile"
	"formula/formula/internal/engine/runner"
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
	s, err := open(&env, a.pillarArgs(outer.PillarRequest), env.Test)
	if err != nil {
		return states.Result{}, err
	}
	mods := a.Mods
	if mods == nil {
		mods = a.Name
	}
	if reasons := disabled(s.env, value.Strs(splitInput(mods))); len(reasons) > 0 {
		return states.Result{}, errors.New(strings.Join(reasons, "\n"))
	}
	tree, err := compile.SLS(s.env, value.NewDict(env.Saltenv, value.NewList(splitInput(mods)...)))
	if err != nil {
		return states.Result{}, err
	}
	tree.Exclude(splitInput(a.Exclude))
	results, err := s.apply(tree)
	if err != nil {
		return states.Result{}, err
	}
	return sumUp(results.(*value.Dict), env.Run.Retcode() == runner.ExitStateFailed), env.Context.Err()
}

// pillarArgs lays the state's pillar over that of the run around it.
func (a *appliedArgs) pillarArgs(outer states.PillarRequest) *common {
	if a.Pillar.Len() == 0 && a.Pillarenv == "" {
		return &common{}
	}
	override := outer.Override.DeepCopy()
	merge.Update(override, a.Pillar, false)
	return &common{Pillar: override, Pillarenv: cmp.Or(a.Pillarenv, outer.Pillarenv)}
}

// sumUp makes one result of many. A failure that an onfail state has handled does not fail the run.
func sumUp(results *value.Dict, runFailed bool) states.Result {
	sum := states.Result{Changes: value.NewDict()}
	var failures []string
	for _, tag := range results.Names() {
		result := results.Child(tag)
		if result.Flag("changes") {
			sum.Changes.Set(tag, result.Get("changes"))
		}
		switch result.Get("result") {
		case nil:
			sum.Status = states.Pending
		case false:
			failures = append(failures, fmt.Sprintf("\n%s: %s", cmp.Or(result.Text("__id__"), result.Text("name")), strings.TrimSpace(result.Text("comment"))))
		}
	}
	if runFailed && failures != nil {
		sum.Status = states.Failed
	}
	sum.Comment = fmt.Sprintf("States: %d, changed: %d, failed: %d%s", results.Len(), sum.Changes.Len(), len(failures), strings.Join(failures, ""))
	return sum
}
