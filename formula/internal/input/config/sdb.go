package config

import (
	"fmt"
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states"
)

// The drivers are followed in rounds, since the profile of one may itself need another: Vault's token is often in the
// environment. The site's own come last, since their files may be behind a password. "" stands for every driver.
var (
	BuiltInDrivers = []string{"env", "yaml", "vault"}
	SiteDrivers    = []string{""}
)

// ResolveSDB replaces each sdb:// address in env.Opts by the value that it names. It changes no nested data in place,
// since other runs may share that. An address whose profile is not among the settings stays: pillar may have it.
func ResolveSDB(env *states.Env, drivers []string) (err error) {
	defer value.Catch(&err)
	names := slices.DeleteFunc(env.Opts.Names(), func(name string) bool {
		return !holdsAddress(&value.Walk{}, env.Opts.Get(name))
	})
	for _, driver := range drivers {
		for _, name := range names {
			resolved, err := resolveIn(env, value.DeepCopy(env.Opts.Get(name)), driver)
			if err != nil {
				return fmt.Errorf("the setting '%s': %w", name, err)
			}
			env.Opts.Set(name, resolved)
		}
	}
	return nil
}

func holdsAddress(walk *value.Walk, data any) bool {
	var members []any
	switch data := data.(type) {
	case string:
		return strings.HasPrefix(data, "sdb://")
	case *value.List:
		members = data.Items
	case *value.Dict:
		for _, member := range data.All() {
			members = append(members, member)
		}
	}
	walk.Enter(len(members))
	defer walk.Leave()
	return slices.ContainsFunc(members, func(member any) bool { return holdsAddress(walk, member) })
}

// resolveIn follows the addresses of one driver, or of all. Lists and mappings change in place.
func resolveIn(env *states.Env, data any, driver string) (any, error) {
	switch data := data.(type) {
	case string:
		address, isAddress := strings.CutPrefix(data, "sdb://")
		profile, _, _ := strings.Cut(address, "/")
		given := env.Opts.Child(profile).Text("driver")
		if isAddress && given != "" && (driver == "" || driver == given) {
			return states.RegisteredFunction("sdb.get").Call(env, value.Positional(data))
		}
	case *value.List:
		for i, item := range data.Items {
			resolved, err := resolveIn(env, item, driver)
			if err != nil {
				return nil, err
			}
			data.Items[i] = resolved
		}
	case *value.Dict:
		for key, member := range data.All() {
			resolved, err := resolveIn(env, member, driver)
			if err != nil {
				return nil, err
			}
			data.Set(key, resolved)
		}
	}
	return data, nil
}
