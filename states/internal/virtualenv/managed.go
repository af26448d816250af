package virtualenv

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/pip"
	"formula/states/internal/shared/tool"
)

type managedArgs struct {
	Name string `arg:",required"`
	creation
	Requirements, PipPkgs, Proxy, EnvVars, NoBinary           any
	Cwd, IndexURL, ExtraIndexURL                              string
	PipDownloadCache, PipCacheDir, PipExistsAction            string
	PreReleases, NoDeps                                       bool
	PipIgnoreInstalled, PipUpgrade, PipNoCacheDir             bool
	UseWheel, NoUseWheel, PipDownload, ProcessDependencyLinks bind.Unsupported // today's pip has lost these
}

func init() {
	states.Register(states.Spec[managedArgs]{
		Name:    "virtualenv.managed",
		Doc:     "Makes a Python virtual environment, and installs its requirements.",
		Check:   checkManaged,
		Manages: manages,
	})
	states.Register(states.Spec[managedArgs]{
		Name:    "virtualenv.manage",
		Doc:     "Is another name for virtualenv.managed.",
		Check:   checkManaged,
		Manages: manages,
	})
}

func manages(_ *states.Env, a *managedArgs) states.Managed {
	managed := (&pip.Common{Requirements: a.Requirements}).Managed()
	managed.Paths = []states.Path{{Name: a.Name, Use: states.Tree}}
	return managed
}

// pipOptions also takes any keyword of pip.install that the state does not name, such as trusted_host.
func (a *managedArgs) pipOptions() (*pip.InstallOptions, error) {
	o, err := bind.Into[pip.InstallOptions](value.Args{Keywords: a.Extra})
	if err != nil {
		return nil, err
	}
	o.Python = pip.Python{BinEnv: a.Name, User: a.User, Cwd: a.Cwd, EnvVars: a.EnvVars}
	o.Pkgs = a.PipPkgs
	o.Requirements = a.Requirements
	o.Proxy = a.Proxy
	o.NoBinary = a.NoBinary
	o.IndexURL = a.IndexURL
	o.ExtraIndexURL = a.ExtraIndexURL
	o.CacheDir = cmp.Or(a.PipDownloadCache, a.PipCacheDir)
	o.ExistsAction = a.PipExistsAction
	o.PreReleases = a.PreReleases
	o.NoDeps = a.NoDeps
	o.IgnoreInstalled = a.PipIgnoreInstalled
	o.Upgrade = a.PipUpgrade
	o.NoCacheDir = a.PipNoCacheDir
	return o, nil
}

func checkManaged(env *states.Env, a *managedArgs) (plan states.Plan, err error) {
	options, err := a.pipOptions()
	if err != nil {
		return plan, err
	}
	unmet, err := options.Unmet(env)
	if err != nil {
		return plan, err
	}
	apply := func(w host.Writer) (states.Result, error) { return a.apply(env, w, options) }
	switch {
	case !exists(env.Host, a.Name):
		return states.Predict("Virtualenv "+a.Name+" is set to be created", nil, apply), nil
	case a.Clear:
		changes, err := a.beforeClearing(env, options)
		return states.Predict("Virtualenv "+a.Name+" is set to be cleared", changes, apply), err
	case unmet != nil:
		comment := fmt.Sprintf("Virtualenv %s is already created, and is set to get %s", a.Name, strings.Join(unmet, ", "))
		return states.Predict(comment, nil, apply), nil
	}
	plan = states.Settled("virtualenv exists")
	if env.Test {
		plan.Comment = "Virtualenv " + a.Name + " is already created"
	}
	if a.hasPackages() { // pip still has its turn, since only it knows of dependencies, markers and checkouts
		plan.Apply = apply
	}
	return plan, nil
}

func (a *managedArgs) hasPackages() bool {
	return value.Truth(a.Requirements) || value.Truth(a.PipPkgs)
}

// beforeClearing describes what is about to go. An environment is often cleared because its pip is broken.
func (a *managedArgs) beforeClearing(env *states.Env, options *pip.InstallOptions) (*value.Dict, error) {
	packages, _ := options.Freeze(env)
	version, err := a.pythonVersion(env)
	return value.NewDict("cleared_packages", value.ListOf(packages), "old", version), err
}

// pythonVersion reads stderr as Salt does, where only Python 2 puts it.
func (a *managedArgs) pythonVersion(env *states.Env) (string, error) {
	exit, err := tool.Tool{Runas: a.User}.Ask(env, pythonOf(a.Name), "-V")
	return exit.Stderr, err
}

func (a *managedArgs) apply(env *states.Env, w host.Writer, options *pip.InstallOptions) (states.Result, error) {
	result := states.Changed(value.NewDict(), "virtualenv exists")
	var err error
	if a.Clear || !exists(w, a.Name) {
		result, err = a.makeAnew(env, w, options)
	}
	if err != nil || !a.hasPackages() {
		return result, err
	}
	before, err := options.Freeze(env)
	if err != nil {
		return result, err
	}
	exit, err := options.Install(env, w.Run, pip.Packages(a.PipPkgs))
	if err != nil {
		return result, err
	}
	if exit.Code != 0 {
		result.Status = states.Failed
		result.Comment += "\n" + exit.Stdout + "\n" + exit.Stderr
	}
	after, err := options.Freeze(env)
	if err == nil && !slices.Equal(before, after) {
		result.Changes.Set("packages", value.NewDict("new", onlyIn(after, before), "old", onlyIn(before, after)))
	}
	return result, err
}

func (a *managedArgs) makeAnew(env *states.Env, w host.Writer, options *pip.InstallOptions) (states.Result, error) {
	result := states.Changed(value.NewDict(), "Created new virtualenv")
	if a.Clear {
		result.Comment = "Cleared existing virtualenv"
	}
	var err error
	if exists(w, a.Name) {
		result.Changes, err = a.beforeClearing(env, options)
	}
	if err != nil {
		return states.Result{}, err
	}
	exit, err := a.create(env, w, a.Name)
	if err != nil {
		return states.Result{}, fmt.Errorf("Failed to create virtualenv: %w", err)
	}
	if exit.Code != 0 {
		return states.Result{}, errors.New(exit.Stdout + exit.Stderr)
	}
	version, err := a.pythonVersion(env)
	result.Changes.Set("new", version)
	return result, err
}

// onlyIn gives the lines that others lacks. Salt shows none as empty text.
func onlyIn(lines, others []string) any {
	only := slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
	if len(only) == 0 {
		return ""
	}
	return value.ListOf(only)
}
