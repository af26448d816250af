package data

import (
	"formula/jinja/value"
	"formula/jinja/yaml"
	"formula/states"
)

type keyArgs struct {
	Key     any `arg:",required"`
	Default any
}

type updateArgs struct {
	Key   any `arg:",required"`
	Value any `arg:",required"`
}

type swapArgs struct {
	updateArgs
	OldValue any `arg:",required"`
}

type dumpArgs struct {
	NewData any `arg:",required"`
}

func init() {
	registerReader("data.load", "Returns the whole data store.", whole)
	registerReader("data.items", "Is another name for data.load.", whole)
	registerReader("data.keys", "Lists the keys of the data store.", keys)
	registerReader("data.values", "Lists the values of the data store.", values)
	registerReader("data.has_key", "Says whether the data store has a key.", hasKey)
	registerReader("data.get", "Returns the value of a key in the data store, or those of a list of keys.", get)
	registerWriter("data.update", "Puts a value in the data store.", update)
	registerWriter("data.cas", "Replaces a value in the data store, if it is still the old one.", swap)
	registerWriter("data.pop", "Takes a value out of the data store.", pop)
	registerWriter("data.dump", "Replaces the whole data store.", dump)
	registerWriter("data.clear", "Empties the data store.", empty)
}

func registerReader[P any](name, doc string, read func(*value.Dict, P) any) {
	states.RegisterFunction(name, doc, func(env *states.Env, args P) (any, error) {
		store, err := Load(env)
		return read(store, args), err
	})
}

func registerWriter[P any](name, doc string, change func(*value.Dict, P) any) {
	states.RegisterFunction(name, doc, func(env *states.Env, args P) (result any, err error) {
		err = Change(env, func(store *value.Dict) { result = change(store, args) })
		return result, err
	})
}

func whole(store *value.Dict, _ *states.NoArgs) any { return store }
func keys(store *value.Dict, _ *states.NoArgs) any  { return value.NewList(store.Keys()...) }
func hasKey(store *value.Dict, args *keyArgs) any   { return store.Has(args.Key) }

func values(store *value.Dict, _ *states.NoArgs) any {
	all := value.NewList()
	for _, v := range store.All() {
		all.Append(v)
	}
	return all
}

func valueOr(store *value.Dict, key, fallback any) any {
	if found, ok := store.Lookup(key); ok {
		return found
	}
	return fallback
}

// get leaves the absent keys of a list out, unless there is a default.
func get(store *value.Dict, args *keyArgs) any {
	wanted, isList := value.AsItems(args.Key)
	if !isList {
		return valueOr(store, args.Key, args.Default)
	}
	found := value.NewList()
	for _, key := range wanted {
		if store.Has(key) || args.Default != nil {
			found.Append(valueOr(store, key, args.Default))
		}
	}
	return found
}

func update(store *value.Dict, args *updateArgs) any {
	store.Set(args.Key, args.Value)
	return true
}

func swap(store *value.Dict, args *swapArgs) any {
	current, found := store.Lookup(args.Key)
	if !found || !value.Equal(current, args.OldValue) {
		return false
	}
	return update(store, &args.updateArgs)
}

func pop(store *value.Dict, args *keyArgs) any {
	defer store.Delete(args.Key)
	return valueOr(store, args.Key, args.Default)
}

// dump takes a dict, or the text of one.
func dump(store *value.Dict, args *dumpArgs) any {
	given := args.NewData
	if text, isText := value.AsText(given); isText {
		given, _ = yaml.Load(text, yaml.LoadOptions{}) // what does not parse is no dict
	}
	replacement, isDict := given.(*value.Dict)
	if isDict {
		store.Clear()
		store.Update(replacement)
	}
	return isDict
}

func empty(store *value.Dict, _ *states.NoArgs) any {
	store.Clear()
	return true
}
