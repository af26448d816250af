package pillar

import (
	"fmt"

	"formula/jinja/bind"
	"formula/jinja/diag"
	"formula/jinja/merge"
	"formula/jinja/value"
	"formula/states"
	"formula/states/internal/shared/lookup"
)

func init() {
	states.RegisterFunction("pillar.get", "Returns the pillar value at a path such as a:b:0, or a default that it may be merged over.", get)
	states.RegisterFunction("pillar.fetch", "Is another name for pillar.get.", get)
	states.RegisterFunction("pillar.keys", "Lists the keys of the dict at a path in pillar.", keys)
	states.RegisterFunction("pillar.filter_by", "Picks the entry of a table whose key matches a pillar value.", filterBy)
}

type getArgs struct {
	Key              any `arg:",required"`
	Default          bind.Optional
	Merge            bool
	MergeNestedLists *bool
	Delimiter        string `default:":"`
	Pillarenv        string
	Saltenv          string
	Unmask           any // see itemsArgs
}

func get(env *states.Env, args *getArgs) (any, error) {
	if err := value.Defined(args.Default.Value); err != nil {
		return nil, err
	}
	pillar, err := current(env, args.Pillarenv, args.Saltenv)
	if err != nil {
		return nil, err
	}
	found, ok := lookup.Find(pillar, args.Key, args.Delimiter)
	switch {
	case !ok && args.Merge && args.Default.Given:
		return value.DeepCopy(args.Default.Value), nil
	case !ok && !args.Default.Given && env.Opts.Flag("pillar_raise_on_missing"):
		return nil, missing(pillar, args.Key)
	case !ok:
		return lookup.Or(args.Default, ""), nil
	case args.Merge:
		return overDefault(env, args, found), nil
	}
	return found, nil
}

func overDefault(env *states.Env, args *getArgs, found any) any {
	kind := value.TypeName(found)
	if _, isList := found.(*value.List); isList || isDict(found) {
		mergeLists := env.Opts.Flag("pillar_merge_lists")
		if args.MergeNestedLists != nil {
			mergeLists = *args.MergeNestedLists
		}
		// Wrapped in dicts, lists and dicts merge by the same rule, and found wins over any other default.
		merged := value.NewDict("", value.DeepCopy(args.Default.Value))
		merge.Update(merged, value.NewDict("", found), mergeLists || isList)
		if result := merged.Get(""); result != found {
			return result
		}
	}
	env.Log.Error(fmt.Sprintf("pillar.get did not merge '%s', a %s, over its default, a %s",
		value.Str(args.Key), kind, value.TypeName(args.Default.Value)))
	return found
}

func isDict(v any) bool {
	_, ok := v.(*value.Dict)
	return ok
}

func missing(pillar *value.Dict, key any) error {
	return fmt.Errorf("Pillar key not found: %s%s", value.Str(key), diag.DidYouMean(value.Str(key), pillar.Names()))
}

type keysArgs struct {
	Key       any    `arg:",required"`
	Delimiter string `default:":"`
	Unmask    any    // see itemsArgs
}

func keys(env *states.Env, args *keysArgs) (any, error) {
	found, ok := lookup.Find(env.Pillar, args.Key, args.Delimiter)
	if !ok {
		return nil, missing(env.Pillar, args.Key)
	}
	return value.NewList(lookup.Dict("the pillar value at "+value.Str(args.Key), found).Keys()...), nil
}

type filterByArgs struct {
	LookupDict any `arg:",required"`
	Pillar     any `arg:",required"`
	lookup.Choice
}

func filterBy(env *states.Env, args *filterByArgs) (any, error) {
	return args.From(args.LookupDict, env.Pillar, args.Pillar), nil
}
