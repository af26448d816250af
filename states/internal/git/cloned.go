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
	states.Register(states.Spec[clonedArgs]{
		Name:    "git.cloned",
		Doc:     "Clones a repository once, and keeps it on a branch.",
		Check:   checkCloned,
		Manages: func(_ *states.Env, a *clonedArgs) states.Managed { return a.manages(a.Target) },
	})
}

func checkCloned(env *states.Env, a *clonedArgs) (plan states.Plan, err error) {
	if err := checkNames(a.Target, a.Branch); err != nil {
		return plan, err
	}
	repo := a.at(env, a.Target)
	if !repo.has(".git") {
		_, err := repo.leftovers(false, "")
		return a.planClone(repo), err
	}
	tree, err := repo.worktree()
	if err != nil || a.Branch == "" {
		return states.Settled("Repository already exists at %s", a.Target), err
	}
	// git clone takes a tag for a branch, and leaves HEAD detached at it.
	if tree.branch == a.Branch || tree.branch == detachedHead && repo.commit(tagPrefix+a.Branch) == tree.head {
		return states.Settled("Repository already exists at %s and is checked out to branch '%s'", a.Target, a.Branch), nil
	}
	if err := repo.keepStrayCommits(""); err != nil {
		return plan, err
	}
	changes := value.NewDict("branch", value.NewDict("old", tree.branch, "new", a.Branch))
	prediction := "Branch would be changed to '" + a.Branch + "'"
	return states.Predict(prediction, changes, func(w host.Writer) (states.Result, error) {
		if err := a.switchBranch(w, repo); err != nil {
			return states.Result{}, fmt.Errorf("Failed to change branch to '%s': %w", a.Branch, err)
		}
		return states.Changed(changes, "Branch changed to '%s'", a.Branch), nil
	}), nil
}

func (a *clonedArgs) switchBranch(w host.Writer, repo repository) error {
	if repo.commit(a.Branch) == "" && repo.commit(remotePrefix+"origin/"+a.Branch) == "" { // it is newer than the clone
		if _, err := repo.online(w.Run, a.Name, "fetch", "origin"); err != nil {
			return err
		}
	}
	if repo.commit(a.Branch) == "" {
		return repo.checkout(w, false, "-b", a.Branch, "origin/"+a.Branch)
	}
	return repo.checkout(w, false, a.Branch)
}

func (a *clonedArgs) planClone(repo repository) states.Plan {
	shown := source.Redact(a.Name)
	where := a.Target
	if a.Branch != "" {
		where += " with branch '" + a.Branch + "'"
	}
	changes := value.NewDict("new", shown+" => "+a.Target)
	return states.Predict(shown+" would be cloned to "+where, changes, func(w host.Writer) (states.Result, error) {
		if err := repo.cloneFrom(w, a.Name, tool.FlagIf(a.Branch != "", "--branch", a.Branch)...); err != nil {
			return states.Result{}, err
		}
		return states.Changed(changes, "%s cloned to %s", shown, where), nil
	})
}
