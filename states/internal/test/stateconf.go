package test

import "formula/states"

func init() {
	for _, name := range []string{"stateconf.set", "stateconf.context"} {
		states.Register(states.Spec[anyArgs]{
			Name: name, Doc: "Does nothing. Under the stateconf renderer, its arguments are variables of its SLS.",
			Check:   func(*states.Env, *anyArgs) (states.Plan, error) { return states.Settled(""), nil },
			Manages: nothing[anyArgs],
		})
	}
}
