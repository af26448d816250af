package top

import (
	"cmp"
	"fmt"
	"slices"

	"formula/formula/internal/trace"
	"formula/jinja/value"
	"formula/states"
)

// States returns the SLS names that the state top files give this host, by environment.
// The file defaults to the state_top setting. The saltenv setting narrows it to one environment.
func States(env *states.Env, file string) (*value.Dict, error) {
	sections, err := mergeStateTops(env, cmp.Or(file, env.Opts.Text("state_top")))
	if err != nil {
		return nil, err
	}
	chosen := value.NewOrdered()
	for _, s := range sections {
		if only := env.Opts.Text("saltenv"); only != "" && s.saltenv != only {
			continue
		}
		if err := choose(env, s, chosen); err != nil {
			return nil, err
		}
	}
	return chosen, addExternal(env, chosen)
}

func stateTopEnvironments(env *states.Env) []string {
	if only := cmp.Or(env.Opts.Text("saltenv"), env.Opts.Text("state_top_saltenv")); only != "" {
		return []string{only}
	}
	if order := value.Strs(value.OneOrMany(env.Opts.Get("env_order"))); len(order) > 0 {
		return order
	}
	return environments(env)
}

// mergeStateTops reads each environment's top file, and combines them as top_file_merging_strategy says.
func mergeStateTops(env *states.Env, file string) ([]section, error) {
	saltenvs := stateTopEnvironments(env)
	tops := map[string][]section{}
	for _, saltenv := range saltenvs {
		var err error
		tops[saltenv], err = read(env, saltenv, file)
		if err != nil {
			return nil, err
		}
	}
	var kept []section
	switch strategy := env.Opts.Text("top_file_merging_strategy"); strategy {
	case "merge":
		// Base's file is kept whole. Another's counts only for its own environment, and only if base's is silent on it.
		kept = tops["base"]
		for _, saltenv := range saltenvs {
			own := sectionsFor(saltenv, tops[saltenv])
			if len(own) > 0 && len(sectionsFor(saltenv, kept)) == 0 {
				kept = append(kept, own[0])
			}
		}
	case "same":
		for _, saltenv := range saltenvs {
			own := tops[saltenv]
			if len(own) == 0 {
				own = tops[env.Opts.Text("default_top")]
			}
			kept = append(kept, sectionsFor(saltenv, own)...)
		}
	case "merge_all":
		for _, saltenv := range saltenvs {
			kept = append(kept, tops[saltenv]...)
		}
		return combine(kept, keepBoth), nil
	default:
		return nil, fmt.Errorf("unknown top_file_merging_strategy '%s'; choose merge, same or merge_all", strategy)
	}
	return combine(kept, keepLater), nil
}

func sectionsFor(saltenv string, sections []section) []section {
	return slices.DeleteFunc(slices.Clone(sections), func(s section) bool { return s.saltenv != saltenv })
}

func keepBoth(earlier, later target) target {
	earlier.items = slices.Clone(earlier.items)
	for _, item := range later.items {
		if value.Index(earlier.items, item) < 0 {
			earlier.items = append(earlier.items, item)
		}
	}
	return earlier
}

// choose adds the items of the section's matching targets to chosen.
func choose(env *states.Env, s section, chosen *value.Dict) error {
	for _, t := range s.targets {
		matched, err := t.matches(env)
		if err != nil {
			return err
		}
		if !matched {
			continue
		}
		add(chosen, s.saltenv)
		for _, item := range t.items {
			if err := chooseItem(env, s.saltenv, t, item, chosen); err != nil {
				return err
			}
		}
	}
	return nil
}

// chooseItem takes an SLS name, {saltenv: name}, or {subfilter: more targets}.
func chooseItem(env *states.Env, saltenv string, t target, item any, chosen *value.Dict) error {
	options, isDict := item.(*value.Dict)
	if !isDict && item != nil {
		add(chosen, saltenv, value.Str(item))
		if log := trace.Of(env.Run); log != nil {
			log.Chosen = append(log.Chosen, trace.Choice{SLS: value.Str(item), Target: t.expression, At: t.at})
		}
	}
	for key, v := range options.All() {
		if key == "subfilter" {
			nested, err := parseSection(saltenv, v, t.at.File)
			if err != nil {
				return err
			}
			return choose(env, nested, chosen)
		}
		if other := value.Str(key); slices.Contains(environments(env), other) {
			add(chosen, other, value.Str(v))
		}
	}
	return nil
}

func add(chosen *value.Dict, saltenv string, names ...any) {
	if !chosen.Has(saltenv) {
		chosen.Set(saltenv, value.NewList())
	}
	chosen.Get(saltenv).(*value.List).Append(names...)
}
