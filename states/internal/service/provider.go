package service

import (
	"fmt"
	"os"
	"strings"

	"formula/states"
	"formula/states/host"
)

// provider is an init system. Where a change reports false, the init system refused it and its words are in the log.
type provider interface {
	// inspect says whether the service exists, and whether the init system has yet to read its changed definition.
	inspect(name string) (available, stale bool, err error)
	// refresh makes the init system read the service's definition again, if it has changed.
	refresh(name string) error
	running(name, signature string) (bool, error)
	// control does start, stop, restart, reload or force-reload.
	control(name, verb string, noBlock bool) (bool, error)
	enabled(name string) (bool, error)
	setEnabled(name string, enable bool) (bool, error)
	// list names the services that are "enabled", "disabled", "static" or "running", or with "" all of them.
	list(condition string) ([]string, error)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// offline says whether systemd is installed but not running, as in a container or an image being built.
func offline(env *states.Env) bool {
	return !host.BootedWithSystemd() && env.Host.Which("systemctl") != ""
}

// initSystem returns the provider for the host as a whole, or for the system installed under root.
func initSystem(env *states.Env, root string) provider {
	if root != "" || host.BootedWithSystemd() || offline(env) && !prefersScripts(env) {
		return systemd{env, root}
	}
	return sysv{env, ""}
}

// prefersScripts says whether, as under Salt, init scripts stand in for a systemd that is not running.
func prefersScripts(env *states.Env) bool {
	system := env.Grains.Text("os")
	return system == "Debian" || system == "Raspbian" || system == "Devuan"
}

// providerFor returns the provider that manages one service.
func providerFor(env *states.Env, name, root string) (provider, error) {
	if name == "" || strings.HasPrefix(name, "-") || strings.Contains(name, "/") {
		return nil, fmt.Errorf("'%s' is not the name of a service", name)
	}
	p := initSystem(env, root)
	if scripts, ok := p.(sysv); ok && offline(env) && !scripts.has(name) && (systemd{env, root}).hasUnitFile(name) {
		return systemd{env, root}, nil
	}
	return p, nil
}

func run(env *states.Env, argv ...string) (host.Exit, error) {
	return env.Host.Ask(env.Context, host.Command{Argv: argv, Env: []string{"LC_ALL=C"}})
}

// ask runs a program that answers with its exit status.
func ask(env *states.Env, argv ...string) (bool, error) {
	exit, err := run(env, argv...)
	return err == nil && exit.Code == 0, err
}

// attempt runs a program that changes something, and logs why it refused.
func attempt(env *states.Env, argv ...string) (bool, error) {
	defer env.Run.HostChanged()
	exit, err := run(env, argv...)
	if err == nil && exit.Code != 0 {
		env.Log.Error(exit.Err(strings.Join(argv, " ")).Error())
	}
	return err == nil && exit.Code == 0, err
}
