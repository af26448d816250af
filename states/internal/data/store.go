// Package data is a small store of values that outlives a run.
package data

import (
	"errors"
	"io/fs"
	"strings"
	"sync"

	"formula/jinja/value"
	"formula/jinja/yaml"
	"formula/states"
)

// The store is formula's own, and no part of the machine's state.
func storePath(env *states.Env) string { return env.Cache().Path("datastore.yaml") }

// Load reads the store.
func Load(env *states.Env) (*value.Dict, error) {
	content, err := env.Host.ReadFile(storePath(env))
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
	return env.Cache().Store(storePath(env), strings.NewReader(text))
}
