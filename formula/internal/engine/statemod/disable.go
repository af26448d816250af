package statemod

import (
	"fmt"
	"slices"
	"strings"

	"formula/formula/internal/engine/runner"
	"formula/jinja/value"
	"formula/states"
)

type switchArgs struct {
	States any `arg:",required"`
}

func init() {
	register("state.disable", "", "Stops the named SLS files, state functions or `highstate` from running on this host.",
		func(env *states.Env, args *switchArgs) (any, error) { return setDisabled(env, args.States, true) })
	register("state.enable", "", "Undoes state.disable.",
		func(env *states.Env, args *switchArgs) (any, error) { return setDisabled(env, args.States, false) })
	register("state.list_disabled", "", "Returns what state.disable has switched off.",
		func(env *states.Env, _ *states.NoArgs) (any, error) {
			return env.Call("grains.get", value.Positional(runner.DisabledGrain))
		})
}

func disabledNames(env *states.Env) []string {
	items, _ := value.AsItems(env.Grains.Get(runner.DisabledGrain))
	return value.Strs(items)
}

// disabled returns a message for each of the SLS names that must not run. An entry x.* covers all below x.
func disabled(env *states.Env, names []string) []string {
	var reasons []string
	for _, entry := range disabledNames(env) {
		folder, _, _ := strings.Cut(entry, ".")
		for _, name := range names {
			if name == entry || strings.Contains(entry, ".*") && strings.HasPrefix(name, folder+".") {
				reasons = append(reasons, fmt.Sprintf(`The state file "%s" is currently disabled; state.enable %s allows it again.`, name, entry))
			}
		}
	}
	return reasons
}

func setDisabled(env *states.Env, given any, disable bool) (any, error) {
	names, word := disabledNames(env), "enabled"
	if disable {
		word = "disabled"
	}
	var messages []string
	before := len(names)
	for _, name := range value.Strs(splitInput(given)) {
		already := ""
		switch i := slices.Index(names, name); {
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
		if _, err := env.Call("grains.setval", value.Positional(runner.DisabledGrain, value.ListOf(names))); err != nil {
			return nil, err
		}
	}
	return value.NewDict("res", true, "msg", strings.Join(messages, "\n")), nil
}
