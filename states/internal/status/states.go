package status

import (
	"errors"
	"fmt"

	"formula/jinja/value"
	"formula/states"
)

type processState struct {
	Name string `arg:",required"`
}

type loadState struct {
	Name             string `arg:",required"`
	Maximum, Minimum float64
}

func init() {
	states.Register(states.Spec[loadState]{
		Name:  "status.loadavg",
		Doc:   "Fails if a load average is outside a range.",
		Check: checkLoad,
	})
	states.Register(states.Spec[processState]{
		Name:  "status.process",
		Doc:   "Fails unless some process matches a pattern.",
		Check: checkProcess,
	})
}

func checkLoad(env *states.Env, a *loadState) (states.Plan, error) {
	plan := states.Settled("Load avg in acceptable range")
	plan.Extra = value.NewDict("data", value.NewDict())
	averages, err := loadavg(env)
	load, isKnown := averages.Get(a.Name).(float64)
	switch {
	case err != nil:
		return plan, err
	case !isKnown:
		return plan, fmt.Errorf("Requested load average %s not available ", a.Name)
	case a.Maximum != 0 && a.Minimum >= a.Maximum:
		return plan, errors.New("Min must be less than max")
	}
	plan.Extra.Set("data", load)
	switch {
	case load < a.Minimum:
		err = fmt.Errorf("Load avg is below minimum of %v at %s", a.Minimum, value.Str(load))
	case a.Maximum != 0 && load > a.Maximum:
		err = fmt.Errorf("Load avg above maximum of %v at %s", a.Maximum, value.Str(load))
	}
	return plan, err
}

func checkProcess(env *states.Env, a *processState) (states.Plan, error) {
	plan := states.Settled(`Process signature "%s" was found `, a.Name)
	pids, err := matchingPIDs(env, a.Name)
	plan.Extra = value.NewDict("data", pids)
	if pids == "" && err == nil {
		plan.Extra.Set("data", value.NewDict())
		err = fmt.Errorf(`Process signature "%s" not found `, a.Name)
	}
	return plan, err
}
