package npm

import (
	"strconv"

	"formula/jinja/bind"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/tool"
)

type caller struct {
	Runas string
	Env   any
}

func (c caller) in(env *states.Env, dir string) client {
	return client{env: env, dir: dir, user: c.Runas, variables: c.Env}
}

type installCall struct {
	Pkg      string
	Pkgs     []string
	Dir      string
	Runas    string
	Registry string
	Env      any
	DryRun   bool
	Silent   bind.Ignored // npm's errors are always kept
}

type uninstallCall struct {
	Pkg string `arg:",required"`
	Dir string
	caller
}

type listCall struct {
	Pkg string
	Dir string
	caller
	Depth *int
}

type cacheCall struct {
	Path string
	caller
}

type cleanCall struct {
	cacheCall
	Force bool
}

func init() {
	states.RegisterFunction("npm.list", "Describes each installed Node.js package.", list)
	states.RegisterFunction("npm.cache_list", "Returns npm's list of what it has cached.", listCache)
	states.RegisterFunction("npm.cache_path", "Returns the folder of npm's cache.", cachePath)
	states.RegisterAction("npm.install", "Installs Node.js packages, and returns npm's report.", install)
	states.RegisterAction("npm.uninstall", "Removes a Node.js package, and says whether that worked.", uninstall)
	states.RegisterAction("npm.cache_clean", "Empties npm's cache, and says whether that worked.", cleanCache)
}

func list(env *states.Env, a *listCall) (any, error) {
	var flags []string
	if a.Depth != nil {
		flags = []string{"--depth=" + strconv.Itoa(*a.Depth)}
	}
	return a.in(env, a.Dir).list(flags, tool.FlagIf(a.Pkg != "", a.Pkg)...)
}

func listCache(env *states.Env, a *cacheCall) (any, error) {
	exit, err := a.in(env, "").run(env.Host.Ask, []string{"cache", "ls"}, tool.FlagIf(a.Path != "", a.Path)...)
	return exit.Stdout, failure(exit, err)
}

func cachePath(env *states.Env, a *caller) (any, error) {
	exit, err := a.in(env, "").run(env.Host.Ask, []string{"config", "get", "cache"})
	return exit.Stdout, failure(exit, err)
}

func install(env *states.Env, w host.Writer, a *installCall) (any, error) {
	if a.Pkg != "" {
		a.Pkgs = []string{a.Pkg}
	}
	npm := client{env: env, dir: a.Dir, user: a.Runas, registry: a.Registry, variables: a.Env}
	return npm.install(w.Run, tool.FlagIf(a.DryRun, dryRun...), a.Pkgs...)
}

// succeeded reports an outcome as Salt does: as a boolean, with the reason in the log.
func succeeded(env *states.Env, err error) bool {
	if err != nil {
		env.Log.Error(err.Error())
	}
	return err == nil
}

func uninstall(env *states.Env, w host.Writer, a *uninstallCall) (any, error) {
	return succeeded(env, a.in(env, a.Dir).uninstall(w, a.Pkg)), nil
}

func cleanCache(env *states.Env, w host.Writer, a *cleanCall) (any, error) {
	command := append([]string{"cache", "clean"}, tool.FlagIf(a.Force, "--force")...)
	exit, err := a.in(env, "").run(w.Run, command, tool.FlagIf(a.Path != "", a.Path)...)
	return succeeded(env, failure(exit, err)), nil
}
