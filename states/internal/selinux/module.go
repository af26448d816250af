package selinux

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/source"
	"formula/states/internal/shared/utility"
)

type nameState struct {
	Name string `arg:",required"`
}

type moduleState struct {
	Name        string `arg:",required"`
	ModuleState string `default:"Enabled"`
	Version     string `default:"any"`
	Install     bool
	Source      string
	Remove      bool
	Unused      *value.Dict `arg:",extra"`
}

type moduleCall struct {
	Module string `arg:",required"`
}

type setModuleCall struct {
	moduleCall
	State string `arg:",required"`
}

type installCall struct {
	ModulePath string `arg:",required"`
}

func init() {
	states.Register(states.Spec[moduleState]{
		Name:  "selinux.module",
		Doc:   "Enables or disables a policy module, and may install or remove it.",
		Check: checkModule,
	})
	states.Register(states.Spec[nameState]{
		Name:  "selinux.module_install",
		Doc:   "Installs a policy module from a .pp or .cil file.",
		Check: func(env *states.Env, a *nameState) (states.Plan, error) { return planInstall(env, a.Name) },
	})
	states.Register(states.Spec[nameState]{
		Name:  "selinux.module_remove",
		Doc:   "Removes a policy module.",
		Check: func(env *states.Env, a *nameState) (states.Plan, error) { return planRemove(env, a.Name) },
	})
	needSemanage(
		states.RegisterFunction("selinux.list_semod", "Describes every policy module.",
			func(env *states.Env, _ *states.NoArgs) (any, error) { return listModules(env) }),
		states.RegisterFunction("selinux.getsemod", "Describes a policy module.",
			func(env *states.Env, a *moduleCall) (any, error) {
				modules, err := listModules(env)
				return modules.Child(a.Module).Copy(), err
			}),
		states.RegisterAction("selinux.setsemod", "Enables or disables a policy module.",
			func(env *states.Env, w host.Writer, a *setModuleCall) (any, error) {
				return true, toggle(env, w, a.Module, a.State)
			}),
		states.RegisterAction("selinux.install_semod", "Installs a policy module.",
			func(env *states.Env, w host.Writer, a *installCall) (any, error) {
				return true, install(env, w, a.ModulePath)
			}),
		states.RegisterAction("selinux.remove_semod", "Removes a policy module.",
			func(env *states.Env, w host.Writer, a *moduleCall) (any, error) {
				_, err := semodule.Do(env, w, "--remove="+a.Module)
				return true, err
			}),
	)
}

// listModules reads lines such as "400 zabbix_agent pp disabled".
func listModules(env *states.Env) (*value.Dict, error) {
	rows, err := listing(env, semodule, "--list-modules=full")
	modules := value.NewDict()
	for _, words := range rows {
		if len(words) > 2 {
			modules.Set(words[1], value.NewDict("Enabled", !slices.Contains(words[3:], "disabled"), "Version", nil))
		}
	}
	return modules, err
}

func toggle(env *states.Env, w host.Writer, name, state string) error {
	action := map[string]string{"on": "--enable=", "off": "--disable="}[onOff(state)]
	if action == "" {
		return fmt.Errorf("%s is not a valid state for the %s module.", state, name)
	}
	_, err := semodule.Do(env, w, action+name)
	return err
}

// install gives semodule a file of the source's own name, from which it takes the module's name and language.
func install(env *states.Env, w host.Writer, url string) error {
	content, err := source.Read(env, url)
	if err != nil {
		return err
	}
	cache := env.Cache()
	name, _, _ := strings.Cut(path.Base(url), "?")
	staged := cache.Path("selinux", name)
	if err := cmp.Or(cache.MakeDirs(path.Dir(staged)), cache.Store(staged, bytes.NewReader(content))); err != nil {
		return err
	}
	_, err = semodule.Do(env, w, "--install="+staged)
	return errors.Join(err, cache.Remove(staged))
}

