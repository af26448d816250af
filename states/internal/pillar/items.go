package pillar

import (
	"cmp"
	"path/filepath"

	"formula/jinja/bind"
	"formula/jinja/merge"
	"formula/jinja/value"
	"formula/states"
	"formula/states/internal/shared/lookup"
)

func init() {
	states.RegisterFunction("pillar.items", "Compiles pillar afresh and returns it all, or returns the keys named.", items)
	states.RegisterFunction("pillar.data", "Is another name for pillar.items.", items)
	states.RegisterFunction("pillar.item", "Returns a dict of the pillar values at the paths named.", item)
	states.RegisterFunction("pillar.raw", "Returns the pillar that is in memory, or one top-level key of it.", raw)
	states.RegisterFunction("pillar.ls", "Lists the top-level keys of pillar.", ls)
	states.RegisterFunction("pillar.obfuscate", "Returns pillar with each value replaced by the name of its type.", obfuscate)
	states.RegisterFunction("pillar.file_exists", "Says whether a file is in the pillar roots.", fileExists)
}

type itemsArgs struct {
	Keys      []any `arg:",rest"`
	Pillar    *value.Dict
	PillarEnc bind.Unsupported
	Pillarenv string
	Saltenv   string
	Unmask    any         // from Salt 3008, which hides values without it; here they are never hidden
	Extra     *value.Dict `arg:",extra"`
}

// current is the run's pillar, unless another environment's is asked for.
func current(env *states.Env, pillarenv, saltenv string) (*value.Dict, error) {
	if pillarenv == "" && saltenv == "" {
		return env.Pillar, nil
	}
	return compile(env, &itemsArgs{Pillarenv: pillarenv, Saltenv: saltenv})
}

// compile reports a file that does not render under _errors, as Salt does.
func compile(env *states.Env, args *itemsArgs) (*value.Dict, error) {
	if len(args.Keys) > 0 {
		return lookup.Several(env.Pillar, args.Keys, nil), nil
	}
	request := states.PillarRequest{Pillarenv: args.Pillarenv, Override: args.Pillar}
	if env.Opts.Flag("pillarenv_from_saltenv") {
		request.Pillarenv = cmp.Or(args.Pillarenv, args.Saltenv)
	}
	pillar, err := env.Sources.Pillar(env, request)
	if err != nil && !pillar.Has("_errors") {
		return nil, err
	}
	if args.Pillarenv != "" {
		return pillar, nil
	}
	// What is in memory lies beneath, so that a run's pillar= is there too.
	return merge.Merge(env.Pillar, pillar, "recurse", false)
}

func items(env *states.Env, args *itemsArgs) (any, error) { return compile(env, args) }

func item(env *states.Env, args *itemsArgs) (any, error) {
	pillar, err := current(env, args.Pillarenv, args.Saltenv)
	return lookup.Several(pillar, args.Keys, args.Extra), err
}

func raw(env *states.Env, args *struct{ Key, Unmask any }) (any, error) {
	if !value.Truth(args.Key) {
		return lookup.Plain(env.Pillar), nil
	}
	if found, ok := env.Pillar.Lookup(args.Key); ok {
		return found, nil
	}
	return value.NewDict(), nil
}

func ls(env *states.Env, args *itemsArgs) (any, error) {
	pillar, err := compile(env, args)
	return value.NewList(pillar.Keys()...), err
}

func obfuscate(env *states.Env, args *itemsArgs) (any, error) {
	pillar, err := compile(env, args)
	return typesOnly(pillar.DeepCopy()), err
}

func typesOnly(data any) any {
	if dict, ok := data.(*value.Dict); ok {
		for key, member := range dict.All() {
			dict.Set(key, typesOnly(member))
		}
		return dict
	}
	items, ok := value.AsItems(data)
	if !ok {
		return "<" + value.TypeName(data) + ">"
	}
	for i, item := range items {
		items[i] = typesOnly(item)
	}
	return data
}

type fileExistsArgs struct {
	Path    string `arg:",required"`
	Saltenv string
}

func fileExists(env *states.Env, args *fileExistsArgs) (any, error) {
	for saltenv, roots := range env.Opts.Child("pillar_roots").All() {
		if args.Saltenv != "" && args.Saltenv != saltenv {
			continue
		}
		for _, root := range value.Strs(value.OneOrMany(roots)) {
			if info, err := env.Host.Stat(filepath.Join(root, args.Path)); err == nil && info.Mode().IsRegular() {
				return true, nil
			}
		}
	}
	return false, nil
}
