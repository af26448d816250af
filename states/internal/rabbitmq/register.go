package rabbitmq

import (
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

// state registers a state. Parallel ones take turns, since each decides from a listing that the others change.
func state[A any](name, doc string, check func(*states.Env, *A) (states.Plan, error)) {
	manages := func(*states.Env, *A) states.Managed { return states.ManagesResource("RabbitMQ") }
	states.Register(states.Spec[A]{Name: name, Doc: doc, Check: check, Manages: manages})
}

// function registers a function that asks.
func function[P any](name, doc string, ask func(*states.Env, P) (any, error)) {
	states.RegisterFunction(name, doc, ask).Needs("rabbitmqctl")
}

// step changes the node, and returns what the program printed.
type step func(env *states.Env, w host.Writer) (string, error)

// action registers a function that takes a step. As in Salt, it returns what was printed under a key.
func action[P any](name, doc, key string, stepFor func(P) step) {
	states.RegisterAction(name, doc, func(env *states.Env, w host.Writer, args P) (any, error) {
		printed, err := stepFor(args)(env, w)
		if key == "" {
			return printed, err
		}
		return value.NewDict(key, printed), err
	}).Needs("rabbitmqctl")
}

// command is the step that runs rabbitmqctl.
func (n node) command(arguments ...string) step {
	return func(env *states.Env, w host.Writer) (string, error) { return n.feed(env, w, "", arguments...) }
}

// plan is that of a state that takes one step. If done is "", the comment is what the program printed.
func (s step) plan(env *states.Env, predicted, done string, changes *value.Dict) states.Plan {
	return states.Predict(predicted, changes, func(w host.Writer) (states.Result, error) {
		printed, err := s(env, w)
		if err != nil {
			return states.Result{}, err
		}
		if done != "" {
			printed = done
		}
		return states.Result{Comment: printed, Changes: changes}, nil
	})
}

func oldAndNew(old, now any) *value.Dict { return value.NewDict("old", old, "new", now) }

// named is the arguments of a state or function that takes a name.
type named struct {
	Name string `arg:",required"`
	node
}
