// Package data is a small store of values that outlives a run.
package data

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"formula/jinja/value"
	"formula/jinja/yaml"
	"formula/states"
	"formula/states/host"
)

type keyArgs struct {
	Key     any `arg:",required"`
	Default any
}

type updateArgs struct {
	Key   any `arg:",required"`
	Value any `arg:",required"`
}

func init() {
	reader("data.load", "Returns the whole data store.", func(store *value.Dict, _ *states.NoArgs) any { return store })
	reader("data.keys", "Lists the keys of the data store.", func(store *value.Dict, _ *states.NoArgs) any { return value.NewList(store.Keys()...) })
	reader("data.has_key", "Says whether the data store has a key.", func(store *value.Dict, args *keyArgs) any { return store.Has(args.Key) })
	reader("data.get", "Returns a value from the data store, or a default.", get)
	writer("data.update", "Puts a value in the data store.", func(store *value.Dict, args *updateArgs) any {
		store.Set(args.Key, args.Value)
		return true
	})
	writer("data.pop", "Takes a value out of the data store.", func(store *value.Dict, args *keyArgs) any {
		defer store.Delete(args.Key)
		return get(store, args)
	})
	writer("data.clear", "Empties the data store.", func(store *value.Dict, _ *states.NoArgs) any {
		store.Clear()
		return true
	})
}

func get(store *value.Dict, args *keyArgs) any {
	if found, ok := store.Lookup(args.Key); ok {
		return found
	}
	return args.Default
}

func reader[P any](name, doc string, read func(*value.Dict, P) any) {
	states.RegisterFunction(name, doc, func(env *states.Env, args P) (any, error) {
		store, err := Load(env)
		return read(store, args), err
	})
}

func writer[P any](name, doc string, change func(*value.Dict, P) any) {
	states.RegisterFunction(name, doc, func(env *states.Env, args P) (result any, err error) {
		err = Change(env, func(store *value.Dict) { result = change(store, args) })
		return result, err
	})
}

func storePath(env *states.Env) string {
	return filepath.Join(env.Opts.Text("cachedir"), "datastore.yaml")
}

// Load reads the store.
func Load(env *states.Env) (*value.Dict, error) {
	content, err := os.ReadFile(storePath(env))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	data, err := yaml.Load(string(content), yaml.LoadOptions{File: storePath(env), Unordered: true})
	store, _ := data.(*value.Dict)
	return store.Copy(), err
}

type storeLock struct{ sync.Mutex }

// Change reads the store, changes it and writes it back, for its owner's eyes alone.
func Change(env *states.Env, change func(store *value.Dict)) error {
	lock := states.Kept[storeLock](env.Run)
	lock.Lock()
	defer lock.Unlock()
	store, err := Load(env)
	if err != nil {
		return err
	}
	change(store)
	text, err := yaml.Dump(store, yaml.DumpOptions{Flow: yaml.Block, Unsorted: true})
	if err != nil {
		return err
	}
	w := env.Writer()
	if err := w.MakeDirs(filepath.Dir(storePath(env)), host.Attributes{}); err != nil {
		return err
	}
	return w.WriteFile(storePath(env), strings.NewReader(text), host.Attributes{Mode: new(fs.FileMode(0o600))})
}
