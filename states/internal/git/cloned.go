package git

import (
	"fmt"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/source"
	"formula/states/internal/shared/tool"
)

type clonedArgs struct {
	Name   string `arg:",required"`
	Target string `arg:",required"`
	Branch string
	Access
}

func init() {
	states.Register(states.Spec[clonedArgs]{Name: "git.cloned", Doc: "Clones a repository once, and keeps it on a branch.", Check: checkCloned})
}

func checkCloned(env *states.Env, a *clonedArgs) (plan states.Plan, err error) {
	if err := checkNames(a.Target, a.Branch); err != nil {
		return plan, err
	}
	repo := repository{env, a.Target, a.Access}
	if !repo.has(".") {
		return a.planClone(repo), nil
	}
	if _, err := repo.git("rev-parse", "--show-toplevel"); err != nil || a.Branch == "" {
		return states.Settled("Repository already exists at %s", a.Target), err
	}
	current := repo.branch()
	if current == a.Branch {
		return states.Settled("Repository already exists at %s and is checked out to branch '%s'", a.Target, a.Branch), nil
	}
	changes := value.NewDict("branch", value.NewDict("old", current, "new", a.Branch))
	return states.Predict("Branch would be changed to '"+a.Branch+"'", changes, func(host.Writer) (states.Result, error) {
		args := []string{"checkout", a.Branch, "--"}
		if repo.commit(a.Branch) == "" {
			args = []string{"checkout", "-b", a.Branch, "origin/" + a.Branch}
		}
		if _, err := repo.git(args...); err != nil {
			return states.Result{}, fmt.Errorf("Failed to change branch to '%s': %w", a.Branch, err)
		}
		return states.Changed(changes, "Branch changed to '%s'", a.Branch), nil
	}), nil
}

func (a *clonedArgs) planClone(repo repository) states.Plan {
	shown, where := source.Redact(a.Name), a.Target
	if a.Branch != "" {
		where += " with branch '" + a.Branch + "'"
	}
	changes := value.NewDict("new", shown+" => "+a.Target)
	return states.Predict(shown+" would be cloned to "+where, changes, func(host.Writer) (states.Result, error) {
		if err := repo.cloneFrom(a.Name, tool.FlagIf(a.Branch != "", "--branch", a.Branch)...); err != nil {
			return states.Result{}, err
		}
		return states.Changed(changes, "%s cloned to %s", shown, where), nil
	})
}
