package top

import (
	"fmt"
	"slices"

	"formula/formula/internal/input/reclass"
	"formula/formula/internal/input/saltclass"
	"formula/jinja/value"
	"formula/states"
)

// Resolved is the master_tops source whose settings are its answer: saltenv -> SLS names.
// A controller passes it to a host, which cannot read the controller's own sources.
const Resolved = "resolved"

// External returns the states that the master_tops setting gives this host, by environment.
func External(env *states.Env) (*value.Dict, error) {
	given := value.NewDict()
	sources := env.Opts.Child("master_tops")
	for _, name := range sources.Names() {
		switch name {
		case Resolved:
			given.Update(sources.Child(name))
		case "reclass":
			saltenv, applications, err := reclass.Top(env, sources.Get(name))
			if err != nil {
				return nil, fmt.Errorf("master_tops reclass: %w", err)
			}
			given.Set(saltenv, value.ListOf(applications))
		case "saltclass":
			saltenv, names, err := saltclass.Top(env, sources.Get(name))
			if err != nil {
				return nil, fmt.Errorf("master_tops saltclass: %w", err)
			}
			given.Set(saltenv, value.ListOf(names))
		default:
			return nil, fmt.Errorf("the master_tops source '%s' is not supported", name)
		}
	}
	return given, nil
}

// addExternal adds the states of master_tops to those that the top files chose.
func addExternal(env *states.Env, chosen *value.Dict) error {
	given, err := External(env)
	for _, saltenv := range given.Names() {
		if only := env.Opts.Text("saltenv"); only != "" && saltenv != only {
			continue
		}
		first := value.OneOrMany(chosen.Get(saltenv))
		second := value.OneOrMany(given.Get(saltenv))
		if env.Opts.Flag("master_tops_first") {
			first, second = second, first
		}
		second = slices.DeleteFunc(slices.Clone(second), func(sls any) bool { return value.Index(first, sls) >= 0 })
		chosen.Set(saltenv, value.NewList(slices.Concat(first, second)...))
	}
	return err
}
