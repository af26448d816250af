package config

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"formula/states"
)

type sdbArgs struct {
	URI    any `arg:"uri,required"`
	Strict bool
}

func init() {
	states.RegisterFunction("sdb.get", "Returns the environment variable that an sdb:// URL names, and any other value as it is.",
		func(env *states.Env, args *sdbArgs) (any, error) { return resolve(env, args.URI, args.Strict) })
}

// resolve follows sdb://PROFILE/KEY. Unless strict, what names no profile stands for itself.
func resolve(env *states.Env, v any, strict bool) (any, error) {
	text, _ := v.(string)
	location, isURL := strings.CutPrefix(text, "sdb://")
	if !isURL && !strict {
		return v, nil
	}
	name, key, _ := strings.Cut(location, "/")
	driver := cmp.Or(env.Opts.Child(name), env.Pillar.Child(name)).Text("driver")
	switch {
	case !isURL || key == "" || driver == "":
		if strict {
			return nil, errors.New("sdb.get needs sdb://PROFILE/KEY, with a profile that is in the configuration")
		}
		return v, nil
	case driver != "env":
		return nil, fmt.Errorf("the sdb profile '%s' has the driver '%s', and formula supports only 'env'", name, driver)
	}
	if found, ok := env.Host.LookupEnv(key); ok {
		return found, nil
	}
	return nil, nil
}
