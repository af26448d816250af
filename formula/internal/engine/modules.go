package engine

import (
	"formula/jinja/value"
	"formula/states"
)

// modules implements states.Modules over the built-in registry.
type modules struct{}

func (modules) Function(_ *states.Env, name string) (*states.Function, error) {
	if function := states.RegisteredFunction(name); function != nil {
		return function, nil
	}
	return nil, &states.NotFoundError{Name: name, Known: states.RegisteredFunctionNames}
}

func (modules) State(_ *states.Env, name string) (*states.State, error) {
	if state := states.RegisteredState(name); state != nil {
		return state, nil
	}
	return nil, &states.NotFoundError{Name: name, Known: states.RegisteredStateNames}
}

func (modules) FunctionNames(*states.Env) []string { return states.RegisteredFunctionNames() }

func (modules) StateNames(*states.Env) []string { return states.RegisteredStateNames() }

func (modules) Sync(*states.Env) (*value.Dict, error) {
	return value.NewDict("modules", value.NewList(), "states", value.NewList(), "grains", value.NewList()), nil
}
