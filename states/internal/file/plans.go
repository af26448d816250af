package file

import (
	"errors"
	"path/filepath"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/source"
)

// amended returns a plan whose result, predicted or applied, has been through amend.
func amended(plan states.Plan, amend func(*states.Result)) states.Plan {
	amend(&plan.Result)
	if apply := plan.Apply; apply != nil {
		plan.Apply = func(w host.Writer) (states.Result, error) {
			result, err := apply(w)
			if err == nil {
				amend(&result)
			}
			return result, err
		}
	}
	return plan
}

func warned(plan states.Plan, warning string) states.Plan {
	return amended(plan, func(result *states.Result) {
		result.Extra = with(result.Extra, "warnings", value.NewList(warning))
	})
}

// failingWhenApplied keeps a plan's prediction, and makes carrying it out fail with err, unless that is nil.
func failingWhenApplied(plan states.Plan, err error) states.Plan {
	if err != nil {
		plan.Apply = func(host.Writer) (states.Result, error) { return states.Result{}, err }
	}
	return plan
}

// carryOut applies the plan of a step within a larger plan.
func carryOut(w host.Writer, plan states.Plan, err error) (states.Result, error) {
	if err != nil || plan.Apply == nil {
		return plan.Result, err
	}
	return plan.Apply(w)
}

// thenForget drops the download of url once the plan has no more need of it.
func thenForget(env *states.Env, plan states.Plan, url string) (states.Plan, error) {
	apply := plan.Apply
	if apply == nil {
		return plan, source.Forget(env, url)
	}
	plan.Apply = func(w host.Writer) (states.Result, error) {
		result, err := apply(w)
		return result, errors.Join(err, source.Forget(env, url))
	}
	return plan, nil
}

// done is the outcome of a step that either makes all of its changes or fails.
func done(err error, changes *value.Dict, format string, args ...any) (states.Result, error) {
	if err != nil {
		return states.Result{}, err
	}
	return states.Changed(changes, format, args...), nil
}

// managesPath declares the one path of a state, spelled as others would spell it.
func managesPath(env *states.Env, name string, use states.Use) states.Managed {
	if name == "" {
		return states.Managed{}
	}
	return states.ManagesPath(filepath.Clean(localPath(env, name)), use)
}

func managesNothing(*states.Env, *nameArgs) states.Managed { return states.Managed{} }
