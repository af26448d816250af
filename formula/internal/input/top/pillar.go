package top

import (
	"cmp"
	"slices"
	"strconv"

	"formula/jinja/value"
	"formula/states"
)

// Choice is what the pillar top files give a host in one environment.
type Choice struct {
	Saltenv  string
	Names    []string        // may be globs
	Optional map[string]bool // named under ignore_missing
}

// Pillar reads the top files of env.Files, the pillar roots. A pillarenv narrows it to that environment.
func Pillar(env *states.Env, pillarenv string) ([]Choice, error) {
	saltenvs := environments(env)
	if pillarenv != "" {
		saltenvs = []string{pillarenv}
	} else if env.Opts.Text("pillar_source_merging_strategy") == "none" {
		saltenvs = []string{cmp.Or(env.Opts.Text("saltenv"), "base")}
	}
	var sections []section
	for _, saltenv := range saltenvs {
		more, err := read(env, saltenv, env.Opts.Text("state_top"))
		if err != nil {
			return nil, err
		}
		sections = append(sections, more...)
	}
	if pillarenv != "" {
		sections = sectionsFor(pillarenv, sections)
	}
	var choices []Choice
	for _, s := range combine(sections, keepLater) {
		choice, err := choosePillar(env, s)
		if err != nil {
			return nil, err
		}
		choices = append(choices, choice)
	}
	return choices, nil
}

func choosePillar(env *states.Env, s section) (Choice, error) {
	slices.SortStableFunc(s.targets, func(a, b target) int { return cmp.Compare(a.order(), b.order()) })
	choice := Choice{Saltenv: s.saltenv, Optional: map[string]bool{}}
	seen := map[string]bool{}
	for _, t := range s.targets {
		matched, err := t.matches(env)
		if err != nil {
			return choice, err
		}
		optional := value.Truth(t.option("ignore_missing"))
		for _, item := range t.items {
			name, isName := item.(string)
			if isName && optional {
				choice.Optional[name] = true
			}
			if isName && matched && !seen[name] {
				seen[name] = true
				choice.Names = append(choice.Names, name)
			}
		}
	}
	return choice, nil
}

// order is 0 unless the target gives a number.
func (t target) order() int {
	order, _ := strconv.Atoi(value.Str(t.option("order")))
	return order
}
