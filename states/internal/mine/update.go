package mine

import (
	"cmp"
	"fmt"

	"formula/jinja/value"
	"formula/states"
	"formula/states/internal/data"
)

func init() {
	states.RegisterFunction("mine.update", "Runs the configured mine functions and stores what they give.", update)
	states.RegisterFunction("mine.send", "Runs one function and stores what it gives in the mine.", send)
	states.RegisterFunction("mine.delete", "Removes one function's result from the mine.",
		func(env *states.Env, args *deleteArgs) (any, error) {
			return change(env, func(mine *value.Dict) { mine.Delete(args.Fun) })
		})
	states.RegisterFunction("mine.flush", "Empties the mine.",
		func(env *states.Env, _ *states.NoArgs) (any, error) { return change(env, (*value.Dict).Clear) })
}

type deleteArgs struct {
	Fun string `arg:",required"`
}

func change(env *states.Env, edit func(mine *value.Dict)) (any, error) {
	return true, data.Change(env, func(store *value.Dict) {
		mine := store.Child(storeKey).Copy()
		edit(mine)
		store.Set(storeKey, mine)
	})
}

// run calls a mine function. Its name may be an alias for the one that mine_function gives.
func run(env *states.Env, name string, args value.Args) (result any, ok bool) {
	function := cmp.Or(args.Keywords.Text("mine_function"), name)
	args.Keywords = args.Keywords.Copy()
	for _, own := range []string{"mine_function", "allow_tgt", "allow_tgt_type"} {
		args.Keywords.Delete(own)
	}
	result, err := env.Call(function, args)
	if err != nil {
		env.Log.Error(fmt.Sprintf("The mine function %s failed: %v", name, err))
	}
	return result, err == nil
}

// arguments reads a definition in mine_functions: a dict of keywords, or a list in which dicts are keywords.
func arguments(definition any) value.Args {
	args := value.Args{Keywords: value.NewDict()}
	for _, item := range value.OneOrMany(definition) {
		if keywords, ok := item.(*value.Dict); ok {
			args.Keywords.Update(keywords)
		} else if _, inList := definition.(*value.List); inList {
			args.Positional = append(args.Positional, item)
		}
	}
	return args
}

type updateArgs struct {
	Clear         bool
	MineFunctions any
}

func update(env *states.Env, args *updateArgs) (_ any, err error) {
	wanted := args.MineFunctions
	if !value.Truth(wanted) {
		if wanted, err = env.Call("config.merge", value.Positional("mine_functions")); !value.Truth(wanted) {
			return nil, err
		}
	}
	names, err := value.Iterate(wanted)
	if err != nil {
		return nil, err
	}
	definitions, _ := wanted.(*value.Dict)
	results := value.NewDict()
	for _, name := range value.Strs(names) {
		if result, ok := run(env, name, arguments(definitions.Get(name))); ok {
			results.Set(name, result)
		}
	}
	return change(env, func(mine *value.Dict) {
		if args.Clear {
			mine.Clear()
		}
		mine.Update(results)
	})
}

type sendArgs struct {
	Name     string      `arg:",required"`
	Rest     []any       `arg:",rest"`
	Keywords *value.Dict `arg:",extra"`
}

func send(env *states.Env, args *sendArgs) (any, error) {
	result, ok := run(env, args.Name, value.Args{Positional: args.Rest, Keywords: args.Keywords})
	if !ok {
		return false, nil
	}
	return change(env, func(mine *value.Dict) { mine.Set(args.Name, result) })
}
