package top

import (
	"fmt"
	"slices"

	"formula/formula/internal/reclass"
	"formula/jinja/value"
	"formula/states"
)

// addExternal adds the states that the master_tops setting gives this host.
func addExternal(env *states.Env, chosen *value.Dict) error {
	for name, settings := range env.Opts.Child("master_tops").All() {
		if name != "reclass" {
			return fmt.Errorf("the master_tops source '%s' is not supported", value.Str(name))
		}
		saltenv, applications, err := reclass.Top(env, settings)
		if err != nil {
			return fmt.Errorf("master_tops reclass: %w", err)
		}
		if only := env.Opts.Text("saltenv"); only != "" && saltenv != only {
			continue
		}
		first, second := value.OneOrMany(chosen.Get(saltenv)), value.ListOf(applications).Items
		if env.Opts.Flag("master_tops_first") {
			first, second = second, first
		}
		second = slices.DeleteFunc(second, func(sls any) bool { return value.Index(first, sls) >= 0 })
		chosen.Set(saltenv, value.NewList(append(first, second...)...))
	}
	return nil
}
