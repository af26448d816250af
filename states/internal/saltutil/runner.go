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
		"Asks about the roster's hosts as a master's runner would: mine.get, cache.grains, manage.up and their kin.", runner)
}

func runner(env *states.Env, args *runnerArgs) (any, error) {
	if env.Run.Runner == nil {
		return nil, fmt.Errorf("saltutil.runner('%s') asks about other hosts, and this run knows none: "+
			"run it from a controller, with --roster or salt-ssh", args.Name)
	}
	keywords := args.Kwarg.Copy()
	keywords.Update(args.Keywords)
	returned, err := env.Run.Runner(args.Name, value.Args{Positional: slices.Clone(args.Arg), Keywords: keywords})
	if err != nil || !args.FullReturn {
		return returned, err
	}
	return value.NewDict("fun", "runner."+args.Name, "return", returned, "success", true), nil
}
