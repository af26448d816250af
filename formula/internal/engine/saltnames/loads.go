package saltnames

import (
	"errors"
	"slices"
	"strings"

	"formula/jinja/merge"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

// ErrOnlyInSalt is in the Reason of a states.NotFoundError for a name that Salt has.
var ErrOnlyInSalt = errors.New("Salt has it and formula does not; --with-salt hands it to an installed Salt")

// IsOnlyInSalt says whether err is about a state or function that Salt has and formula does not.
func IsOnlyInSalt(err error) bool {
	missing, ok := errors.AsType[*states.NotFoundError](err)
	return ok && errors.Is(missing.Reason, ErrOnlyInSalt)
}

// Exists gives Salt's answer to `name in salt` on this host, from the error of looking that function up.
// Any error but that of a missing name means that the function is there, and cannot be run.
func Exists(env *states.Env, name string, lookup error) bool {
	if lookup == nil {
		return !needsAbsentProgram(env, name)
	}
	if IsOnlyInSalt(lookup) {
		return Loads(env, name)
	}
	return !errors.As(lookup, new(*states.NotFoundError))
}

// Loads says whether Salt 3006 would load a function, or a whole module, on this host.
func Loads(env *states.Env, name string) bool {
	return slices.ContainsFunc(conditionsOf(name), func(conditions string) bool {
		for condition := range strings.SplitSeq(conditions, ",") {
			if !holds(env, condition) {
				return false
			}
		}
		return true
	})
}

// needsAbsentProgram finds a built-in function that Salt would not load, since its program is not installed.
// Formulas ask for such a function to learn whether the program is there yet.
func needsAbsentProgram(env *states.Env, name string) bool {
	conditions := conditionsOf(name)
	needsNoProgram := func(condition string) bool { return !strings.Contains(condition, "run=") }
	if states.RegisteredFunction(name) == nil || len(conditions) == 0 || slices.ContainsFunc(conditions, needsNoProgram) {
		return false
	}
	return !Loads(env, name)
}

// libraryFolders are where Salt's Python finds libraries: that of Salt's own packages, and the system's.
var libraryFolders = []string{
	"/opt/saltstack/salt/extras-*", "/opt/saltstack/salt/lib/python3*/site-packages",
	"/usr/lib*/python3*/*-packages", "/usr/local/lib*/python3*/*-packages",
}

// holds tries a condition: "always", "never", or KIND=A|B, which holds if it does for A or for B.
func holds(env *states.Env, condition string) bool {
	kind, choices, _ := strings.Cut(condition, "=")
	return slices.ContainsFunc(strings.Split(choices, "|"), func(choice string) bool {
		switch kind {
		case "family":
			return env.Grains.Text("os_family") == choice
		case "run":
			return env.Host.Which(choice) != ""
		case "path":
			return len(host.Glob(choice)) > 0
		case "import":
			return slices.ContainsFunc(libraryFolders, func(folder string) bool {
				return len(host.Glob(folder+"/"+choice))+len(host.Glob(folder+"/"+choice+".*")) > 0
			})
		case "setting":
			inSettings, _ := merge.Traverse(env.Opts, choice, ":")
			inPillar, _ := merge.Traverse(env.Pillar, choice, ":")
			return value.Truth(inSettings) || value.Truth(inPillar)
		}
		return kind == "always"
	})
}
