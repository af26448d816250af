package grains

import (
	"cmp"
	"fmt"
	"slices"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/lookup"
)

func init() {
	states.RegisterAction("grains.append", "Adds a value, or each of a list of values, to a grain that is a list.",
		appendValue)
	states.RegisterAction("grains.remove", "Removes a value from a grain that is a list.", removeValue)
}

// storeList replaces the grain at path, and returns the top-level grain that holds it.
func storeList(env *states.Env, w host.Writer, path, delimiter string, items []any) (*value.Dict, error) {
	change := assignment{path: path, delimiter: cmp.Or(delimiter, ":"), value: value.NewList(items...), force: true}
	result, err := change.carryOut(env, w)
	return result.Changes.Copy(), err
}

// spread is the items of a list, or any other value alone.
func spread(v any) []any {
	if list, ok := v.(*value.List); ok {
		return list.Items
	}
	return []any{v}
}

func without(items []any, index int) []any { return slices.Concat(items[:index], items[index+1:]) }

type appendArgs struct {
	Key       string `arg:",required"`
	Val       any    `arg:",required"`
	Convert   bool
	Delimiter string `default:":"`
}

func appendValue(env *states.Env, w host.Writer, args *appendArgs) (any, error) {
	grain := lookup.Get(env.Grains, args.Key, args.Delimiter, value.NewList())
	if _, isList := grain.(*value.List); !isList && !args.Convert {
		return fmt.Sprintf("The key %s is not a valid list", args.Key), nil
	}
	items := value.OneOrMany(grain)
	if value.Index(items, args.Val) >= 0 {
		return fmt.Sprintf("The val %s was already in the list %s", value.Str(args.Val), args.Key), nil
	}
	return storeList(env, w, args.Key, args.Delimiter, slices.Concat(items, spread(args.Val)))
}

type removeArgs struct {
	Key       string `arg:",required"`
	Val       any    `arg:",required"`
	Delimiter string `default:":"`
}

func removeValue(env *states.Env, w host.Writer, args *removeArgs) (any, error) {
	list, isList := lookup.Get(env.Grains, args.Key, args.Delimiter, value.NewList()).(*value.List)
	if !isList {
		return fmt.Sprintf("The key %s is not a valid list", args.Key), nil
	}
	index := value.Index(list.Items, args.Val)
	if index < 0 {
		return fmt.Sprintf("The val %s was not in the list %s", value.Str(args.Val), args.Key), nil
	}
	return storeList(env, w, args.Key, args.Delimiter, without(list.Items, index))
}
