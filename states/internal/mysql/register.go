package mysql

import (
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/database"
)

// state registers a state. Parallel ones take turns, since each decides from a listing that the others change.
func state[A any](name, doc string, check func(*states.Env, *A) (states.Plan, error)) {
	manages := func(*states.Env, *A) states.Managed { return states.ManagesResource("MySQL") }
	states.Register(states.Spec[A]{Name: name, Doc: doc, Check: check, Manages: manages})
}

// action registers a function that carries out a plan. It returns whether there was anything to do.
func action[P any](name, doc string, plan func(*states.Env, P) (states.Plan, error)) {
	states.RegisterAction(name, doc, func(env *states.Env, w host.Writer, args P) (any, error) {
		planned, err := plan(env, args)
		return database.Carry(w, planned, err)
	})
}

// named is the arguments of a state or function that takes a name and a login.
type named struct {
	Name string `arg:",required"`
	login
}
