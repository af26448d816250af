package git

import (
	"cmp"
	"fmt"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/source"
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
		Name:    "git.detached",
		Doc:     "Keeps a clone checked out at one revision, on no branch.",
		Check:   checkDetached,
		Manages: func(_ *states.Env, a *detachedArgs) states.Managed { return a.manages(a.Target) },
	})
}

func checkDetached(env *states.Env, a *detachedArgs) (plan states.Plan, err error) {
	if err := checkNames(a.Target, a.Rev, a.Remote); err != nil {
		return plan, err
	}
	repo := a.at(env, a.Target)
	if !repo.has(".git") {
		return a.planClone(repo)
	}
	tree, err := repo.worktree()
	if err != nil {
		return plan, err
	}
	wanted := a.resolve(repo)
	fetching, err := a.needsFetch(repo, wanted)
	if err != nil {
		return plan, err
	}
	apply := func(w host.Writer) (states.Result, error) { return a.checkOut(w, repo, tree, fetching, nil) }
	switch {
	case fetching:
		return states.Predict("Repository remote "+a.Remote+" would be fetched", nil, apply), nil
	case wanted == "":
		return plan, a.noSuchRevision()
	case a.HardReset && tree.dirty:
		return states.Predict("Hard reset to HEAD would be performed on "+a.Target, nil, apply), nil
	case wanted != tree.head:
		comment := "Commit ID " + wanted + " would be checked out at " + a.Target
		return states.Predict(comment, headMoved(tree.head, wanted), apply), a.keepStrayCommits(repo)
	}
	plan = states.Settled(alreadyDetached)
	if a.Submodules || a.HardReset {
		plan.Apply = apply
	}
	return plan, nil
}

const alreadyDetached = "Already checked out at correct revision"

func (a *detachedArgs) noSuchRevision() error {
	return fmt.Errorf("Revision '%s' does not exist", a.Rev)
}

func headMoved(from, to string) *value.Dict {
	return value.NewDict("HEAD", value.NewDict("old", orNone(from), "new", to))
}

func (a *detachedArgs) planClone(repo repository) (states.Plan, error) {
	leftovers, err := repo.leftovers(a.ForceClone, "force_clone")
	if err == nil && len(leftovers) > 0 { // nothing is deleted for a remote that cannot be cloned
		_, err = repo.remoteRefs(a.Name)
	}
	shown := source.Redact(a.Name)
	comment := "Repository " + shown + " would be cloned to " + a.Target
	return states.Predict(comment, nil, func(w host.Writer) (states.Result, error) {
		if err := repo.clear(w, leftovers); err != nil {
			return states.Result{}, err
		}
		if err := repo.cloneFrom(w, a.Name, "--origin", a.Remote); err != nil {
			return states.Result{}, err
		}
		return a.checkOut(w, repo, worktree{}, false, steps{shown + " cloned to " + a.Target})
	}), err
}

// resolve gives the commit of rev as the clone knows it, or "". A branch or tag may have a name that looks like an ID.
func (a *detachedArgs) resolve(repo repository) string {
	commit := repo.commit(remotePrefix + a.Remote + "/" + a.Rev)
	if commit == "" {
		commit = repo.commit(tagPrefix + a.Rev)
	}
	if commit == "" && isCommitID(a.Rev) {
		commit = repo.commit(a.Rev)
	}
	return commit
}

// needsFetch says whether the remote may have rev at another commit than the known one.
func (a *detachedArgs) needsFetch(repo repository, known string) (bool, error) {
	switch {
	case !a.FetchRemote, known != "" && strings.HasPrefix(known, strings.ToLower(a.Rev)):
		return false, nil
	case known == "", repo.address(a.Remote) != a.Name:
		return true, nil
	}
	refs, err := repo.remoteRefs(a.Name)
	if err != nil {
		return false, fmt.Errorf("Failed to check remote refs: %w", err)
	}
	return cmp.Or(refs[branchPrefix+a.Rev], taggedCommit(refs, a.Rev), refs[a.Rev]) != known, nil
}

func (a *detachedArgs) fetch(w host.Writer, repo repository) error {
	if err := repo.do(w, "config", "--", "remote."+a.Remote+".url", a.Name); err != nil {
		return err
	}
	branches := branchPrefix + "*:" + remotePrefix + a.Remote + "/*"
	_, err := repo.online(w.Run, a.Name, "fetch", "--force", a.Remote, branches, tagRefspec("*"))
	return err
}

func (a *detachedArgs) keepStrayCommits(repo repository) error {
	if a.ForceCheckout {
		return nil
	}
	return repo.keepStrayCommits("force_checkout")
}

func (a *detachedArgs) checkOut(
	w host.Writer, repo repository, tree worktree, fetching bool, done steps,
) (result states.Result, err error) {
	if fetching {
		if err := a.fetch(w, repo); err != nil {
			return result, fmt.Errorf("Fetch failed:\n\n%w", err)
		}
	}
	wanted := a.resolve(repo)
	if wanted == "" {
		return result, done.failed(a.noSuchRevision())
	}
	result.Changes = value.NewDict()
	if a.HardReset {
		if err := repo.do(w, "reset", "--hard", "HEAD"); err != nil {
			return result, done.failed(err)
		}
		done.add("Repository was reset to HEAD before checking out revision")
	}
	if a.HardReset && tree.dirty && wanted == tree.head {
		result.Changes.Set("forced update", true)
	}
	if wanted == tree.head {
		done.add(alreadyDetached)
	} else {
		if err := a.keepStrayCommits(repo); err != nil {
			return result, done.failed(err)
		}
		if err := repo.checkout(w, a.ForceCheckout, wanted); err != nil {
			return result, done.failed(err)
		}
		done.add("Commit ID %s was checked out at %s", wanted, a.Target)
		result.Changes = headMoved(tree.head, wanted)
	}
	result.Comment = done.String()
	return result, done.failed(a.updateSubmodules(w, repo, result.Changes))
}

// updateSubmodules adds those that it updates to changes, if there is no other.
func (a *detachedArgs) updateSubmodules(w host.Writer, repo repository, changes *value.Dict) error {
	if !a.Submodules {
		return nil
	}
	if !a.ForceCheckout {
		_, moved := repo.submodules()
		if err := repo.keepSubmoduleCommits(moved, "force_checkout"); err != nil {
			return err
		}
	}
	updated, err := repo.updateSubmodules(w, a.Name)
	if len(updated) > 0 && changes.Len() == 0 {
		changes.Set("submodules", value.ListOf(updated))
	}
	return err
}
