package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states"
)

// ErrRuledOut is in the Reason of a states.NotFoundError for a name that Salt would lack too, under these settings.
var ErrRuledOut = errors.New("ruled out")

// moduleFiles and stateFiles give the file that Salt has a module in, where that has another name.
// disable_modules and disable_states name files.
var (
	moduleFiles = map[string]string{
		"acl": "linux_acl", "cmd": "cmdmod", "debconf": "debconfmod", "docker": "dockermod", "etcd": "etcd_mod",
		"group": "groupadd", "ini": "ini_manage", "locale": "localemod", "log": "logmod", "lvm": "linux_lvm",
		"random": "mod_random", "service": "systemd_service", "shadow": "linux_shadow", "sys": "sysmod",
		"sysctl": "linux_sysctl", "user": "useradd",
	}
	packageFiles = map[string]string{ // of "pkg", by the os_family grain
		"Alpine": "apkpkg", "Arch": "pacmanpkg", "Debian": "aptpkg", "RedHat": "yumpkg", "Suse": "zypperpkg",
	}
	stateFiles = map[string]string{
		"acl": "linux_acl", "debconf": "debconfmod", "etcd": "etcd_mod", "ini": "ini_manage", "pip": "pip_state",
	}
)

// Restrict hides what disable_modules, whitelist_modules and disable_states rule out.
func Restrict(modules states.Modules, opts *value.Dict) states.Modules {
	listed := func(setting string) []string { return value.Strs(value.OneOrMany(opts.Get(setting))) }
	r := restricted{modules, listed("disable_modules"), listed("whitelist_modules"), listed("disable_states")}
	if len(r.disabled)+len(r.whitelist)+len(r.disabledStates) == 0 {
		return modules
	}
	return r
}

type restricted struct {
	states.Modules
	disabled, whitelist, disabledStates []string
}

func ruledOut(module, setting string) error {
	return fmt.Errorf("the module '%s' is %w by the setting %s", module, ErrRuledOut, setting)
}

// moduleFault says why an execution module is hidden, if it is.
func (r restricted) moduleFault(env *states.Env, module string) error {
	file := cmp.Or(moduleFiles[module], module)
	if module == "pkg" {
		file = packageFiles[env.Grains.Text("os_family")]
	}
	if slices.Contains(r.disabled, file) {
		return ruledOut(module, "disable_modules")
	}
	if len(r.whitelist) > 0 && !slices.Contains(r.whitelist, module) {
		return ruledOut(module, "whitelist_modules")
	}
	return nil
}

func (r restricted) functionFault(env *states.Env, name string) error {
	module, _, _ := strings.Cut(name, ".")
	return r.moduleFault(env, module)
}

// stateFault hides a built-in state with its execution module too, since Salt's state cannot work without it.
func (r restricted) stateFault(env *states.Env, name string) error {
	module, _, _ := strings.Cut(name, ".")
	if slices.Contains(r.disabledStates, cmp.Or(stateFiles[module], module)) {
		return ruledOut(module, "disable_states")
	}
	needed, _, _ := strings.Cut(module, "_") // ssh_auth needs ssh
	switch {
	case states.RegisteredState(name) == nil, needed == "test", needed == "module", needed == "salt":
		return nil
	case needed == "host":
		needed = "hosts"
	case needed == "pkgrepo":
		needed = "pkg"
	}
	return r.moduleFault(env, needed)
}

func (r restricted) Function(env *states.Env, name string) (*states.Function, error) {
	if reason := r.functionFault(env, name); reason != nil {
		return nil, &states.NotFoundError{Name: name, Reason: reason, Known: func() []string { return nil }}
	}
	return r.Modules.Function(env, name)
}

func (r restricted) State(env *states.Env, name string) (*states.State, error) {
	if reason := r.stateFault(env, name); reason != nil {
		return nil, &states.NotFoundError{Name: name, Reason: reason, Known: func() []string { return nil }}
	}
	return r.Modules.State(env, name)
}

func (r restricted) FunctionNames(env *states.Env) []string {
	names := slices.Clone(r.Modules.FunctionNames(env))
	return slices.DeleteFunc(names, func(name string) bool { return r.functionFault(env, name) != nil })
}

func (r restricted) StateNames(env *states.Env) []string {
	names := slices.Clone(r.Modules.StateNames(env))
	return slices.DeleteFunc(names, func(name string) bool { return r.stateFault(env, name) != nil })
}