// isInstalled compares a module's checksum, which is that of its CIL, with those of the store.
// It is false where it cannot tell, as before version 3.4 of semodule.
func isInstalled(env *states.Env, url string) bool {
	content, err := source.Read(env, url)
	if err != nil {
		return false
	}
	cil := string(content)
	if !strings.Contains(url, ".cil") {
		cil, _ = utility.Named("/usr/libexec/selinux/hll/pp").Fed(cil).Output(env)
	}
	checksum := fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(cil)))
	rows, _ := listing(env, semodule, "--list-modules=full", "--checksum")
	return slices.ContainsFunc(rows, func(words []string) bool { return slices.Contains(words, checksum) })
}

func planInstall(env *states.Env, url string) (states.Plan, error) {
	if _, err := listModules(env); err != nil || isInstalled(env, url) {
		return states.Settled("Module %s is already installed", url), err
	}
	return states.Predict("Module "+url+" is set to be installed", nil, func(w host.Writer) (states.Result, error) {
		if err := install(env, w, url); err != nil {
			return states.Result{}, fmt.Errorf("Failed to install module %s: %w", url, err)
		}
		return states.Changed(value.NewDict("installed", url), "Module %s has been installed", url), nil
	}), nil
}

func planRemove(env *states.Env, name string) (states.Plan, error) {
	modules, err := listModules(env)
	if !modules.Has(name) {
		return states.Settled("Module %s is already absent", name), err
	}
	return states.Predict("Module "+name+" is set to be removed", nil, func(w host.Writer) (states.Result, error) {
		if _, err := semodule.Do(env, w, "--remove="+name); err != nil {
			return states.Result{}, fmt.Errorf("Failed to remove module %s: %w", name, err)
		}
		return states.Changed(value.NewDict("removed", name), "Module %s has been removed", name), nil
	}), nil
}

func checkModule(env *states.Env, a *moduleState) (states.Plan, error) {
	switch {
	case a.Install && a.Remove:
		return states.Plan{}, errors.New("Cannot install and remove at the same time")
	case a.Remove:
		return planRemove(env, a.Name)
	case onOff(a.ModuleState) == "":
		return states.Plan{}, fmt.Errorf("%s is not a valid state for the %s module.", a.ModuleState, a.Name)
	case a.Version != "any":
		return states.Plan{}, errors.New("'version' is not supported, since semodule no longer knows modules' versions")
	case !a.Install:
		return a.planToggle(env)
	}
	plan, err := planInstall(env, cmp.Or(a.Source, a.Name))
	installIt := plan.Apply
	if err != nil {
		return plan, err
	}
	if installIt == nil {
		return a.planToggle(env)
	}
	plan.Apply = func(w host.Writer) (states.Result, error) {
		installed, err := installIt(w)
		if err != nil {
			return installed, err
		}
		next, err := a.planToggle(env)
		if err == nil && next.Apply != nil {
			next.Result, err = next.Apply(w)
			installed.Changes.Update(next.Changes)
		}
		return installed, err
	}
	return plan, nil
}

func (a *moduleState) planToggle(env *states.Env) (states.Plan, error) {
	modules, err := listModules(env)
	if !modules.Has(a.Name) {
		return states.Plan{}, cmp.Or(err, fmt.Errorf("Module %s is not available", a.Name))
	}
	enabled := modules.Child(a.Name).Flag("Enabled")
	if enabled == (onOff(a.ModuleState) == "on") {
		return states.Settled("Module %s is in the desired state", a.Name), nil
	}
	prediction := fmt.Sprintf("Module %s is set to be toggled to %s", a.Name, a.ModuleState)
	return states.Predict(prediction, nil, func(w host.Writer) (states.Result, error) {
		if err := toggle(env, w, a.Name, a.ModuleState); err != nil {
			return states.Result{}, fmt.Errorf("Failed to set the Module %s to %s: %w", a.Name, a.ModuleState, err)
		}
		changes := value.NewDict("Enabled", value.NewDict("old", enabled, "new", !enabled))
		return states.Changed(changes, "Module %s has been set to %s", a.Name, a.ModuleState), nil
	}), nil
}
