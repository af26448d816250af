package engine

import (
	"slices"

	"formula/formula/internal/engine/python"
	"formula/formula/internal/engine/saltnames"
	"formula/jinja/value"
	"formula/states"
)

// modules implements states.Modules. A formula's own Python comes before the built-in registry.
type modules struct{ sources *sources }

func (m modules) Function(env *states.Env, name string) (*states.Function, error) {
	own, why := python.Of(env).Function(env, name)
	if function := choose(own, states.RegisteredFunction(name), why); function != nil {
		return function, nil
	}
	return nil, missing(env, python.Modules, name, why, states.RegisteredFunctionNames)
}

func (m modules) State(env *states.Env, name string) (*states.State, error) {
	own, why := python.Of(env).State(env, name)
	if state := choose(own, states.RegisteredState(name), why); state != nil {
		return state, nil
	}
	return nil, missing(env, python.States, name, why, states.RegisteredStateNames)
}

// choose never lets a built-in stand in for an override that Salt would have run.
func choose[T any](own, builtIn *T, why *python.Unavailable) *T {
	if own != nil || why != nil && why.OnlyHere {
		return own
	}
	return builtIn
}

// missing is the error for a name that nothing here provides.
func missing(env *states.Env, kind python.Kind, name string, why *python.Unavailable, builtIn func() []string) error {
	if why != nil && why.OnlyHere {
		return why
	}
	err := &states.NotFoundError{Name: name, Known: func() []string {
		return append(builtIn(), python.Of(env).LikelyNames(env, kind)...)
	}}
	if why != nil {
		err.Reason = why.Reason
	} else if kind == python.States && saltnames.HasState(name) || kind == python.Modules && saltnames.HasFunction(name) {
		err.Reason = saltnames.ErrOnlyInSalt
	}
	return err
}

func (modules) FunctionNames(env *states.Env) []string {
	return union(states.RegisteredFunctionNames(), python.Of(env).Names(env, python.Modules))
}

func (modules) StateNames(env *states.Env) []string {
	return union(states.RegisteredStateNames(), python.Of(env).Names(env, python.States))
}

func union(a, b []string) []string {
	all := append(a, b...)
	slices.Sort(all)
	return slices.Compact(all)
}

func (m modules) Sync(env *states.Env, kinds ...string) (*value.Dict, error) {
	return m.sources.sync(env, kinds)
}
