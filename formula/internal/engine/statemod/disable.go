package statemod

import (
	"slices"
	"strings"

	"formula/formula/internal/engine"
	"formula/formula/internal/engine/runner"
	"formula/jinja/value"
	"formula/states"
)

type switchArgs struct {
	States any `arg:",required"`
}

func init() {
	register("state.disable", "",
		"Stops the named SLS files, state functions or `highstate` from running on this host.",
		func(env *states.Env, args *switchArgs) (any, error) { return setDisabled(env, args.States, true) })
	register("state.enable", "", "Undoes state.disable.",
		func(env *states.Env, args *switchArgs) (any, error) { return setDisabled(env, args.States, false) })
	register("state.list_disabled", "", "Returns what state.disable has switched off.",
		func(env *states.Env, _ *states.NoArgs) (any, error) {
			return env.Call("grains.get", value.Positional(runner.DisabledGrain))
		})
}

func setDisabled(env *states.Env, given any, disable bool) (any, error) {
	names, word := engine.DisabledNames(env), "enabled"
	if disable {
		word = "disabled"
	}
	var messages []string
	before := len(names)
	for _, name := range splitNames(given) {
		already := ""
		i := slices.Index(names, name)
		switch {
		case i >= 0 == disable:
			already = "already "
		case disable:
			names = append(names, name)
		default:
			names = slices.Delete(names, i, i+1)
		}
		messages = append(messages, "Info: "+name+" state "+already+word+".")
	}
	if len(names) != before {
		grain := value.Positional(runner.DisabledGrain, value.ListOf(names))
		if _, err := env.Call("grains.setval", grain); err != nil {
			return nil, err
		}
	}
	return value.NewDict("res", true, "msg", strings.Join(messages, "\n")), nil
}
