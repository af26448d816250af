package service

import (
	"fmt"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

// provider is an init system. Where a change reports false, the init system refused it and its words are in the log.
type provider interface {
	// inspect says whether the service exists, and whether the init system has yet to read its changed definition.
	inspect(name string) (available, stale bool, err error)
	// refresh makes the init system read the service's definition again, if it has changed.
	refresh(w host.Writer, name string) error
	activity(name, signature string) (activity, error)
	// control does start, stop, restart, reload or force-reload.
	control(w host.Writer, name, verb string, noBlock bool) (bool, error)
	// realName follows an alias to the service that it stands for.
	realName(name string) string
	atBoot(name string) (bootSetting, error)
	setEnabled(w host.Writer, name string, enable bool) (bool, error)
	// list names the services that are "enabled", "disabled", "static" or "running", or with "" all of them.
	list(condition string) ([]string, error)
}

// activity is what a service is doing now.
type activity int

const (
	stopped  activity = iota
	starting          // also between the restarts of one that keeps failing
	running
)

// bootSetting says whether a service starts at boot.
type bootSetting int

const (
	disabled bootSetting = iota
	enabled
	fixed // it has no such setting: other units start it, or nothing does
)

func (b bootSetting) meets(enable bool) bool { return b == fixed || (b == enabled) == enable }

// manages declares a service, and the init system's one list of what starts at boot if the state may change that.
func manages(name string, changesBoot bool) states.Managed {
	managed := states.ManagesResource("service " + strings.TrimSuffix(name, ".service"))
	if changesBoot {
		managed.Resources = append(managed.Resources, "services at boot")
	}
	return managed
}

// reversal records that a service went from one state, such as "dead", to another.
func reversal(name, before, after string, more ...any) states.Reversal {
	declare := func(function string) states.Declaration {
		args := value.NewDict(append([]any{"name", name}, more...)...)
		return states.Declaration{State: "service." + function, Args: args}
	}
	return states.Reversal{Subject: "service " + name, Before: declare(before), After: declare(after)}
}

func exists(env *states.Env, path string) bool {
	_, err := env.Host.Lstat(path)
	return err == nil
}

// offline says whether systemd is installed but not running, as in a container or an image being built.
func offline(env *states.Env) bool {
	return !env.Host.BootedWithSystemd() && env.Host.Which("systemctl") != ""
}

// initSystem returns the provider for the host as a whole, or for the system installed under root.
func initSystem(env *states.Env, root string) provider {
	if root != "" || env.Host.BootedWithSystemd() || offline(env) && !prefersScripts(env) {
		return systemd{env, root}
	}
	return sysv{env, ""}
}

// prefersScripts says whether, as under Salt, init scripts stand in for a systemd that is not running.
func prefersScripts(env *states.Env) bool {
	system := env.Grains.Text("os")
	return system == "Debian" || system == "Raspbian" || system == "Devuan"
}

func isServiceName(name string) bool {
	return name != "" && !strings.HasPrefix(name, "-") && !strings.Contains(name, "/")
}

// providerFor returns the provider that manages one service.
func providerFor(env *states.Env, name, root string) (provider, error) {
	if !isServiceName(name) {
		return nil, fmt.Errorf("'%s' is not the name of a service", name)
	}
	p := initSystem(env, root)
	units := systemd{env, root}
	if scripts, ok := p.(sysv); ok && offline(env) && !scripts.has(name) && units.hasUnitFile(name) {
		return units, nil
	}
	return p, nil
}

func inEnglish(argv []string) host.Command {
	return host.Command{Argv: argv, Env: []string{"LC_ALL=C"}}
}

func ask(env *states.Env, argv ...string) (host.Exit, error) {
	return env.Host.Ask(env.Context, inEnglish(argv))
}

// attempt runs a program that changes something, and logs why it refused.
func attempt(env *states.Env, w host.Writer, argv ...string) (bool, error) {
	exit, err := w.Run(env.Context, inEnglish(argv))
	if err == nil && exit.Code != 0 {
		env.Log.Error(exit.Err(strings.Join(argv, " ")).Error())
	}
	return err == nil && exit.Code == 0, err
}
