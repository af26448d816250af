package engine

import (
	"slices"
	"strings"

	"formula/formula/internal/engine/runner"
	"formula/formula/internal/problem"
	"formula/jinja/diag"
	"formula/jinja/value"
	"formula/states"
)

// Selection says which SLS files to compile.
type Selection struct {
	// SLS are names or globs. They count only if Top is not set.
	SLS []string

	// Top takes the SLS files that the top file gives the host.
	Top bool
	// TopFile names another top file than the configured one.
	TopFile string
	// Whitelist, unless it is empty, keeps only these of the top file's.
	Whitelist []string
	// SyncModules loads a formula's own modules once the top file is read, as state.highstate does.
	SyncModules bool

	// Exclude adds to the exclude declarations. An item is an SLS glob, {"sls": glob} or {"id": ID}.
	Exclude []any
}

// Select picks those SLS names, or with none the top file.
func Select(sls []string) Selection { return Selection{SLS: sls, Top: len(sls) == 0} }

// whitelisted applies the whitelist to the top file's matches.
func (s Selection) whitelisted(matches *value.Dict) *value.Dict {
	if len(s.Whitelist) == 0 {
		return matches
	}
	isUnlisted := func(name string) bool { return !slices.Contains(s.Whitelist, name) }
	kept := value.NewDict()
	for saltenv, names := range matches.All() {
		kept.Set(saltenv, value.ListOf(slices.DeleteFunc(value.Strs(value.OneOrMany(names)), isUnlisted)))
	}
	return kept
}

// CheckEnabled returns a problem for each part of the selection that state.disable has switched off on the host.
func (s Selection) CheckEnabled(env *states.Env) error {
	names := s.SLS
	if s.Top && s.TopFile == "" {
		names = []string{"highstate"}
	}
	var problems problem.List
	for _, entry := range DisabledNames(env) {
		folder, _, _ := strings.Cut(entry, ".")
		for _, name := range names {
			isBelow := strings.Contains(entry, ".*") && strings.HasPrefix(name, folder+".")
			if name == entry || isBelow {
				const format = `The state file "%s" is currently disabled; state.enable %s allows it again.`
				problems = append(problems, problem.Errorf(problem.Disabled, diag.Position{}, format, name, entry))
			}
		}
	}
	return problems.Err()
}

// DisabledNames returns what state.disable has switched off. An entry x.* covers all below x.
func DisabledNames(env *states.Env) []string {
	items, _ := value.AsItems(env.Grains.Get(runner.DisabledGrain))
	return value.Strs(items)
}
