package grains

import (
	"slices"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/internal/shared/lookup"
)

func init() {
	states.RegisterFunction("grains.get", "Returns the grain at a path such as a:b:0, or a default.", get)
	states.RegisterFunction("grains.fetch", "Is another name for grains.get.", get)
	states.RegisterFunction("grains.has_value", "Says whether there is a grain at a path.", hasValue)
	states.RegisterFunction("grains.equals", "Says whether a grain has the same text as a value.", equals)
	states.RegisterFunction("grains.item", "Returns a dict of the grains named.", item)
	states.RegisterFunction("grains.items", "Returns every grain.", items)
	states.RegisterFunction("grains.ls", "Lists the names of the grains.", ls)
	states.RegisterFunction("grains.filter_by", "Picks the entry of a table whose key matches a grain.", filterBy)
}

type getArgs struct {
	Key       any `arg:",required"`
	Default   bind.Optional
	Delimiter string `default:":"`
	Ordered   bind.Ignored
}

func get(env *states.Env, args *getArgs) (any, error) {
	return lookup.Get(env.Grains, args.Key, args.Delimiter, lookup.Or(args.Default, "")), nil
}

type keyArgs struct {
	Key any `arg:",required"`
}

func hasValue(env *states.Env, args *keyArgs) (any, error) {
	_, found := lookup.Find(env.Grains, args.Key, ":")
	return found, nil
}

type equalsArgs struct {
	Key   any `arg:",required"`
	Value any `arg:",required"`
}

func equals(env *states.Env, args *equalsArgs) (any, error) {
	return value.Str(args.Value) == value.Str(lookup.Get(env.Grains, args.Key, ":", "")), nil
}

type itemArgs struct {
	Keys     []any `arg:",rest"`
	Sanitize bool
	Extra    *value.Dict `arg:",extra"`
}

func item(env *states.Env, args *itemArgs) (any, error) {
	return sanitized(lookup.Several(env.Grains, args.Keys, args.Extra), args.Sanitize), nil
}

func items(env *states.Env, args *struct{ Sanitize bool }) (any, error) {
	return sanitized(lookup.Plain(env.Grains), args.Sanitize), nil
}

// sanitized hides the grains that identify the host.
func sanitized(grains *value.Dict, wanted bool) *value.Dict {
	if !wanted {
		return grains
	}
	serial := grains.Text("serialnumber")
	shown := len(serial) * 3 / 4
	for name, mask := range map[string]string{
		"serialnumber": serial[:shown] + strings.Repeat("X", len(serial)-shown), "domain": "DOMAINNAME",
		"fqdn": "MINION.DOMAINNAME", "id": "MINION.DOMAINNAME",
		"host": "MINION", "localhost": "MINION", "nodename": "MINION",
	} {
		if grains.Has(name) {
			grains.Set(name, mask)
		}
	}
	return grains
}

func ls(env *states.Env, _ *states.NoArgs) (any, error) {
	return value.ListOf(slices.Sorted(slices.Values(env.Grains.Names()))), nil
}

type filterByArgs struct {
	LookupDict any    `arg:",required"`
	Grain      string `default:"os_family"`
	lookup.Choice
}

func filterBy(env *states.Env, args *filterByArgs) (any, error) {
	return args.From(args.LookupDict, env.Grains, args.Grain), nil
}
