package gaps

import (
	"slices"
	"strings"

	"formula/states"
)

// StateOnHost names a built-in state that Salt has for this host's distribution and formula does not. Or it is "".
func StateOnHost(env *states.Env, state *states.State) string {
	if state == nil || states.RegisteredState(state.Name) != state {
		return ""
	}
	var families []string
	switch moduleOf(state.Name) {
	case "pkg":
		families = otherPackageFamilies(env)
	case "pkgrepo":
		families = slices.DeleteFunc(otherPackageFamilies(env), func(family string) bool { return family != "Suse" })
	case "network":
		families = []string{"RedHat", "Suse"}
	case "apache_module":
		families = []string{"Suse"}
	}
	return onFamily(env, "the state "+state.Name, families)
}

// FunctionOnHost is like StateOnHost, for an execution function.
func FunctionOnHost(env *states.Env, function *states.Function) string {
	if function == nil || states.RegisteredFunction(function.Name) != function || function.Name == "pkg.version_cmp" {
		return ""
	}
	var families []string
	switch moduleOf(function.Name) {
	case "pkg":
		families = otherPackageFamilies(env)
	case "ip":
		families = []string{"RedHat", "Suse"}
	}
	return onFamily(env, "the function "+function.Name, families)
}

// otherPackageFamilies are those whose package manager only Salt has, unless the settings choose the manager.
func otherPackageFamilies(env *states.Env) []string {
	if env.Opts.Child("providers").Has("pkg") {
		return nil
	}
	return []string{"Alpine", "Arch", "Gentoo", "NILinuxRT", "Suse", "Void"}
}

func onFamily(env *states.Env, what string, families []string) string {
	if len(families) == 0 { // most modules, for which the grain need not be detected
		return ""
	}
	if family := env.Grains.Text("os_family"); slices.Contains(families, family) {
		return what + " on " + family
	}
	return ""
}

func moduleOf(name string) string {
	module, _, _ := strings.Cut(name, ".")
	return module
}
