package git

import (
	"cmp"
	"fmt"
	"slices"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/source"
	"formula/states/internal/shared/tool"
)

type detachedArgs struct {
	Name          string `arg:",required"`
	Rev           string `arg:",required"`
	Target        string `arg:",required"`
	Remote        string `default:"origin"`
	ForceClone    bool
	ForceCheckout bool
	FetchRemote   bool `default:"true"`
	HardReset     bool
	Submodules    bool
	Access
}

func init() {
	states.Register(states.Spec[detachedArgs]{
		Name: "git.detached", Doc: "Keeps a clone checked out at one revision, on no branch.", Check: checkDetached,
	})
}

func checkDetached(env *states.Env, a *detachedArgs) (plan states.Plan, err error) {
	if err := checkNames(a.Target, a.Rev, a.Remote); err != nil {
		return plan, err
	}
	repo := repository{env, a.Target, a.Access}
	if !repo.has(".git") {
		return a.planClone(repo)
	}
	head, wanted := repo.commit("HEAD"), a.resolve(repo)
	fetching := a.FetchRemote && (wanted == "" || !isCommitID(a.Rev))
	apply := func(host.Writer) (states.Result, error) { return a.checkOut(repo, head, fetching, nil) }
	switch {
	case fetching:
		return states.Predict("Repository remote "+a.Remote+" would be fetched", nil, apply), nil
	case wanted == "":
		return plan, fmt.Errorf("Revision '%s' does not exist", a.Rev)
	case a.HardReset:
		return states.Predict("Hard reset to HEAD would be performed on "+a.Target, nil, apply), nil
	case wanted != head:
		return states.Predict("Commit ID "+wanted+" would be checked out at "+a.Target, headMoved(head, wanted), apply), nil
	}
	return states.Plan{Result: states.Result{Comment: alreadyDetached}, Apply: apply}, nil
}

const alreadyDetached = "Already checked out at correct revision"

func headMoved(from, to string) *value.Dict {
	return value.NewDict("HEAD", value.NewDict("old", orNone(from), "new", to))
}

func (a *detachedArgs) planClone(repo repository) (states.Plan, error) {
	leftovers, err := repo.leftovers(a.ForceClone, "force_clone")
	shown := source.Redact(a.Name)
	return states.Predict("Repository "+shown+" would be cloned to "+a.Target, nil, func(w host.Writer) (states.Result, error) {
		if err := repo.clear(w, leftovers); err != nil {
			return states.Result{}, err
		}
		if err := repo.cloneFrom(a.Name, "--no-checkout", "--origin", a.Remote); err != nil {
			return states.Result{}, err
		}
		return a.checkOut(repo, "", false, story{shown + " cloned to " + a.Target})
	}), err
}

func (a *detachedArgs) resolve(repo repository) string {
	if isCommitID(a.Rev) {
		return repo.commit(a.Rev)
	}
	return cmp.Or(repo.commit("refs/remotes/"+a.Remote+"/"+a.Rev), repo.commit("refs/tags/"+a.Rev))
}

func (a *detachedArgs) fetch(repo repository) error {
	if _, err := repo.git("config", "--", "remote."+a.Remote+".url", a.Name); err != nil {
		return err
	}
	_, err := repo.online(a.Name, "fetch", "--force", a.Remote, "refs/heads/*:refs/remotes/"+a.Remote+"/*", "+refs/tags/*:refs/tags/*")
	return err
}

func (a *detachedArgs) checkOut(repo repository, head string, fetching bool, done story) (result states.Result, err error) {
	if fetching {
		if err := a.fetch(repo); err != nil {
			return result, fmt.Errorf("Fetch failed:\n\n%w", err)
		}
	}
	wanted := a.resolve(repo)
	if wanted == "" {
		return result, done.failed(fmt.Errorf("Revision '%s' does not exist", a.Rev))
	}
	if a.HardReset {
		if _, err := repo.git("reset", "--hard", "HEAD"); err != nil {
			return result, done.failed(err)
		}
		done.add("Repository was reset to HEAD before checking out revision")
	}
	if wanted == head {
		done.add(alreadyDetached)
	} else {
		if _, err := repo.git(slices.Concat([]string{"checkout"}, tool.FlagIf(a.ForceCheckout, "--force"), []string{wanted})...); err != nil {
			return result, done.failed(err)
		}
		done.add("Commit ID %s was checked out at %s", wanted, a.Target)
		result.Changes = headMoved(head, wanted)
	}
	if result.Comment = done.String(); a.Submodules {
		err = repo.updateSubmodules(a.Name)
	}
	return result, done.failed(err)
}
