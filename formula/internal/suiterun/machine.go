package suiterun

import (
	"strings"

	"formula/jinja/value"
	"formula/states"
)

// freshMachine answers questions about packages for a made-up platform, as one that has none.
// It does so where this machine cannot answer for that platform, or always.
type freshMachine struct {
	states.Modules
	always bool
}

func (m freshMachine) Function(env *states.Env, name string) (*states.Function, error) {
	function, err := m.Modules.Function(env, name)
	answer := answerWithNoPackages(name)
	if err != nil || answer == nil {
		return function, err
	}
	wrapped := *function
	wrapped.Call = func(env *states.Env, args value.Args) (any, error) {
		if !m.always {
			if result, err := function.Call(env, args); err == nil {
				return result, nil
			}
		}
		return answer(value.Strs(args.Positional)), nil
	}
	return &wrapped, nil
}

func answerWithNoPackages(function string) func(names []string) any {
	switch function {
	case "pkg.version", "pkg.latest_version", "pkg.available_version":
		return noVersions
	case "pkg.list_pkgs":
		return func([]string) any { return value.NewDict() }
	}
	return nil
}

func noVersions(names []string) any {
	if len(names) == 1 && !strings.Contains(names[0], "*") {
		return ""
	}
	versions := value.NewDict()
	for _, name := range names {
		if !strings.Contains(name, "*") {
			versions.Set(name, "")
		}
	}
	return versions
}
