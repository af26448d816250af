package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/merge"
	"formula/jinja/value"
	"formula/states"
	"formula/states/internal/shared/lookup"
)

func init() {
	states.RegisterFunction("config.get", "Returns the value at a path in the options, grains or pillar, whichever has it first.", get)
}

type getArgs struct {
	Key        any `arg:",required"`
	Default    bind.Optional
	Delimiter  string `default:":"`
	Merge      any
	OmitOpts   bool
	OmitPillar bool
	OmitMaster bool
	OmitGrains bool
}

// omitted says which sources to leave out.
type omitted struct{ opts, grains, pillar, master bool }

// layers are the sources of configuration, strongest first. Those left out are nil.
func layers(env *states.Env, omit omitted) [5]*value.Dict {
	all := [...]*value.Dict{env.Opts, env.Grains, env.Pillar, env.Pillar.Child("master"), builtIn()}
	for i, omitted := range [...]bool{omit.opts, omit.grains, omit.pillar, omit.master} {
		if omitted {
			all[i] = nil
		}
	}
	return all
}

func get(env *states.Env, args *getArgs) (any, error) {
	sources := layers(env, omitted{args.OmitOpts, args.OmitGrains, args.OmitPillar, args.OmitMaster})
	if args.Merge != nil {
		all, err := merged(env, args)
		if err != nil {
			return nil, err
		}
		sources = [5]*value.Dict{all}
	}
	for _, source := range sources {
		if found, ok := lookup.Find(source, args.Key, args.Delimiter); ok {
			return followSDB(env, found)
		}
	}
	return lookup.Or(args.Default, ""), nil
}

// followSDB gives the value at an sdb:// address, and any other value as it is.
func followSDB(env *states.Env, found any) (any, error) {
	if text, _ := found.(string); !strings.HasPrefix(text, "sdb://") {
		return found, nil
	}
	return env.Call("sdb.get", value.Positional(found))
}

// merged merges every source, but only below the path's first key, which spares copying all of pillar.
func merged(env *states.Env, args *getArgs) (all *value.Dict, err error) {
	strategy := value.Str(args.Merge)
	if strategy != "recurse" && strategy != "overwrite" {
		env.Log.Warn(fmt.Sprintf("config.get has no merge strategy '%s', and uses 'recurse'", strategy))
		strategy = "recurse"
	}
	first := args.Key
	if text, ok := value.AsText(first); ok {
		first, _, _ = strings.Cut(text, cmp.Or(args.Delimiter, ":"))
	} else if keys, _ := value.AsItems(first); len(keys) > 0 {
		first = keys[0]
	}
	sources := layers(env, omitted{})
	for _, source := range slices.Backward(sources[:]) {
		if branch, ok := lookup.Find(source, value.Tuple{first}, ""); ok && err == nil {
			all, err = merge.Merge(all, value.NewDict(first, branch), strategy, false)
		}
	}
	return all, err
}
