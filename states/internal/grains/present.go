package grains

import (
	"errors"
	"fmt"
	"strings"

	"formula/jinja/merge"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

func init() {
	register("grains.exists", "Fails unless a grain exists.", exists)
	register("grains.present", "Keeps a grain at a value.", present)
	register("grains.absent", "Keeps a grain at None, or deleted.", absent)
}

// register adds a state that takes turns with all others that change grains.
func register[A any](name, doc string, check func(*states.Env, *A) (states.Plan, error)) {
	manages := func(*states.Env, *A) states.Managed { return states.ManagesResource("grains") }
	states.Register(states.Spec[A]{Name: name, Doc: doc, Check: check, Manages: manages})
}

// grainAt returns a state's name as a path with colons, and the grain there.
func grainAt(env *states.Env, name, delimiter string) (path string, grain any, found bool) {
	path = name
	if delimiter != "" {
		path = strings.ReplaceAll(name, delimiter, ":")
	}
	grain, found = merge.Traverse(env.Grains, path, ":")
	return path, grain, found
}

// plan predicts an assignment. If it then changes anything, done gives its comment and any other changes.
func (a assignment) plan(env *states.Env, predicted, done states.Result) states.Plan {
	return states.Predict(predicted.Comment, predicted.Changes, func(w host.Writer) (states.Result, error) {
		result, err := a.carryOut(env, w)
		if result.Changes.Len() == 0 {
			return result, err
		}
		if done.Changes == nil {
			done.Changes = result.Changes
		}
		return done, err
	})
}

type existsArgs struct {
	Name      string `arg:",required"`
	Delimiter string `default:":"`
}

func exists(env *states.Env, args *existsArgs) (states.Plan, error) {
	if _, _, found := grainAt(env, args.Name, args.Delimiter); !found {
		return states.Plan{}, errors.New("Grain does not exist")
	}
	return states.Settled("Grain exists"), nil
}

type presentArgs struct {
	Name      string `arg:",required"`
	Value     any    `arg:",required"`
	Delimiter string `default:":"`
	Force     bool
}

func present(env *states.Env, args *presentArgs) (states.Plan, error) {
	path, grain, found := grainAt(env, args.Name, args.Delimiter)
	predicted := states.Changed(value.NewDict("new", path), "Grain %s is set to be added", path)
	if found {
		if value.Equal(grain, args.Value) {
			return states.Settled("Grain is already set"), nil
		}
		changes := value.NewDict("changed", value.NewDict(path, args.Value))
		predicted = states.Changed(changes, "Grain %s is set to be changed", path)
	}
	done := states.Result{Comment: fmt.Sprintf("Set grain %s to %s", path, value.Str(args.Value))}
	change := assignment{path: path, delimiter: ":", value: args.Value, force: args.Force}
	return change.plan(env, predicted, done), nil
}

type absentArgs struct {
	Name        string `arg:",required"`
	Destructive bool
	Delimiter   string `default:":"`
	Force       bool
}

func absent(env *states.Env, args *absentArgs) (states.Plan, error) {
	path, grain, found := grainAt(env, args.Name, args.Delimiter)
	removal := assignment{path: path, delimiter: ":", force: args.Force, destructive: args.Destructive}
	switch {
	case !found:
		return states.Settled("Grain %s does not exist", path), nil
	case args.Destructive:
		changes := value.NewDict("deleted", path)
		return removal.plan(env, states.Changed(changes, "Grain %s is set to be deleted", path),
			states.Changed(changes, "Grain %s was deleted", path)), nil
	case grain == nil:
		return states.Settled("Grain is already set"), nil
	}
	changes := value.NewDict("grain", path, "value", nil)
	return removal.plan(env, states.Changed(changes, "Value for grain %s is set to be deleted (None)", path),
		states.Changed(changes, "Value for grain %s was set to None", path)), nil
}
