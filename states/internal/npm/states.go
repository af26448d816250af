package npm

import (
	"fmt"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/source"
)

type packageArgs struct {
	Name string `arg:",required"`
	Dir  string
	User string
}

type installedArgs struct {
	packageArgs
	Pkgs           []string
	ForceReinstall bool
	Registry       string
	Env            any
}

type bootstrapArgs struct {
	Name   string `arg:",required"`
	User   string
	Silent bind.Ignored // npm's errors are always kept
}

func init() {
	states.Register(states.Spec[installedArgs]{
		Name:    "npm.installed",
		Doc:     "Keeps Node.js packages installed, globally or in a folder.",
		Check:   checkInstalled,
		Manages: manages[installedArgs],
	})
	states.Register(states.Spec[packageArgs]{
		Name:    "npm.removed",
		Doc:     "Keeps a Node.js package uninstalled.",
		Check:   checkRemoved,
		Manages: manages[packageArgs],
	})
	states.Register(states.Spec[bootstrapArgs]{
		Name:    "npm.bootstrap",
		Doc:     "Installs the dependencies of a Node.js project.",
		Check:   checkBootstrap,
		Manages: manages[bootstrapArgs],
	})
}

func manages[A any](*states.Env, *A) states.Managed {
	return states.ManagesResource("Node.js packages")
}

// shown hides the password of a package's address.
func shown(packages []string) []string {
	var texts []string
	for _, text := range packages {
		texts = append(texts, source.Redact(text))
	}
	return texts
}

func listed(packages []string) string { return strings.Join(shown(packages), ", ") }

func checkInstalled(env *states.Env, a *installedArgs) (states.Plan, error) {
	npm := client{env: env, dir: a.Dir, user: a.User, registry: a.Registry, variables: a.Env}
	if len(a.Pkgs) == 0 {
		a.Pkgs = []string{a.Name}
	}
	before, err := npm.installed()
	if err != nil {
		return states.Plan{}, fmt.Errorf("Error looking up '%s': %w", source.Redact(a.Name), err)
	}
	var missing, present []string
	for _, text := range a.Pkgs {
		wanted := parseSpec(text)
		version := before.Child(wanted.name).Text("version")
		isMet, err := npm.isMet(wanted, version)
		switch {
		case err != nil:
			return states.Plan{}, err
		case isMet && !a.ForceReinstall:
			present = append(present, wanted.name+"@"+version)
		default:
			missing = append(missing, text)
		}
	}
	satisfied := fmt.Sprintf("Package(s) '%s' satisfied by %s", listed(a.Pkgs), listed(present))
	if missing == nil {
		return states.Settled("%s", satisfied), nil
	}
	comment := fmt.Sprintf("NPM package(s) '%s' are set to be installed", listed(missing))
	if present != nil {
		comment += ". " + satisfied
	}
	changes := value.NewDict("old", value.NewList(), "new", value.ListOf(shown(missing)))
	return states.Predict(comment, changes, func(w host.Writer) (states.Result, error) {
		if _, err := npm.install(w.Run, nil, missing...); err != nil {
			return states.Result{}, fmt.Errorf("Error installing '%s': %w", listed(a.Pkgs), err)
		}
		after, err := npm.installed()
		if err == nil && !a.ForceReinstall && value.Equal(before, after) { // an address gave what was there
			return states.Changed(nil, "Package(s) '%s' already installed", listed(missing)), nil
		}
		return states.Changed(changes, "Package(s) '%s' successfully installed", listed(missing)), err
	}), nil
}

func checkRemoved(env *states.Env, a *packageArgs) (states.Plan, error) {
	npm := client{env: env, dir: a.Dir, user: a.User}
	before, err := npm.installed()
	if err != nil {
		return states.Plan{}, fmt.Errorf("Error uninstalling '%s': %w", a.Name, err)
	}
	wanted := parseSpec(a.Name)
	if isThere, err := npm.isMet(wanted, before.Child(wanted.name).Text("version")); !isThere {
		return states.Settled("Package '%s' is not installed", a.Name), err
	}
	comment := fmt.Sprintf("Package '%s' is set to be removed", a.Name)
	return states.Predict(comment, nil, func(w host.Writer) (states.Result, error) {
		if err := npm.uninstall(w, wanted.name); err != nil {
			return states.Result{}, fmt.Errorf("Error removing package '%s': %w", a.Name, err)
		}
		return states.Changed(value.NewDict(a.Name, "Removed"), "Package '%s' was successfully removed", a.Name), nil
	}), nil
}

// countsChanges reads the report of an install. Its entries are numbers since npm 7, and were lists before.
func countsChanges(report any) bool {
	counts, isReport := report.(*value.Dict)
	return !isReport || counts.Flag("added") || counts.Flag("removed") || counts.Flag("changed") || counts.Flag("updated")
}

func checkBootstrap(env *states.Env, a *bootstrapArgs) (states.Plan, error) {
	npm := client{env: env, dir: a.Name, user: a.User}
	expected, err := npm.install(env.Cache().Refresh, dryRun)
	if err != nil {
		return states.Plan{}, fmt.Errorf("Error Bootstrapping '%s': %w", a.Name, err)
	}
	plan := states.Settled("%s is already bootstrapped", a.Name)
	if countsChanges(expected) {
		changes := value.NewDict("old", value.NewList(), "new", expected)
		plan = states.Predict(a.Name+" is set to be bootstrapped", changes, nil)
	}
	// npm runs either way, since a project's own scripts may build it.
	plan.Apply = func(w host.Writer) (states.Result, error) {
		report, err := npm.install(w.Run, nil)
		switch {
		case err != nil:
			return states.Result{}, fmt.Errorf("Error Bootstrapping '%s': %w", a.Name, err)
		case !countsChanges(report):
			return states.Changed(nil, "Directory is already bootstrapped"), nil
		}
		return states.Changed(value.NewDict(a.Name, "Bootstrapped"), "Directory was successfully bootstrapped"), nil
	}
	return plan, nil
}
