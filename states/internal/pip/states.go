package pip

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/tool"
)

type installedArgs struct {
	Name   string `arg:",required"`
	PipBin string
	InstallOptions
}

type removedArgs struct {
	Name string `arg:",required"`
	Common
}

func init() {
	states.Register(states.Spec[installedArgs]{
		Name:    "pip.installed",
		Doc:     "Keeps Python packages installed.",
		Check:   checkInstalled,
		Manages: func(_ *states.Env, a *installedArgs) states.Managed { return a.Managed() },
	})
	states.Register(states.Spec[removedArgs]{
		Name:    "pip.removed",
		Doc:     "Keeps a Python package uninstalled.",
		Check:   checkRemoved,
		Manages: func(_ *states.Env, a *removedArgs) states.Managed { return a.Managed() },
	})
}

func (a *installedArgs) requirements() (wanted []requirement, err error) {
	items, isList := value.AsItems(a.Pkgs)
	if !value.Truth(a.Pkgs) {
		items = []any{a.Name}
	} else if !isList {
		return nil, errors.New("pkgs argument must be formatted as a list")
	}
	for _, item := range items {
		if pair, ok := item.(*value.Dict); ok && pair.Len() == 1 {
			item = pair.Names()[0] + " " + pair.Text(pair.Names()[0])
		}
		r, err := parseRequirement(value.Str(item))
		if err != nil {
			return nil, err
		}
		wanted = append(wanted, r)
	}
	return wanted, nil
}

func texts(requirements []requirement) (all []string) {
	for _, r := range requirements {
		all = append(all, r.text)
	}
	return all
}

func checkInstalled(env *states.Env, a *installedArgs) (plan states.Plan, err error) {
	tool.DropFalse(&a.BinEnv, &a.PipBin, &a.Target)
	a.BinEnv = cmp.Or(a.BinEnv, a.PipBin)
	if value.Truth(a.Requirements) || value.Truth(a.Editable) {
		return a.planFiles(env), nil
	}
	wanted, err := a.requirements()
	if err != nil {
		return plan, err
	}
	before, err := a.installed(env, a.Target)
	if err != nil {
		return plan, fmt.Errorf("Error installing '%s': %w", a.Name, err)
	}
	var missing []requirement
	already := ""
	for _, r := range wanted {
		if a.isSatisfied(env, r, before.version(r.name)) {
			already += "Python package " + r.text + " was already installed\n"
		} else {
			missing = append(missing, r)
		}
	}
	if missing == nil && a.Upgrade {
		return states.Settled("%sAll specified packages are already installed and up-to-date", already), nil
	} else if missing == nil {
		return states.Settled("%sAll specified packages are already installed", already), nil
	}
	comment := "Python package " + wanted[0].text + " is set to be installed"
	if len(wanted) > 1 {
		comment = "Python package(s) set to be installed:\n" + strings.Join(texts(wanted), "\n")
	}
	return states.Predict(comment, nil, func(w host.Writer) (states.Result, error) {
		changes, err := a.installMissing(env, w, missing, before)
		return states.Changed(changes, "%sAll packages were successfully installed", already), err
	}), nil
}

func (a *installedArgs) isSatisfied(env *states.Env, r requirement, version string) bool {
	if a.isForced() || !r.isMetBy(version) {
		return false
	}
	if !a.Upgrade {
		return true
	}
	// An old pip fails this, and is left to try the upgrade.
	exit, err := a.Install(env, env.Cache().Refresh, []string{r.text}, "--dry-run", "--no-deps")
	return err == nil && exit.Code == 0 && !strings.Contains(exit.Stdout, "Would install")
}

func (a *installedArgs) isForced() bool { return a.ForceReinstall || a.IgnoreInstalled }

func failure(exit host.Exit, err error) error {
	if err == nil && exit.Code != 0 {
		return fmt.Errorf("Error: %s %s", exit.Stdout, exit.Stderr)
	}
	return err
}

func (a *installedArgs) installMissing(
	env *states.Env, w host.Writer, missing []requirement, before distributions,
) (*value.Dict, error) {
	if _, err := a.installAll(env, w, texts(missing)); err != nil {
		return nil, fmt.Errorf("Failed to install packages: %s. %w", strings.Join(texts(missing), ", "), err)
	}
	after, err := a.installed(env, a.Target)
	changes := value.NewDict()
	for _, r := range missing {
		version := after.version(r.name)
		if r.name == "" {
			changes.Set(r.text+"==???", "Installed")
		} else if version != "" && (version != before.version(r.name) || a.isForced()) {
			changes.Set(r.name+"=="+version, "Installed")
		}
	}
	return changes, err
}

func checkRemoved(env *states.Env, a *removedArgs) (states.Plan, error) {
	before, err := a.installed(env, "")
	if err != nil {
		return states.Plan{}, fmt.Errorf("Error uninstalling '%s': %w", a.Name, err)
	}
	if before.version(a.Name) == "" {
		return states.Settled("Package is not installed."), nil
	}
	comment := "Package " + a.Name + " is set to be removed"
	return states.Predict(comment, nil, func(w host.Writer) (states.Result, error) {
		if err := failure(a.uninstall(env, w, []string{a.Name})); err != nil {
			return states.Result{}, fmt.Errorf("Could not remove package. %w", err)
		}
		// pip passes over a package that belongs to the system, and reports success.
		after, err := a.installed(env, "")
		if err == nil && after.version(a.Name) == before.version(a.Name) {
			return states.Result{}, errors.New("Could not remove package. It lies outside pip's environment.")
		}
		return states.Changed(value.NewDict(a.Name, "Removed"), "Package was successfully removed."), err
	}), nil
}
