package saltutil

import (
	"fmt"
	"slices"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
)

type runnerArgs struct {
	Name       string `arg:",required"`
	Arg        []any
	Kwarg      *value.Dict
	FullReturn bool
	Saltenv    bind.Ignored
	Jid        bind.Ignored
	Keywords   *value.Dict `arg:",extra"`
}

func init() {
	states.RegisterFunction("saltutil.runner",
		"Calls one of the site's _runners, or asks about the roster's hosts: mine.get, cache.grains, manage.up and their kin.",
		runner)
}

func runner(env *states.Env, args *runnerArgs) (any, error) {
	keywords := args.Kwarg.Copy()
	keywords.Update(args.Keywords)
	returned, err := callRunner(env, args.Name, value.Args{Positional: slices.Clone(args.Arg), Keywords: keywords})
	if err != nil || !args.FullReturn {
		return returned, err
	}
	return value.NewDict("fun", "runner."+args.Name, "return", returned, "success", true), nil
}

// callRunner runs a site's own runner on the machine that asks, as Salt does. Other runners are the controller's.
func callRunner(env *states.Env, name string, args value.Args) (any, error) {
	own, err := env.SiteFunction("runners", name)
	switch {
	case err != nil:
		return nil, fmt.Errorf("the runner '%s' is not available: %w", name, err)
	case own != nil:
		return own.Call(env, args)
	case env.Run.Runner == nil:
		return nil, fmt.Errorf("saltutil.runner('%s') is not in the site's _runners. Those of formula ask about other hosts, "+
			"and this run knows none: run it from a controller, with --roster or salt-ssh", name)
	}
	return env.Run.Runner(name, args)
}
