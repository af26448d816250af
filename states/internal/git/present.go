package git

import (
	"fmt"
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/tool"
)

type initOptions struct {
	Template       string
	SeparateGitDir string
	Shared         string
	Account
}

type presentArgs struct {
	Name  string `arg:",required"`
	Force bool
	Bare  bool `default:"true"`
	initOptions
}

type initArgs struct {
	Cwd  string `arg:",required"`
	Bare bool
	initOptions
}

func init() {
	states.Register(states.Spec[presentArgs]{
		Name:    "git.present",
		Doc:     "Keeps a repository, bare by default, in a folder.",
		Check:   checkPresent,
		Manages: func(_ *states.Env, a *presentArgs) states.Managed { return states.ManagesPath(a.Name, states.Tree) },
	})
	states.RegisterAction("git.init", "Makes an empty repository.",
		func(env *states.Env, w host.Writer, a *initArgs) (any, error) { return a.create(env, w, a.Cwd, a.Bare) })
}

func (o *initOptions) create(env *states.Env, w host.Writer, dir string, bare bool) (string, error) {
	args := slices.Concat(
		[]string{"init"},
		tool.FlagIf(bare, "--bare"),
		tool.FlagIf(o.Template != "", "--template="+o.Template),
		tool.FlagIf(o.SeparateGitDir != "", "--separate-git-dir="+o.SeparateGitDir),
		tool.FlagIf(o.Shared != "", "--shared="+o.sharing()),
		[]string{"--", dir},
	)
	exit, err := Access{Account: o.Account}.at(env, "").online(w.Run, "", args...)
	return exit.Stdout, err
}

// sharing restores the leading zero that YAML takes off a mode.
func (o *initOptions) sharing() string {
	if len(o.Shared) == 3 && o.Shared != "all" {
		return "0" + o.Shared
	}
	return strings.ToLower(o.Shared)
}

func checkPresent(env *states.Env, a *presentArgs) (states.Plan, error) {
	repo := repository{env: env, dir: a.Name}
	form := ""
	if err := checkNames(a.Name); err != nil || a.Bare && repo.has("HEAD") || !a.Bare && repo.has(".git") {
		return states.Settled(""), err
	}
	if a.Bare {
		form = "bare "
	}
	leftovers, err := repo.leftovers(a.Force, "force")
	comment := "New " + form + "repository would be created"
	changes := value.NewDict("new", a.Name)
	if a.Force && repo.has(".") {
		comment = fmt.Sprintf("Target directory %[1]s exists. Since force=True, "+
			"the contents of %[1]s would be deleted, and a %srepository would be initialized in its place.", a.Name, form)
		changes.Set("forced init", true)
	}
	if err != nil {
		return states.Plan{}, err
	}
	return states.Predict(comment, changes, func(w host.Writer) (states.Result, error) {
		if err := repo.clear(w, leftovers); err != nil {
			return states.Result{}, err
		}
		if _, err := a.create(env, w, a.Name, a.Bare); err != nil {
			return states.Result{}, err
		}
		return states.Changed(changes, "Initialized %srepository in %s", form, a.Name), nil
	}), nil
}
