package test

import (
	"cmp"
	"slices"
	"strings"

	"formula/states"
	"formula/states/internal/service"
)

type providerArgs struct {
	Module string `arg:",required"`
}

func init() {
	states.RegisterFunction("test.provider", "Names the module that Salt would load for a name such as service or pkg.",
		provider)
}

var packageProviders = map[string]string{
	"Debian": "aptpkg", "RedHat": "yumpkg", "Suse": "zypperpkg",
	"Alpine": "apkpkg", "Arch": "pacmanpkg", "Gentoo": "ebuildpkg",
}

// otherProviders are the modules whose file in Salt has another name than they do.
var otherProviders = map[string]string{
	"cmd": "cmdmod", "debconf": "debconfmod", "etcd": "etcd_mod", "group": "groupadd", "ini": "ini_manage",
	"kubernetes": "kubernetesmod", "locale": "localemod", "log": "logmod", "random": "mod_random",
	"shadow": "linux_shadow", "sys": "sysmod", "sysctl": "linux_sysctl", "user": "useradd",
}

func provider(env *states.Env, args *providerArgs) (any, error) {
	inModule := func(function string) bool { return strings.HasPrefix(function, args.Module+".") }
	switch {
	case args.Module == "service":
		return service.SaltProvider(env), nil
	case args.Module == "pkg":
		return packageProviders[env.Grains.Text("os_family")], nil
	case slices.ContainsFunc(env.Modules.FunctionNames(env), inModule):
		return cmp.Or(otherProviders[args.Module], args.Module), nil
	}
	return "", nil
}
