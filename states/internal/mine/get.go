// Package mine shares the results of functions between hosts. With no master, a host sees only its own.
package mine

import (
	"fmt"
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/internal/data"
	"formula/states/internal/shared/lookup"
	"formula/states/match"
)

const storeKey = "mine_cache"

type getArgs struct {
	Tgt           []string `arg:",required"`
	Fun           any      `arg:",required"`
	TgtType       string   `default:"glob"`
	ExcludeMinion bool
	ExprForm      string // the name of tgt_type before 2017, which old formulas still use
}

func init() {
	states.RegisterFunction("mine.get", "Returns what a mine function gave on each host that a target matches.", get)
}

func get(env *states.Env, args *getArgs) (any, error) {
	if args.ExprForm != "" {
		args.TgtType = args.ExprForm
	}
	functions, several := value.AsItems(args.Fun)
	names := value.Strs(functions)
	if !several {
		names = slices.Compact(strings.Split(value.Str(args.Fun), ","))
		several = len(names) > 1
	}
	byFunction := value.NewDict()
	for _, name := range names {
		byHost, err := ask(env, args, name)
		if err != nil || !several {
			return byHost, err
		}
		if byHost.Len() > 0 {
			byFunction.Set(name, byHost)
		}
	}
	return byFunction, nil
}

func ask(env *states.Env, args *getArgs, function string) (*value.Dict, error) {
	subject := lookup.Subject(env)
	target := strings.Join(args.Tgt, ",")
	if env.Run.Mine != nil {
		byHost, err := env.Run.Mine(target, function, args.TgtType)
		byHost = byHost.Copy()
		if args.ExcludeMinion {
			byHost.Delete(subject.ID)
		}
		return byHost, err
	}
	if env.Opts.Flag("__has_master") { // an empty answer would drop the other hosts from every file that lists them
		return nil, fmt.Errorf("mine.get needs the mine of the master '%s', which formula does not connect to. "+
			"Run from a controller with --roster, or through Salt's formula module; "+
			"or set 'file_client: local' if this host has no master", env.Opts.Text("master"))
	}
	byHost := value.NewDict()
	if matched, err := match.Target(subject, args.TgtType, target); !matched {
		return byHost, err
	}
	store, err := data.Load(env)
	if result, ok := store.Child(storeKey).LookupText(function); ok {
		byHost.Set(subject.ID, result)
	}
	return byHost, err
}
